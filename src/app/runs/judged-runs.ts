/** Every run, with its one verdict: from what its agent wrote, and from what `nem run` saw. */

import type { Project } from "../../core/projects.js";
import { makeVerdict, type Verdict } from "../../core/runs/verdict.js";
import { earliestTimestampMs, HEARTBEAT_MS, judgeExit, type WrappedRun } from "../../core/runs/wrapped.js";
import { linkRunsToWrappers, toWrapperTimeMs } from "../../core/runs/wrapper-links.js";
import { DAY_MS, format, SECOND_MS } from "../../core/time/durations.js";
import { ALL_TIME, contains } from "../../core/time/range.js";
import { isProcessGone, readMachineName } from "../../platform/processes/inspect.js";
import { findSource } from "../../sources/index.js";
import { listRuns } from "../../store/queries/chats.js";
import type { ListedChat } from "../scope/history.js";
import { listChatsInRange, loadOwnerTest, type Scope, widenScope } from "../scope/scope.js";
import { EVERYTHING } from "../scope/target.js";
import type { Options } from "../use-case.js";
import { type ChatFinding, loadChatFindings } from "./agent-findings.js";
import { explainUnknownName, getRunProject, listJobs, listVisibleWrappedRuns } from "./jobs.js";

export type JudgedRun = {
  /** It stays the same while the run goes on, and after. */
  readonly id: string;
  /** With none, only its exit status is known. */
  readonly chat?: ListedChat;
  readonly project: Project;
  readonly wrapped?: WrappedRun;
  /** Set on the last of a wrapper's runs. */
  readonly exitCode?: number;
  readonly startedAtMs: number | null;
  readonly endedAtMs: number | null;
  /** What places it in a range: its end, where that is known. */
  readonly orderMs: number;
  readonly costUsd: number | null;
  readonly isRunning: boolean;
  readonly verdict?: Verdict;
};

/** The target's, newest first. A run that is overdue stays in every range that reaches the present. */
export async function judgeRuns(scope: Scope): Promise<JudgedRun[]> {
  const { range } = scope;
  const all = await listVisibleWrappedRuns(scope);
  const horizonMs = findHorizonMs(scope, all);
  const wrappers = all.filter(
    ({ startedAtMs, seenAtMs, exit }) => startedAtMs <= horizonMs && (!exit || seenAtMs >= range.startMs),
  );
  const own = await agentRuns(scope, wrappers, horizonMs);
  const lastOf = new Map(own.map((run) => [run.wrapped, run]));
  const runs = [
    ...own.map((run) =>
      run.wrapped && lastOf.get(run.wrapped) === run ? withWrapper(run, run.wrapped, scope) : settled(run),
    ),
    ...wrappers.flatMap((wrapper) =>
      lastOf.has(wrapper) ? [] : withWrapper(onlyWrapped(wrapper, scope), wrapper, scope),
    ),
    ...missedRuns(all, scope),
  ];
  const isTargeted = await loadOwnerTest(scope);
  return runs
    .filter(({ chat, project, orderMs }) => contains(range, orderMs) && isTargeted(chat, project))
    .sort((a, b) => b.orderMs - a.orderMs);
}

/**
 * The latest time that counts as having happened. On the real clock, whatever is on disk has happened, even if the clock
 * has been set back since. A stamp far ahead is simply wrong, and would stay in every range.
 */
function findHorizonMs({ host, nowMs }: Scope, wrappers: readonly WrappedRun[]): number {
  if (host.variables.NEM_NOW) return nowMs;
  const stampedUntilMs = wrappers.flatMap(({ seenAtMs, clockShiftsMs = [] }) =>
    clockShiftsMs.map((shiftMs) => seenAtMs - shiftMs),
  );
  return Math.max(nowMs, ...stampedUntilMs) + DAY_MS;
}

/** A run as its agent's files show it. A `quiet` verdict has yet to be weighed. */
type Unsettled = Omit<JudgedRun, "isRunning"> & Partial<Pick<ChatFinding, "isCurrent" | "isAlive">>;

