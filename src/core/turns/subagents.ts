/** What the threads of subagents add to a chat: their own work, and the turns of forked skills. */

import { type Call, type ChatEvent, type EventData, isModelOutput, isOpener, isStep } from "../events.js";
import { hashKey, hashRef } from "../hash.js";
import { LONGEST_PAUSE_MS } from "./turn.js";

/** A chat's subagents and teammates, each by the ref of its id, with the events that are its own work. */
export type Subagents = ReadonlyMap<number, readonly ChatEvent[]>;

/**
 * Each subagent's own steps, in time order. Some subagent files, such as that of a side question, repeat records of the
 * parent. Those records are left out.
 */
export function collectSubagentWork(
  main: readonly ChatEvent[],
  threads: ReadonlyMap<string, readonly ChatEvent[]>,
): Subagents {
  const work = new Map<number, ChatEvent[]>();
  if (threads.size === 0) return work;
  const seenKeys = new Set(main.map(({ key }) => key));
  for (const [name, events] of threads) {
    const own: ChatEvent[] = [];
    for (const event of events) {
      if (!isStep(event) || seenKeys.has(event.key)) continue;
      seenKeys.add(event.key);
      own.push(event);
    }
    own.sort((a, b) => a.atMs - b.atMs);
    work.set(hashRef(name), own);
  }
  return work;
}

/** The times of a subagent's events, in one list for each assignment. Between two assignments the subagent was idle. */
export function splitIntoAssignments(events: readonly ChatEvent[]): number[][] {
  const assignments: number[][] = [];
  for (const [index, event] of events.entries()) {
    const previous = events[index - 1];
    if (previous && continuesAssignment(previous, event)) assignments.at(-1)?.push(event.atMs);
    else assignments.push([event.atMs]);
  }
  return assignments;
}

/**
 * Whether an event belongs to the same assignment as the previous one. An instruction starts a new assignment unless
 * the subagent was still working, with a step in the last `LONGEST_PAUSE_MS`. Any other event starts one only after an
 * end mark or an interrupt.
 */
function continuesAssignment(previous: ChatEvent, event: ChatEvent): boolean {
  const isInstruction = event.kind === "note" || isOpener(event);
  if (!isInstruction) return !endsAssignment(previous);
  return isAtWork(previous) && event.atMs - previous.atMs <= LONGEST_PAUSE_MS;
}

/** Whether a subagent has more to do after this event. */
export function isAtWork(event: ChatEvent): boolean {
  if (event.kind === "reply") return event.more !== undefined;
  return event.kind !== "error" && !endsAssignment(event);
}

function endsAssignment({ kind }: ChatEvent): boolean {
  return kind === "end" || kind === "interrupt";
}

/** A synthetic call that represents the work of a forked skill, since the model makes no real call for one. */
export const SKILL_CALL: Call = { kind: "call", tool: "Skill", activity: "delegate", name: "other" };

/**
 * A forked skill is a command that a subagent carries out alone. In the foreground, the main thread shows only the
 * command and its output, just as for a local command, and only the subagent's thread tells the two apart. This adds to
 * the main thread the steps that it would show, had the model called each forked skill itself.
 */
export function withForkedSkills(
  main: readonly ChatEvent[],
  subagents: ReadonlyMap<string, readonly ChatEvent[]>,
): readonly ChatEvent[] {
  // A skill may start others, and the command belongs to the first.
  const oldestFirst = [...subagents.values()].sort((a, b) => (a[0]?.atMs ?? 0) - (b[0]?.atMs ?? 0));
  return oldestFirst.reduce(addSkillSteps, main);
}

/** Adds the steps for one subagent's `work`, if that is a forked skill. */
function addSkillSteps(main: readonly ChatEvent[], work: readonly ChatEvent[]): readonly ChatEvent[] {
  const [instruction] = work;
  if (instruction?.kind !== "note" || !instruction.skill) return main;
  const makeEvent = (data: EventData, atMs: number): ChatEvent => ({
    ...data,
    key: hashKey(data.kind, instruction.key),
    atMs,
    ref: instruction.ref,
  });
  const firstLater = main.findIndex(({ atMs }) => atMs > instruction.atMs);
  const index = firstLater < 0 ? main.length : firstLater;
  const before = main[index - 1];
  const after = main[index];
  if (before?.kind === "prompt" && before.command && after?.kind === "local") {
    const call = makeEvent({ ...SKILL_CALL, model: work.find(isModelOutput)?.model }, before.atMs);
    const result = makeEvent({ kind: "result" }, after.atMs);
    const ending = makeEvent(findSkillEnding(work, after.failed), after.atMs);
    return main.toSpliced(index, 1, call, result, ending);
  }
  // A headless client records the command only together with its output. For a skill that is still running or was
  // killed, the main thread has neither, so the prompt is added too.
  const isFirstOfRun = before === undefined || before.kind === "exit" || before.kind === "restart";
  if (instruction.headless && isFirstOfRun && main[index + 1]?.kind !== "local") {
    const prompt = makeEvent({ kind: "prompt", command: true, headless: true }, instruction.atMs);
    return main.toSpliced(index, 0, prompt, makeEvent(SKILL_CALL, instruction.atMs));
  }
  return main;
}

/** How a skill's turn ends. The subagent's last step decides, since the client prints even an error as plain output. */
function findSkillEnding(work: readonly ChatEvent[], hasFailed: true | undefined): EventData {
  const last = work.findLast((event) => isStep(event) && event.kind !== "note");
  if (last?.kind === "error" || last?.kind === "interrupt") return last;
  return hasFailed ? { kind: "error" } : { kind: "reply" };
}
