/** Joins several readings of one thread, so that no event is lost or counted twice. */

import { type ChatEvent, UNKNOWN_TIME } from "./events.js";
import { hasWords } from "./privacy/text-features.js";

/**
 * Joins lists of events end to end. An event that is repeated, as happens after a compaction, is kept only at its first
 * position.
 */
export function concatenateEvents(lists: readonly (readonly ChatEvent[])[]): readonly ChatEvent[] {
  if (lists.length === 1 && lists[0]) return lists[0];
  const seenKeys = new Set<number>();
  const joined: ChatEvent[] = [];
  for (const events of lists) {
    for (const event of events) {
      if (seenKeys.has(event.key)) continue;
      seenKeys.add(event.key);
      joined.push(event);
    }
  }
  return joined;
}

/**
 * Joins two readings of one thread, such as a file and its rewrite, keeping the order of each.
 * The two are aligned at the events that they share, and between those they interleave by time.
 */
export function mergeReadings(stored: readonly ChatEvent[], read: readonly ChatEvent[]): readonly ChatEvent[] {
  if (stored.length === 0) return read;
  if (read.length === 0) return stored;
  const byKey = new Map(stored.map((event) => [event.key, event]));
  for (const event of read) byKey.set(event.key, chooseCopy(byKey.get(event.key) ?? event, event));
  return [...interleaveKeys(stored, read)].map((key) => byKey.get(key)).filter((event) => event !== undefined);
}

/** The keys of both readings, each once, in their merged order. */
function interleaveKeys(stored: readonly ChatEvent[], read: readonly ChatEvent[]): Set<number> {
  const storedKeys = new Set(stored.map((event) => event.key));
  const readKeys = new Set(read.map((event) => event.key));
  const storedTimesMs = listSortingTimes(stored);
  const readTimesMs = listSortingTimes(read);
  const order = new Set<number>();
  let storedIndex = 0;
  let readIndex = 0;

  const isStoredFirst = (storedKey: number, readKey: number): boolean => {
    const isStoredShared = readKeys.has(storedKey);
    const isReadShared = storedKeys.has(readKey);
    // A shared event waits until the other reading has reached it too.
    if (isStoredShared !== isReadShared) return isReadShared;
    const storedMs = storedTimesMs[storedIndex] ?? 0;
    const readMs = readTimesMs[readIndex] ?? 0;
    if (storedMs !== readMs) return storedMs < readMs;
    // Two readings with no times must not be shuffled into each other.
    return storedMs === UNKNOWN_TIME || storedKey < readKey;
  };

  while (storedIndex < stored.length || readIndex < read.length) {
    const nextStored = stored[storedIndex];
    const nextRead = read[readIndex];
    if (nextStored && order.has(nextStored.key)) storedIndex++;
    else if (nextRead && order.has(nextRead.key)) readIndex++;
    else if (nextStored && (!nextRead || isStoredFirst(nextStored.key, nextRead.key))) order.add(nextStored.key);
    else if (nextRead) order.add(nextRead.key);
  }
  return order;
}

/** The time by which each event is sorted. An event with no time takes its neighbour's, and so stays beside it. */
function listSortingTimes(events: readonly ChatEvent[]): number[] {
  let lastKnownMs = events.find(({ atMs }) => atMs !== UNKNOWN_TIME)?.atMs ?? UNKNOWN_TIME;
  return events.map(({ atMs }) => {
    if (atMs !== UNKNOWN_TIME) lastKnownMs = atMs;
    return lastKnownMs;
  });
}

/** Which of two copies of one event to keep. */
function chooseCopy(stored: ChatEvent, read: ChatEvent): ChatEvent {
  // Prefer a complete copy to a withheld (stripped) one. That is safe, because anything that must not be stored was
  // already stripped before this point.
  if (stored.withheld !== read.withheld) return stored.withheld ? read : stored;
  // Prefer the new reading, which may have more detail, unless only the stored copy has word hashes (`store_words` is
  // now off).
  if (stored.atMs === read.atMs) return hasWords(stored) && !hasWords(read) ? stored : read;
  // The earlier timestamp is the original's. A later one is the time at which the record was copied.
  const isStoredEarlier = stored.atMs > 0 && (stored.atMs < read.atMs || read.atMs === UNKNOWN_TIME);
  return isStoredEarlier ? stored : read;
}

/**
 * Used after a newer version of a reader has read a file again. Returns the older reader's events whose records are no
 * longer in the file, so that they are not lost. A record is recognised by its key or by its time. `recordTimesMs` has
 * the times of all the records that the newer reader saw.
 */
export function keepEventsOfGoneRecords(
  older: readonly ChatEvent[],
  newer: readonly ChatEvent[],
  recordTimesMs?: readonly number[],
): ChatEvent[] {
  const newerKeys = new Set(newer.map(({ key }) => key));
  const timesInFileMs = collectKnownTimes(newer, recordTimesMs);
  const isReadAgain = ({ key }: ChatEvent): boolean => newerKeys.has(key);
  const hasGone = ({ atMs }: ChatEvent): boolean => !timesInFileMs.has(atMs);
  const explainedTimesMs = collectKnownTimes(older.filter(isReadAgain));

  // Two records can share a timestamp, as a reply does with the prompt that was queued behind it. So in a stretch that
  // has lost records, an event is also kept if its timestamp is still in the file but belongs to another event that was
  // read again.
  return splitAtSeparators(older, isReadAgain).flatMap((stretch) => {
    const hasLostRecords = stretch.some((event) => event.atMs !== UNKNOWN_TIME && hasGone(event));
    return stretch.filter((event) => hasGone(event) || (hasLostRecords && explainedTimesMs.has(event.atMs)));
  });
}

function collectKnownTimes(events: readonly ChatEvent[], moreTimesMs: readonly number[] = []): Set<number> {
  const timesMs = new Set([...events.map(({ atMs }) => atMs), ...moreTimesMs]);
  timesMs.delete(UNKNOWN_TIME);
  return timesMs;
}

/** The stretches of events that lie between the separators. */
function splitAtSeparators(events: readonly ChatEvent[], isSeparator: (event: ChatEvent) => boolean): ChatEvent[][] {
  const stretches: ChatEvent[][] = [[]];
  for (const event of events) {
    if (isSeparator(event)) stretches.push([]);
    else stretches.at(-1)?.push(event);
  }
  return stretches;
}
