import { MINUTE_MS } from "./format.js";
import type { Mark } from "./roles.js";
import { type Caps, countedMs, isWait, startsSession } from "./span.js";

/** An unbroken run of counted time, all work or all waiting, with the events that began it. */
export type Stretch = {
  /** The time of its first event. */
  readonly startMs: number;
  endMs: number;
  lastEventMs: number;
  messages: number;
  readonly waiting: boolean;
  /** Counts from 0 in each chat. */
  readonly session: number;
  readonly part: number;
};

export type Interval = { readonly startMs: number; readonly endMs: number };

export const ALL_TIME: Interval = { startMs: -Infinity, endMs: Infinity };

export function holds(interval: Interval, atMs: number): boolean {
  return atMs >= interval.startMs && atMs < interval.endMs;
}

/** Every zone's midnight falls on a quarter hour, so a stretch's events never lie on two days. */
const QUARTER_HOUR_MS = 15 * MINUTE_MS;

/** Rolls marks up into stretches. No stretch has events on both sides of an edge of `range`. */
export function stretchesOf(marks: readonly Mark[], caps: Caps, range: Interval = ALL_TIME): Stretch[] {
  const stretches: Stretch[] = [];
  let open: Stretch | undefined;
  let session = 0;
  for (const [index, mark] of marks.entries()) {
    const { atMs, part } = mark;
    const next = marks[index + 1] ?? mark;
    const waiting = isWait(mark, next);
    const endMs = atMs + countedMs(mark, next, caps);
    if (
      open?.endMs === atMs &&
      open.waiting === waiting &&
      open.part === part &&
      open.session === session &&
      Math.floor(open.startMs / QUARTER_HOUR_MS) === Math.floor(atMs / QUARTER_HOUR_MS) &&
      holds(range, open.startMs) === holds(range, atMs) &&
      open.startMs < range.startMs === atMs < range.startMs
    ) {
      open.endMs = endMs;
      open.lastEventMs = atMs;
      open.messages++;
    } else {
      open = { startMs: atMs, endMs, lastEventMs: atMs, messages: 1, waiting, session, part };
      stretches.push(open);
    }
    if (startsSession(mark, next, caps)) session++;
  }
  return stretches;
}