async function agentRuns(scope: Scope, wrappers: readonly WrappedRun[], horizonMs: number): Promise<Unsettled[]> {
  const { store, history, range, nowMs } = scope;
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const sinceMs = wrappers.reduce((earliestMs, run) => Math.min(earliestMs, earliestTimestampMs(run)), range.startMs);
  const named = new Set(wrappers.flatMap((wrapper) => wrapper.chats));
  const recent = history.chats.filter(({ id, seen_ms }) => (seen_ms ?? Infinity) >= sinceMs || named.has(id));
  const rows = (
    await listRuns(
      store.db,
      recent.map(({ id }) => id),
    )
  ).flatMap((row) => {
    const [listed, startedAtMs, endedAtMs] = [chats.get(row.chat), row.started_at_ms, row.ended_at_ms];
    if (!listed || (startedAtMs ?? 0) > horizonMs) return [];
    return { ...row, listed, project: listed.repository, startedAtMs, endedAtMs, wrappedBy: row.wrapped_by };
  });
  const links = linkRunsToWrappers(rows, wrappers, (wrapper) => isLost(wrapper, nowMs));
  // A command that has exited has written all that it will, whatever times it gave.
  const exited = new Set([...links].flatMap(([{ chat }, { exit }]) => (exit ? chat : [])));
  const placed = await loadChatFindings(scope, recent, (chat) => (exited.has(chat) ? Infinity : horizonMs));
  const findings = new Map(placed.map((one) => [`${one.chat.id} ${one.finding.ordinal}`, one]));
  const found = ({ finding, orderMs, isCurrent, isAlive }: ChatFinding) => ({
    verdict: { ...finding, atMs: undefined },
    endedAtMs: finding.atMs,
    orderMs,
    isCurrent,
    isAlive,
  });
  return [
    ...placed
      .filter(({ finding }) => finding.ordinal === null)
      .map((one) => {
        const { chat, finding } = one;
        return {
          id: `${chat.id} ${finding.message?.key}`,
          chat,
          project: chat.project,
          startedAtMs: null,
          costUsd: null,
          ...found(one),
        };
      }),
    ...rows.map((row) => {
      const [id, { listed: chat, startedAtMs, endedAtMs }] = [`${row.chat} ${row.ordinal}`, row];
      const [wrapped, own] = [links.get(row), findings.get(id)];
      return {
        id,
        chat,
        project: chat.project,
        wrapped,
        startedAtMs,
        endedAtMs,
        orderMs: row.order_ms,
        costUsd: row.cost_usd,
        ...(own && found(own)),
      };
    }),
  ];
}

function settled({ isCurrent, isAlive: _, ...run }: Unsettled): JudgedRun {
  const isRunning = run.verdict?.certainty === "quiet" && run.verdict.kind !== "background-shell" && isCurrent === true;
  const mayGoOn = run.verdict?.certainty === "quiet" && isCurrent;
  return { ...run, isRunning, ...(mayGoOn && { verdict: undefined }), ...(isRunning && { endedAtMs: null }) };
}

function onlyWrapped(wrapped: WrappedRun, { history }: Scope): Unsettled {
  const { id, startedAtMs, seenAtMs } = wrapped;
  const project = getRunProject(wrapped, history);
  return { id, project, wrapped, startedAtMs, endedAtMs: null, orderMs: seenAtMs, costUsd: null };
}

/** With this many heartbeats missing, a nem on another machine is taken to have died. */
const SILENT_BEATS = 30;

function withWrapper({ isCurrent: _, isAlive, ...run }: Unsettled, wrapper: WrappedRun, { nowMs }: Scope): JudgedRun {
  const { exit, seenAtMs } = wrapper;
  const whole = {
    ...run,
    startedAtMs: toWrapperTimeMs(run.startedAtMs, wrapper) ?? run.startedAtMs ?? wrapper.startedAtMs,
  };
  const running = {
    ...whole,
    endedAtMs: null,
    orderMs: nowMs,
    isRunning: true,
    verdict: run.verdict?.certainty === "quiet" ? undefined : run.verdict,
  };
  if (exit) {
    if (exit.code === 0 && !exit.endedBy && isAlive && run.verdict?.certainty === "quiet") return running;
    return {
      ...whole,
      exitCode: exit.code,
      endedAtMs: seenAtMs,
      orderMs: seenAtMs,
      isRunning: false,
      verdict: judgeExit(exit, run.verdict),
    };
  }
  if (!isLost(wrapper, nowMs)) return running;
  const lastMs = Math.max(seenAtMs, run.endedAtMs ?? 0);
  // With no sign of life since its start, how long it ran is unknown.
  const endedAtMs = lastMs - whole.startedAtMs < SECOND_MS ? null : lastMs;
  return {
    ...whole,
    endedAtMs,
    orderMs: lastMs,
    isRunning: false,
    verdict: { ...verdictOnLoss(wrapper), atMs: lastMs },
  };
}

