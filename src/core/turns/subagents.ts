import { type Call, type ChatEvent, type EventData, isModelOutput, isOpener, isStep } from "../events.js";
import { hashKey, hashRef } from "../hash.js";
import { LONGEST_PAUSE_MS } from "./turn.js";

/** A chat's subagents and teammates, each by the ref of its id, with the events that are its own work. */
export type Subagents = ReadonlyMap<number, readonly ChatEvent[]>;

export function collectSubagentWork(
  main: readonly ChatEvent[],
  threads: ReadonlyMap<string, readonly ChatEvent[]>,
): Subagents {
  if (threads.size === 0) return new Map();
  // A side question's file replays records of its parent.
  const seen = new Set(main.map(({ key }) => key));
  const isOwn = (event: ChatEvent): boolean => isStep(event) && !seen.has(event.key) && Boolean(seen.add(event.key));
  return new Map(
    [...threads].map(([name, events]) => [hashRef(name), events.filter(isOwn).sort((a, b) => a.atMs - b.atMs)]),
  );
}

/** The times of a subagent's events, in one list for each assignment. Between two assignments it was idle. */
export function splitIntoAssignments(events: readonly ChatEvent[]): number[][] {
  const assignments: number[][] = [];
  for (const [index, event] of events.entries()) {
    const before = events[index - 1];
    const isInstruction = event.kind === "note" || isOpener(event);
    const goesOn =
      before && !(isInstruction ? !isAtWork(before) || event.atMs - before.atMs > LONGEST_PAUSE_MS : hasEnded(before));
    if (goesOn) assignments.at(-1)?.push(event.atMs);
    else assignments.push([event.atMs]);
  }
  return assignments;
}

/** Whether a subagent has more to do after this event. */
export function isAtWork(event: ChatEvent): boolean {
  return !hasEnded(event) && event.kind !== "error" && (event.kind !== "reply" || event.more !== undefined);
}

function hasEnded({ kind }: ChatEvent): boolean {
  return kind === "end" || kind === "interrupt";
}

/**
 * A forked skill is a command that a subagent carries out alone. In the foreground, the main thread shows only the
 * command and its output, just as for a local command. The subagent's own thread is what tells the two apart.
 */

/** Stands for the work of a forked skill, for which the model makes no call. */
export const SKILL_CALL: Call = { kind: "call", tool: "Skill", activity: "delegate", name: "other" };

/** Adds to the main thread the steps that it would show, had the model called each forked skill itself. */
export function withForkedSkills(
  main: readonly ChatEvent[],
  subagents: ReadonlyMap<string, readonly ChatEvent[]>,
): readonly ChatEvent[] {
  // A skill may start others, and the command belongs to the first.
  const oldestFirst = [...subagents.values()].sort((a, b) => (a[0]?.atMs ?? 0) - (b[0]?.atMs ?? 0));
  return oldestFirst.reduce(withSkill, main);
}

function withSkill(main: readonly ChatEvent[], work: readonly ChatEvent[]): readonly ChatEvent[] {
  const [instruction] = work;
  if (instruction?.kind !== "note" || !instruction.skill) return main;
  const stamp = (data: EventData, atMs: number): ChatEvent => ({
    ...data,
    key: hashKey(data.kind, instruction.key),
    atMs,
    ref: instruction.ref,
  });
  const firstLater = main.findIndex(({ atMs }) => atMs > instruction.atMs);
  const place = firstLater < 0 ? main.length : firstLater;
  const before = main[place - 1];
  const after = main[place];
  if (before?.kind === "prompt" && before.command && after?.kind === "local") {
    const call = stamp({ ...SKILL_CALL, model: work.find(isModelOutput)?.model }, before.atMs);
    const result = stamp({ kind: "result" }, after.atMs);
    return main.toSpliced(place, 1, call, result, stamp(endingOf(work, after.failed), after.atMs));
  }
  // A headless client writes the command only with its output, so a skill that runs or was killed has neither.
  const isFirstOfRun = before === undefined || before.kind === "exit" || before.kind === "restart";
  if (instruction.headless && isFirstOfRun && main[place + 1]?.kind !== "local") {
    const prompt = stamp({ kind: "prompt", command: true, headless: true }, instruction.atMs);
    return main.toSpliced(place, 0, prompt, stamp(SKILL_CALL, instruction.atMs));
  }
  return main;
}

/** The client prints a subagent's last words as the command's output, also when they are an error. */
function endingOf(work: readonly ChatEvent[], hasFailed: true | undefined): EventData {
  const last = work.findLast((event) => isStep(event) && event.kind !== "note");
  if (last?.kind === "error" || last?.kind === "interrupt") return last;
  return hasFailed ? { kind: "error" } : { kind: "reply" };
}
