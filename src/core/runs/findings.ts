/** How a headless run died, read from the structure of its events and never from what the agent said. */

import type { Chat } from "../chat.js";
import { count } from "../numbers.js";
import { judgeEnding } from "./endings.js";
import { countKilledSubagents, findLostTask, judgeKilledWork, messageSentence } from "./killed-work.js";
import { eventsOfKind, knownTime, type Run, splitIntoRuns } from "./runs.js";
import type { AgentTraits, Verdict } from "./verdict.js";

export type Finding = Omit<Verdict, "atMs"> & {
  /** Its run's place among the chat's. Null where a log tells of a run that it does not hold. */
  readonly ordinal: number | null;
  readonly atMs: number | null;
};

/** With it, whatever might be a stall with any agent is found. */
const ANY_AGENT: AgentTraits = { label: "The agent", runs: { hidesErrors: true, takesOnePrompt: true } };

export function findStalls(chat: Chat, agent = ANY_AGENT): Finding[] {
  const runs = splitIntoRuns(chat);
  if (runs.length === 0 && chat.log.length === 0) return [];
  const cuts = new Map(runs.map((run) => [run, run.tasks.flatMap((task) => findLostTask(task, run, chat) ?? [])]));
  // A message names no run. It goes to those that lost a task, from the last back, and then to any.
  const messages = eventsOfKind(chat.log, "kill-message");
  const bereaved = runs.filter((run) => cuts.get(run)?.length || countKilledSubagents(run) > 0);
  const heirs = [...new Set([...bereaved.toReversed(), ...runs.toReversed()])];
  const messageOf = new Map(heirs.map((run) => [run, messages.pop()]));

  const findings = runs.flatMap((run, ordinal): Finding[] => {
    const isOver = hasEnded(run, chat);
    const killed = judgeKilledWork(run, cuts.get(run) ?? [], messageOf.get(run), isOver, agent);
    const ending = judgeEnding(run, agent, isOver);
    // A run that dies takes its background work with it, which is then not the cause.
    const isCause = killed?.kind === "killed-background" && (killed.message || ending?.certainty !== "confirmed");
    const found = isCause ? killed : (ending ?? killed);
    return found ? [{ ...found, ordinal, atMs: knownTime(Math.max(found.atMs ?? 0, run.endedAtMs ?? 0)) }] : [];
  });
  const unknown = {
    kind: "killed-background",
    reason: "killed-background",
    certainty: "confirmed",
    ordinal: null,
    atMs: null,
  } as const;
  for (const message of messages) findings.push({ ...unknown, evidence: messageSentence(agent, message), message });
  const launched = new Set(eventsOfKind(chat.main, "task-started").map(({ ref }) => ref));
  const orphans = eventsOfKind(chat.log, "task-ended").filter(({ task, ref }) => task && !launched.has(ref));
  if (orphans.length > 0 && !findings.some(({ kind }) => kind === unknown.kind)) {
    findings.push({
      ...unknown,
      evidence: `On resume, ${count(orphans.length, "subagent")} of the run before had never finished.`,
    });
  }
  return findings;
}

function hasEnded({ events, last, nextAtMs }: Run, { signals }: Chat): boolean {
  const isInRun = (atMs: number): boolean => atMs >= (last?.endedAtMs ?? 0) && atMs < (nextAtMs ?? Infinity);
  return (
    events.some(({ kind }) => kind === "exit") || signals.some(({ says, atMs }) => says === "ended" && isInRun(atMs))
  );
}