/** Whether its nem has died without noting an exit. */
function isLost({ exit, watcher, seenAtMs }: WrappedRun, nowMs: number): boolean {
  if (exit) return false;
  return watcher.machine === readMachineName()
    ? isProcessGone(watcher.pid, watcher.startTicks)
    : nowMs - seenAtMs >= SILENT_BEATS * HEARTBEAT_MS;
}

function verdictOnLoss({ watcher, command }: WrappedRun): Verdict {
  const killed = (certainty: "confirmed" | "likely", what: string): Verdict =>
    makeVerdict("killed", certainty, `The \`nem run\` around it${what}.`);
  if (watcher.machine !== readMachineName())
    return killed("likely", ", on another machine, stopped reporting before the command had ended");
  // Without its start's ticks, a process with that id may be any other.
  return command?.startTicks && !isProcessGone(command.pid, command.startTicks)
    ? killed("confirmed", ` was killed. The command is still running, unwatched, as process ${command.pid}`)
    : killed("confirmed", " was killed, or the machine went down, before the command had ended");
}

function missedRuns(all: readonly WrappedRun[], scope: Scope): JudgedRun[] {
  const { calendar, nowMs, range } = scope;
  return listJobs(all, scope).flatMap(({ last, schedule }) => {
    if (!schedule || nowMs <= schedule.lateAtMs) return [];
    const { everyMs, lateAtMs } = schedule;
    const evidence = `${last.name} is due every ${format(everyMs)}, and last started on ${calendar.label(last.startedAtMs)}${last.exit ? "" : ", with no end on record"}.`;
    const missed = { ...makeVerdict("missed", "confirmed", evidence), atMs: last.startedAtMs + everyMs };
    // Each further run that is missed is news again, but once a day at the most.
    const days = Math.floor((nowMs - lateAtMs) / Math.max(everyMs, DAY_MS));
    const orderMs = Math.max(lateAtMs, Math.min(range.startMs, nowMs));
    return {
      ...onlyWrapped(last, scope),
      id: `${days} after ${last.id}`,
      startedAtMs: null,
      orderMs,
      isRunning: false,
      verdict: missed,
    };
  });
}

export const NAME_OPTION = {
  name: { describe: "Only the runs that `nem run --name` gave this name" },
} as const satisfies Options;

/** A name that no run of the target's projects has ever had is refused, or a mistyped check would pass for ever. */
export async function judgeRunsNamed(scope: Scope, name: string | undefined): Promise<JudgedRun[]> {
  const isNamed = ({ wrapped }: JudgedRun): boolean => name === undefined || wrapped?.name === name;
  const runs = (await judgeRuns(scope)).filter(isNamed);
  if (name === undefined || runs.length > 0) return runs;
  const target = scope.target.is === "projects" ? scope.target : EVERYTHING;
  const ever = await judgeRuns({ ...widenScope(scope), target, range: ALL_TIME });
  if (ever.some(isNamed)) return [];
  throw explainUnknownName(name, listJobs(await listVisibleWrappedRuns(scope), scope));
}

/** How far "no stalls" reaches. */
export type RunCoverage = {
  /** Those that have started. The next two are among them. */
  readonly runs: number;
  readonly running: number;
  /** They exited with 0, and left no chat that nem can check. */
  readonly unchecked: number;
  /** Agents that worked in the range, and whose files do not show a run or how it ended. */
  readonly unchecked_sources: readonly string[];
};

export async function measureCoverage(scope: Scope, all: readonly JudgedRun[]): Promise<RunCoverage> {
  const runs = all.filter(({ verdict, wrapped }) => verdict?.reason !== "missed" && !wrapped?.isRerun);
  const sources = new Set((await listChatsInRange(scope)).map(({ source }) => source));
  return {
    runs: runs.length,
    running: runs.filter(({ isRunning }) => isRunning).length,
    unchecked: runs.filter(({ chat, verdict, isRunning }) => !chat && !verdict && !isRunning).length,
    unchecked_sources: [...sources].filter((source) => !findSource(source)?.runs).sort(),
  };
}
