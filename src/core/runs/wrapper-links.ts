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
 * Tries the strongest evidence first. Both lists are oldest first. `hasDied` says whether a wrapper died without
 * recording an exit.
 */
export function linkRunsToWrappers<Run extends AgentRun>(
  runs: readonly Run[],
  wrappers: readonly WrappedRun[],
  hasDied: (wrapper: WrappedRun) => boolean,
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

  // 2. A wrapper names the chat, but the times do not fit: a log may have none, and a container has its own clock.
  // The last wrapper then gets the chat's last run, and so on back.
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
    const wrapper = findOnlyWrapperAround(run, wrappersByProject.get(run.project) ?? [], hasDied);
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

/** Undefined also for a run that could belong to two wrappers, since a wrong link is worse than none. */
function findOnlyWrapperAround(
  run: AgentRun,
  wrappers: readonly WrappedRun[],
  hasDied: (wrapper: WrappedRun) => boolean,
): WrappedRun | undefined {
  const around = wrappers.filter((wrapper) => isDuring(run.startedAtMs, wrapper) && isDuring(run.endedAtMs, wrapper));
  // A dead wrapper seems to last until its next heartbeat. A quick retry that began after its last one takes over.
  const isSuperseded = (wrapper: WrappedRun): boolean =>
    hasDied(wrapper) && around.some(({ startedAtMs }) => startedAtMs > wrapper.seenAtMs);
  const candidates = around.filter((wrapper) => !isSuperseded(wrapper));
  return candidates.length === 1 ? candidates[0] : undefined;
}

function isDuring(atMs: number | null, wrapper: WrappedRun): boolean {
  return toWrapperTimeMs(atMs, wrapper) !== undefined;
}

/** The allowance at each end of a wrapper's run, since some agents write their timestamps in whole seconds. */
const SLACK_MS = SECOND_MS;

/** An agent's timestamp by the wrapper's clock, which may have been set since. Undefined if it is outside the wrapper's run. */
export function toWrapperTimeMs(atMs: number | null, wrapper: WrappedRun): number | undefined {
  if (atMs === null) return undefined;
  const { startedAtMs, seenAtMs, exit, clockShiftsMs = [] } = wrapper;
  // A wrapper with no exit was watching until its next heartbeat at the latest.
  const endMs = seenAtMs + (exit ? SLACK_MS : HEARTBEAT_MS);
  const possibleTimesMs = [...clockShiftsMs, 0].map((shiftMs) => atMs + shiftMs);
  return possibleTimesMs.find((timeMs) => timeMs >= startedAtMs - SLACK_MS && timeMs <= endMs);
}
