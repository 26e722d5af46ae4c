/**
 * Gives each run one verdict, from what its agent wrote and from what the "wrapper" saw. The wrapper is the `nem run`
 * process that started the command.
 */

import { isNote, makeVerdict, type Verdict } from "../../core/runs/verdict.js";
import { isCleanExit, judgeExit, type WrappedRun } from "../../core/runs/wrapped.js";
import { toWrapperTimeMs } from "../../core/runs/wrapper-links.js";
import { DAY_MS, SECOND_MS } from "../../core/time/durations.js";
import { contains } from "../../core/time/time-range.js";
import { loadOwnerTest, type Scope } from "../scope/scope.js";
import { type AgentRun, loadAgentRuns, type RunRecord } from "./agent-runs.js";
import { getRunProject, listJobs } from "./jobs.js";
import { findDeadWrappers, judgeDeadWrapper, listVisibleWrappedRuns } from "./wrappers.js";

export type JudgedRun = RunRecord & {
  /** The command's exit status. If one `nem run` started several agent runs, only the last has it. */
  readonly exitCode?: number;
  readonly isRunning: boolean;
};

/** The target's runs, newest first. A job that is overdue is in every range that reaches the present. */
export async function judgeRuns(scope: Scope): Promise<JudgedRun[]> {
  const { range } = scope;
  const allWrappers = await listVisibleWrappedRuns(scope);
  const horizonMs = findHorizonMs(scope, allWrappers);
  const wrappers = allWrappers.filter(
    ({ startedAtMs, seenAtMs, exit }) => startedAtMs <= horizonMs && (!exit || seenAtMs >= range.startMs),
  );
  const deadWrappers = await findDeadWrappers(scope, wrappers);
  const agentRuns = await loadAgentRuns(scope, wrappers, deadWrappers, horizonMs);
  const linkedWrappers = new Set(agentRuns.map(({ wrapped }) => wrapped));
  const withoutChat = wrappers.filter((wrapper) => !linkedWrappers.has(wrapper));
  const records = [...agentRuns, ...withoutChat.map((wrapper) => makeRunWithoutChat(wrapper, scope))];

  // A script may run an agent several times, and its exit status says something only of the last.
  const lastRunByWrapper = new Map(records.map((run) => [run.wrapped, run]));
  const runs = records.map((run) => {
    const { wrapped } = run;
    if (!wrapped || lastRunByWrapper.get(wrapped) !== run) return judgeByOwnRecords(run);
    return judgeWithWrapper(run, wrapped, deadWrappers.has(wrapped), scope.nowMs);
  });
  runs.push(...listMissedRuns(allWrappers, scope));

  const isTargeted = await loadOwnerTest(scope);
  return runs
    .filter(({ chat, project, orderMs }) => contains(range, orderMs) && isTargeted(chat, project))
    .sort((a, b) => b.orderMs - a.orderMs);
}

/**
 * The latest timestamp that counts as having happened. With `NEM_NOW`, that is the fixed time. Otherwise whatever is on
 * disk has happened, even if the clock has since been set back. The exception is a timestamp more than a day ahead,
 * which is simply wrong, and would otherwise stay in every range.
 */
function findHorizonMs({ host, nowMs }: Scope, wrappers: readonly WrappedRun[]): number {
  if (host.variables.NEM_NOW) return nowMs;
  const endsByEarlierClocksMs = wrappers.flatMap(({ seenAtMs, clockShiftsMs = [] }) =>
    clockShiftsMs.map((shiftMs) => seenAtMs - shiftMs),
  );
  return Math.max(nowMs, ...endsByEarlierClocksMs) + DAY_MS;
}

function makeRunWithoutChat(wrapped: WrappedRun, { history }: Scope): RunRecord {
  const { id, startedAtMs, seenAtMs } = wrapped;
  const project = getRunProject(wrapped, history);
  return { id, project, wrapped, startedAtMs, endedAtMs: null, orderMs: seenAtMs, costUsd: null };
}

