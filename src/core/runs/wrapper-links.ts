/** Says which `nem run` each of an agent's runs happened under. */

import { groupBy } from "../collections.js";
import { SECOND_MS } from "../time/durations.js";
import { HEARTBEAT_MS, type WrappedRun } from "./wrapped.js";

export type AgentRun = {
  readonly chat: string;
  /** The repository's path. */
  readonly project: string | null;
  readonly startedAtMs: number | null;
  readonly endedAtMs: number | null;
  /** The id that its hooks reported. */
  readonly wrappedBy: string | null;
};

/** Some stamps are in whole seconds. */
const SLACK_MS = SECOND_MS;

/** Both lists are oldest first. A run that could be of two wrappers is linked to neither. */
export function linkRunsToWrappers<Run extends AgentRun>(
  runs: readonly Run[],
  wrappers: readonly WrappedRun[],
  isLost: (wrapper: WrappedRun) => boolean,
): Map<Run, WrappedRun> {
  const links = new Map<Run, WrappedRun>();
  const byId = new Map(wrappers.map((wrapper) => [wrapper.id, wrapper]));
  const named = groupBy(
    wrappers.flatMap((wrapper) => wrapper.chats.map((chat) => ({ chat, wrapper }))),
    ({ chat }) => chat,
  );
  for (const run of runs) {
    const wrapper =
      byId.get(run.wrappedBy ?? "") ??
      named.get(run.chat)?.findLast(({ wrapper }) => isDuring(run.startedAtMs, wrapper))?.wrapper;
    if (wrapper) links.set(run, wrapper);
  }
  const linked = new Set(links.values());
  const free = runs.filter((run) => !links.has(run));

  // A log may have no times, and a container another clock. The last wrapper then has the chat's last run, and so on back.
  for (const [chat, own] of groupBy(free, (run) => run.chat)) {
    for (const { wrapper } of named.get(chat)?.toReversed() ?? []) {
      const run = linked.has(wrapper) ? undefined : own.pop();
      if (run) links.set(run, wrapper);
    }
  }

  const unproven = groupBy(
    wrappers.filter((wrapper) => wrapper.chats.length === 0 && !linked.has(wrapper)),
    ({ project }) => project,
  );
  for (const run of free.filter((one) => !links.has(one))) {
    const around = (unproven.get(run.project) ?? []).filter(
      (wrapper) => isDuring(run.startedAtMs, wrapper) && isDuring(run.endedAtMs, wrapper),
    );
    // A quick retry takes over from a wrapper that died, and was last seen before it began.
    const [owner, rival] = around.filter(
      (wrapper) => !(isLost(wrapper) && around.some(({ startedAtMs }) => startedAtMs > wrapper.seenAtMs)),
    );
    if (owner && !rival) links.set(run, owner);
  }
  return links;
}

function isDuring(atMs: number | null, wrapper: WrappedRun): boolean {
  return toWrapperTimeMs(atMs, wrapper) !== undefined;
}

/** An agent's time by its wrapper's clock, which may have been set since. Undefined if it is not during that run. */
export function toWrapperTimeMs(atMs: number | null, wrapper: WrappedRun): number | undefined {
  if (atMs === null) return undefined;
  const { startedAtMs, seenAtMs, exit, clockShiftsMs = [] } = wrapper;
  // A wrapper with no exit was watching until its next heartbeat at the most.
  const endMs = seenAtMs + (exit ? SLACK_MS : HEARTBEAT_MS);
  return [...clockShiftsMs, 0]
    .map((shiftMs) => atMs + shiftMs)
    .find((shiftedMs) => shiftedMs >= startedAtMs - SLACK_MS && shiftedMs <= endMs);
}
