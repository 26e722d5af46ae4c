/** Works out under which `nem run`, or wrapper, each of an agent's runs happened. */

import { groupBy } from "../collections.js";
import { SECOND_MS } from "../time/durations.js";
import { HEARTBEAT_MS, type WrappedRun } from "./wrapped.js";

type AgentRun = {
  readonly chat: string;
  /** The repository's path. */
  readonly project: string | null;
  readonly startedAtMs: number | null;
  readonly endedAtMs: number | null;
  /** The wrapper's id, as the run's hooks reported it. */
  readonly wrappedBy: string | null;
};

/**
 * Links each run to its wrapper, trying the strongest evidence first. Both lists are oldest first.
 * `deadWrappers` are those that died without recording an exit.
 */
export function linkRunsToWrappers<Run extends AgentRun>(
  runs: readonly Run[],
  wrappers: readonly WrappedRun[],
  deadWrappers: ReadonlySet<WrappedRun>,
): Map<Run, WrappedRun> {
  const links = new Map<Run, WrappedRun>();
  const wrappersById = new Map(wrappers.map((wrapper) => [wrapper.id, wrapper]));
  const wrappersByChat = groupByNamedChat(wrappers);
  const listUnlinkedRuns = (): Run[] => runs.filter((run) => !links.has(run));

  // 1. The run's hooks name the wrapper, or a wrapper that was running at the time names the run's chat.
  for (const run of runs) {
    const wrapper =
      wrappersById.get(run.wrappedBy ?? "") ??
      wrappersByChat.get(run.chat)?.findLast((candidate) => isDuring(run.startedAtMs, candidate));
    if (wrapper) links.set(run, wrapper);
  }
  const usedWrappers = new Set(links.values());

  // 2. A wrapper names the chat, but the times do not match, since a log may have no times and a container has its own
  // clock. These are matched by order: the last wrapper gets the chat's last run, and so on backwards.
  for (const [chat, chatRuns] of groupBy(listUnlinkedRuns(), (run) => run.chat)) {
    const unusedWrappers = (wrappersByChat.get(chat) ?? []).filter((wrapper) => !usedWrappers.has(wrapper));
    for (const wrapper of unusedWrappers.reverse()) {
      const run = chatRuns.pop();
      if (run) links.set(run, wrapper);
    }
  }

  // 3. A wrapper that names no chat was running in the same project for the whole of the run.
  const withoutChats = wrappers.filter((wrapper) => wrapper.chats.length === 0 && !usedWrappers.has(wrapper));
  const wrappersByProject = groupBy(withoutChats, ({ project }) => project);
  for (const run of listUnlinkedRuns()) {
    const wrapper = findOnlyWrapperAround(run, wrappersByProject.get(run.project) ?? [], deadWrappers);
    if (wrapper) links.set(run, wrapper);
  }
  return links;
}

function groupByNamedChat(wrappers: readonly WrappedRun[]): Map<string, WrappedRun[]> {
  const byChat = new Map<string, WrappedRun[]>();
  for (const wrapper of wrappers) {
    for (const chat of wrapper.chats) {
      const own = byChat.get(chat);
      if (own) own.push(wrapper);
      else byChat.set(chat, [wrapper]);
    }
  }
  return byChat;
}

/**
 * The one wrapper that was running for the whole of the run. Undefined if there is none, and also if there are several,
 * since a wrong link is worse than none.
 */
function findOnlyWrapperAround(
  run: AgentRun,
  wrappers: readonly WrappedRun[],
  deadWrappers: ReadonlySet<WrappedRun>,
): WrappedRun | undefined {
  const around = wrappers.filter((wrapper) => isDuring(run.startedAtMs, wrapper) && isDuring(run.endedAtMs, wrapper));
  // A wrapper that died is assumed to have lasted until its next heartbeat was due, so it can overlap a quick retry. If
  // another wrapper began after the dead one's last heartbeat, the dead one is ruled out.
  const isSuperseded = (wrapper: WrappedRun): boolean =>
    deadWrappers.has(wrapper) && around.some(({ startedAtMs }) => startedAtMs > wrapper.seenAtMs);
  const candidates = around.filter((wrapper) => !isSuperseded(wrapper));
  return candidates.length === 1 ? candidates[0] : undefined;
}

function isDuring(atMs: number | null, wrapper: WrappedRun): boolean {
  return toWrapperTimeMs(atMs, wrapper) !== undefined;
}

/** The allowance at each end of a wrapper's run, since some agents write their timestamps in whole seconds. */
const SLACK_MS = SECOND_MS;

/**
 * Converts an agent's timestamp to the clock that the wrapper's record uses. The two differ only if the system clock
 * was changed during the run, so each recorded offset is tried. Undefined if the time falls outside the wrapper's run.
 */
export function toWrapperTimeMs(atMs: number | null, wrapper: WrappedRun): number | undefined {
  if (atMs === null) return undefined;
  const { startedAtMs, seenAtMs, exit, clockShiftsMs = [] } = wrapper;
  // A wrapper that recorded no exit may have lived on after its last heartbeat, until the next one was due.
  const endMs = seenAtMs + (exit ? SLACK_MS : HEARTBEAT_MS);
  const possibleTimesMs = [...clockShiftsMs, 0].map((shiftMs) => atMs + shiftMs);
  return possibleTimesMs.find((timeMs) => timeMs >= startedAtMs - SLACK_MS && timeMs <= endMs);
}
