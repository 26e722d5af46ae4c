/**
 * A forked skill is a command that a subagent carries out alone. In the foreground, the main thread shows only the
 * command and its output, just as for a local command. The subagent's own thread is what tells the two apart.
 */

import type { Call, ChatEvent, EventData } from "./events.js";
import { isModelOutput, isStep } from "./events.js";
import { hashKey } from "./hash.js";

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
