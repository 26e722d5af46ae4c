import { type ChatEvent, UNKNOWN_TIME } from "./events.js";
import { hasWords } from "./privacy/text-features.js";

/** Runs of events, one after another. A record that is written again, as compaction does, counts where it first stood. */
export function concatenateEvents(runs: readonly (readonly ChatEvent[])[]): readonly ChatEvent[] {
  if (runs.length === 1 && runs[0]) return runs[0];
  const keys = new Set<number>();
  return runs.flatMap((events) => events.filter(({ key }) => !keys.has(key) && keys.add(key)));
}

/** The times of the records that a reader has read. A record is known by its time, whatever a reader makes of it. */
function timesOf(events: readonly ChatEvent[], moreMs: readonly number[] = []): Set<number> {
  const timesMs = new Set([...events.map(({ atMs }) => atMs), ...moreMs]);
  timesMs.delete(UNKNOWN_TIME);
  return timesMs;
}

/**
 * What is left of an older reader's events, once a newer reader has read these records and given these events: those
 * whose records have gone from the file. An event with neither its key nor its time in the new reading is surely one.
 */
export function keepEventsOfGoneRecords(
  older: readonly ChatEvent[],
  newer: readonly ChatEvent[],
  recordTimesMs?: readonly number[],
): ChatEvent[] {
  const newerKeys = new Set(newer.map(({ key }) => key));
  const readTimesMs = timesOf(newer, recordTimesMs);
  const isReadAgain = ({ key }: ChatEvent): boolean => newerKeys.has(key);
  const hasGone = ({ atMs }: ChatEvent): boolean => !readTimesMs.has(atMs);
  const explainedTimesMs = timesOf(older.filter(isReadAgain));

  // Two records can share a stamp, as a reply does with the prompt that was queued behind it. So at the edge of a stretch
  // that has gone, a stamp proves nothing if an event that was read again accounts for it.
  return splitAt(older, isReadAgain).flatMap((stretch) => {
    const isGap = stretch.some((event) => event.atMs !== UNKNOWN_TIME && hasGone(event));
    return stretch.filter((event) => hasGone(event) || (isGap && explainedTimesMs.has(event.atMs)));
  });
}

/** The stretches of events that lie between the separators. */
function splitAt(events: readonly ChatEvent[], isSeparator: (event: ChatEvent) => boolean): ChatEvent[][] {
  const stretches: ChatEvent[][] = [[]];
  for (const event of events) {
    if (isSeparator(event)) stretches.push([]);
    else stretches.at(-1)?.push(event);
  }
  return stretches;
}

/**
 * Joins two readings of one thread, such as a file and its rewrite, keeping the order of each.
 * They are aligned at the events that they share, and between those they interleave by time.
 */
export function mergeReadings(held: readonly ChatEvent[], read: readonly ChatEvent[]): readonly ChatEvent[] {
  if (held.length === 0 || read.length === 0) return held.length === 0 ? read : held;
  const heldKeys = new Set(held.map((event) => event.key));
  const readKeys = new Set(read.map((event) => event.key));
  const [heldMs, readMs] = [placesOf(held), placesOf(read)];
  const order = new Set<number>();
  let heldAt = 0;
  let readAt = 0;
  while (heldAt < held.length || readAt < read.length) {
    const [a, b] = [held[heldAt], read[readAt]];
    if (a && order.has(a.key)) heldAt++;
    else if (b && order.has(b.key)) readAt++;
    else if (a && b) {
      const [aShared, bShared] = [readKeys.has(a.key), heldKeys.has(b.key)];
      // Two runs with no times must not be shuffled into each other.
      const [aMs = 0, bMs = 0] = [heldMs[heldAt], readMs[readAt]];
      const tie = aMs === UNKNOWN_TIME ? -1 : a.key - b.key;
      const aFirst = aShared === bShared ? (aMs - bMs || tie) < 0 : bShared;
      order.add(aFirst ? a.key : b.key);
    } else order.add((a ?? b)?.key ?? 0);
  }
  const byKey = new Map(held.map((event) => [event.key, event]));
  for (const event of read) byKey.set(event.key, earlier(byKey.get(event.key) ?? event, event));
  return [...order].flatMap((key) => byKey.get(key) ?? []);
}

/** An event with no time stays beside its neighbours. */
function placesOf(events: readonly ChatEvent[]): number[] {
  let placeMs = events.find(({ atMs }) => atMs !== UNKNOWN_TIME)?.atMs ?? UNKNOWN_TIME;
  return events.map(({ atMs }) => {
    if (atMs !== UNKNOWN_TIME) placeMs = atMs;
    return placeMs;
  });
}

/** A later stamp on one record is a copy's. With equal stamps, the new reading may know more, unless it keeps less. */
function earlier(held: ChatEvent, read: ChatEvent): ChatEvent {
  // What must not be stored has been withheld on its way in, so a copy that is still whole is wanted.
  if (held.withheld !== read.withheld) return held.withheld ? read : held;
  if (held.atMs === read.atMs) return hasWords(held) && !hasWords(read) ? held : read;
  return held.atMs > 0 && (held.atMs < read.atMs || read.atMs === 0) ? held : read;
}
