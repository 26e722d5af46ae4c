/** Finds the stalls of a chat's headless runs, from the structure of their events and never from the agent's words. */

import type { Chat } from "../chat.js";
import { judgeEnding } from "./endings.js";
import { countKilledSubagents, judgeKilledWork, type LostTask, listLostTasks } from "./killed-work.js";
import { eventsOfKind, knownTime, type Run, splitIntoRuns } from "./runs.js";
import { type KillMessage, makeVerdict, type RunHabits, type StallEvidence, type Verdict } from "./verdict.js";

/** A verdict, with its place in the chat. */
export type Finding = Omit<Verdict, "atMs"> & {
  /**
   * The index of the run among the chat's runs. Null if the log reports work lost by a run of which there is no other
   * record.
   */
  readonly ordinal: number | null;
  readonly atMs: number | null;
};

/** The default when the agent is unknown: report every possible stall. */
const ANY_AGENT: { readonly runs?: RunHabits } = { runs: { hidesErrors: true, takesOnePrompt: true } };

export function findStalls(chat: Chat, agent = ANY_AGENT): Finding[] {
  const runs = splitIntoRuns(chat);
  if (runs.length === 0 && chat.log.length === 0) return [];
  const lostTasks = new Map(runs.map((run) => [run, listLostTasks(run, chat)]));
  const { byRun: killMessages, leftOver } = assignKillMessages(chat, lostTasks);

  const findings: Finding[] = [];
  for (const [ordinal, run] of runs.entries()) {
    const hasExited = hasProcessExited(run, chat);
    const killedWork = judgeKilledWork(run, lostTasks.get(run) ?? [], killMessages.get(run), hasExited);
    const verdict = chooseVerdict(killedWork, judgeEnding(run, agent.runs ?? {}, hasExited));
    if (!verdict) continue;
    findings.push({ ...verdict, ordinal, atMs: knownTime(Math.max(verdict.atMs ?? 0, run.endedAtMs ?? 0)) });
  }

  for (const message of leftOver) {
    findings.push({ ...makeFindingWithoutRun({ type: "kill-message", message }), killMessage: message });
  }
  const subagents = countSubagentsLostBeforeLog(chat);
  if (subagents > 0 && !findings.some(({ kind }) => kind === "killed-background")) {
    findings.push(makeFindingWithoutRun({ type: "subagents-lost-at-resume", subagents }));
  }
  return findings;
}

/**
 * Chooses between the verdict on a run's lost background work and the verdict on its ending. A run that dies takes its
 * background work with it, so a confirmed bad ending wins, unless the agent printed a kill message.
 */
function chooseVerdict(killedWork: Verdict | undefined, ending: Verdict | undefined): Verdict | undefined {
  if (killedWork?.kind !== "killed-background") return ending ?? killedWork;
  return ending?.certainty === "confirmed" && !killedWork.killMessage ? ending : killedWork;
}

/**
 * Matches kill messages to runs by order, since a message does not name its run. Working back from the newest message
 * and the newest run, messages go first to the runs that lost a task, and then to the other runs. `lostTasks` has an
 * entry for every run, oldest first.
 */
function assignKillMessages(
  chat: Chat,
  lostTasks: ReadonlyMap<Run, readonly LostTask[]>,
): { byRun: Map<Run, KillMessage | undefined>; leftOver: KillMessage[] } {
  const newestFirst = [...lostTasks.keys()].reverse();
  const withLosses = newestFirst.filter((run) => lostTasks.get(run)?.length || countKilledSubagents(run) > 0);
  const leftOver = eventsOfKind(chat.log, "kill-message");
  const byRun = new Map<Run, KillMessage | undefined>();
  for (const run of new Set([...withLosses, ...newestFirst])) byRun.set(run, leftOver.pop());
  return { byRun, leftOver };
}

/**
 * Counts the subagents whose end the log reports, but whose launch the chat does not have. A resumed run reports the
 * subagents that the previous run left unfinished.
 */
function countSubagentsLostBeforeLog({ main, log }: Chat): number {
  const launched = new Set(eventsOfKind(main, "task-started").map(({ ref }) => ref));
  return eventsOfKind(log, "task-ended").filter(({ task, ref }) => task && !launched.has(ref)).length;
}

function makeFindingWithoutRun(evidence: StallEvidence): Finding {
  return { ...makeVerdict("killed-background", "confirmed", evidence), ordinal: null, atMs: null };
}

/**
 * Whether the run's process is known to have exited. The proof is an exit record, or a hook that reported the session's
 * end between the run's last step and the next prompt.
 */
function hasProcessExited({ events, lastTurn, nextPromptAtMs }: Run, { signals }: Chat): boolean {
  if (events.some(({ kind }) => kind === "exit")) return true;
  const fromMs = lastTurn?.endedAtMs ?? 0;
  const untilMs = nextPromptAtMs ?? Infinity;
  return signals.some(({ says, atMs }) => says === "ended" && atMs >= fromMs && atMs < untilMs);
}
