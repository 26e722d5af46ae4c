/**
 * How the rules for turns, causes, forks and forgetting vary with the kind of thread. The store and the core cannot get
 * this from a file's `Format`, since the archive outlives the files. They should test one of these traits, and never
 * test directly whether a thread came from a table.
 */

import { TABLE_THREAD } from "./events.js";

export type ThreadTraits = {
  /** The events are stored in the order in which they happened. If not, their times give the order. */
  readonly isOrdered: boolean;
  /** The roles are taken at face value, and an event may state its whole turn, as a row of `nem export` does. */
  readonly isTakenAsGiven: boolean;
  /** The events distinguish the model's time from that of tools and subagents. */
  readonly showsCauses: boolean;
  /** Another chat may repeat the events under the same keys, as a fork does. */
  readonly canBeForked: boolean;
  /** The chat's id may be unique only within its file, as `1` is. */
  readonly hasLocalId: boolean;
  /** The chat counts as existing even if this thread has no events. */
  readonly countsWhenEmpty: boolean;
};

const AGENT_TRAITS: ThreadTraits = {
  isOrdered: true,
  isTakenAsGiven: false,
  showsCauses: true,
  canBeForked: true,
  hasLocalId: false,
  countsWhenEmpty: true,
};

const TABLE_TRAITS: ThreadTraits = {
  isOrdered: false,
  isTakenAsGiven: true,
  showsCauses: false,
  // A row's key is hashed from its chat's id, among other things, so no other chat can share the key.
  canBeForked: false,
  hasLocalId: true,
  // A table's thread is empty only when a correction has removed all its rows.
  countsWhenEmpty: false,
};

/** The name of the source, and of the format, that reads tables. */
export const TABLE_SOURCE = "table";

export function threadTraits(threadName: string): ThreadTraits {
  return threadName === TABLE_THREAD ? TABLE_TRAITS : AGENT_TRAITS;
}

/** The traits of a chat's primary thread, for a caller that has only the chat's source. */
export function sourceTraits(source: string): ThreadTraits {
  return source === TABLE_SOURCE ? TABLE_TRAITS : AGENT_TRAITS;
}

/** A thread's events in the order in which turns are built from them. */
export function orderForTurns<Event extends { readonly atMs: number }>(
  threadName: string,
  events: readonly Event[],
): readonly Event[] {
  return threadTraits(threadName).isOrdered ? events : events.toSorted((a, b) => a.atMs - b.atMs);
}
