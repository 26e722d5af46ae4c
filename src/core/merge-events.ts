import { type ChatEvent, UNKNOWN_TIME } from "./events.js";

/** Events read from the end of a file follow the ones held. */
export function append(held: readonly ChatEvent[], read: readonly ChatEvent[]): ChatEvent[] {
  const byKey = new Map<number, ChatEvent>();
  for (const events of [held, read]) {
    for (const event of events) byKey.set(event.key, earlier(byKey.get(event.key) ?? event, event));
  }
  return [...byKey.values()];
}

/**
 * Joins two readings of one thread, such as a file and its rewrite, keeping the order of each.
 * They are aligned at the events that they share, and between those they interleave by time.
 */
export function union(held: readonly ChatEvent[], read: readonly ChatEvent[]): ChatEvent[] {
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
  const byKey = new Map(append(held, read).map((event) => [event.key, event]));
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

/** A later stamp on one record is a copy's. With equal stamps, the new reading may know more. */
function earlier(held: ChatEvent, read: ChatEvent): ChatEvent {
  return held.atMs > 0 && (held.atMs < read.atMs || read.atMs === 0) ? held : read;
}