/**
 * Judges a run that has no exit status of its own. A `quiet` verdict is kept once the script that started the run has
 * ended, or the chat is no longer current. Until then, the run counts as running.
 */
function judgeByOwnRecords({ isCurrent, isAlive, ...run }: AgentRun): JudgedRun {
  const { verdict, wrapped } = run;
  if (verdict?.certainty !== "quiet") return { ...run, isRunning: false };
  if (wrapped?.exit && !isAlive) {
    const proof: Verdict["proof"] =
      verdict.proof?.type === "nothing-written" ? { type: "command-ended" } : verdict.proof;
    return { ...run, isRunning: false, verdict: { ...verdict, proof } };
  }
  if (!isCurrent) return { ...run, isRunning: false };
  // A note means that only a background shell is left, so the agent's own work is done.
  if (isNote(verdict)) return { ...run, isRunning: false, verdict: undefined };
  return { ...run, isRunning: true, verdict: undefined, endedAtMs: null };
}

function judgeWithWrapper(agentRun: AgentRun, wrapper: WrappedRun, hasDied: boolean, nowMs: number): JudgedRun {
  const { isCurrent: _isCurrent, isAlive, ...run } = agentRun;
  const { exit, seenAtMs } = wrapper;
  const startedAtMs = toWrapperTimeMs(run.startedAtMs, wrapper) ?? run.startedAtMs ?? wrapper.startedAtMs;
  const isQuiet = run.verdict?.certainty === "quiet";

  // A script that exits with 0 may have left its agent running in the background.
  const isRunning = exit ? isCleanExit(exit) && isAlive && isQuiet : !hasDied;
  if (isRunning) {
    const verdict = isQuiet ? undefined : run.verdict;
    return { ...run, startedAtMs, endedAtMs: null, orderMs: nowMs, isRunning: true, verdict };
  }

  const ended = { ...run, startedAtMs, isRunning: false };
  if (exit) {
    const verdict = judgeExit(exit, run.verdict);
    return { ...ended, exitCode: exit.code, endedAtMs: seenAtMs, orderMs: seenAtMs, verdict };
  }
  const lastSeenMs = Math.max(seenAtMs, run.endedAtMs ?? 0);
  // With no sign of life since the start, the run's length is unknown.
  const endedAtMs = lastSeenMs - startedAtMs < SECOND_MS ? null : lastSeenMs;
  return { ...ended, endedAtMs, orderMs: lastSeenMs, verdict: { ...judgeDeadWrapper(wrapper), atMs: lastSeenMs } };
}

/** Makes one placeholder run, with the verdict `missed`, for each job that is overdue. */
function listMissedRuns(wrappers: readonly WrappedRun[], scope: Scope): JudgedRun[] {
  const { nowMs, range } = scope;
  const missed: JudgedRun[] = [];
  for (const { name, last, schedule, isOverdue } of listJobs(wrappers, scope)) {
    if (!schedule || !isOverdue) continue;
    const { everyMs, lateAtMs } = schedule;
    const verdict = makeVerdict("missed", "confirmed", {
      type: "overdue",
      job: name,
      everyMs,
      lastStartedAtMs: last.startedAtMs,
      hasLastEnded: Boolean(last.exit),
    });
    // Each further missed run gets a new id, and so a new notice, but at most once a day.
    const periodsLate = Math.floor((nowMs - lateAtMs) / Math.max(everyMs, DAY_MS));
    missed.push({
      ...makeRunWithoutChat(last, scope),
      id: `${periodsLate} after ${last.id}`,
      startedAtMs: null,
      orderMs: Math.max(lateAtMs, Math.min(range.startMs, nowMs)),
      isRunning: false,
      verdict: { ...verdict, atMs: last.startedAtMs + everyMs },
    });
  }
  return missed;
}
