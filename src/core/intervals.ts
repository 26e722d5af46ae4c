import { MINUTE_MS } from "./format.js";
import type { SpanEvent } from "./roles.js";
import { gapBetween } from "./roles.js";
import { type Caps, startsSession } from "./span.js";
import type { TimeRange } from "./time-range.js";
import { ALL_TIME, contains } from "./time-range.js";

/** An unbroken run of counted time, all work or all waiting, with the events that began it. */
export type Interval = {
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

/** Every zone's midnight falls on a quarter hour, so an interval's events never lie on two days. */
const QUARTER_HOUR_MS = 15 * MINUTE_MS;

/** Rolls events up into intervals. No interval has events on both sides of an edge of `range`. */
export function intervalsOf(spanEvents: readonly SpanEvent[], caps: Caps, range: TimeRange = ALL_TIME): Interval[] {
  const intervals: Interval[] = [];
  let open: Interval | undefined;
  let session = 0;
  for (const [index, event] of spanEvents.entries()) {
    const { atMs, part } = event;
    const next = spanEvents[index + 1] ?? event;
    const gap = gapBetween(event, next);
    const waiting = gap !== "agent";
    const endMs = atMs + Math.min(next.atMs - atMs, gap === "none" ? 0 : waiting ? caps.waitCapMs : caps.workCapMs);
    if (
      open?.endMs === atMs &&
      open.waiting === waiting &&
      open.part === part &&
      open.session === session &&
      Math.floor(open.startMs / QUARTER_HOUR_MS) === Math.floor(atMs / QUARTER_HOUR_MS) &&
      contains(range, open.startMs) === contains(range, atMs) &&
      open.startMs < range.startMs === atMs < range.startMs
    ) {
      open.endMs = endMs;
      open.lastEventMs = atMs;
      open.messages++;
    } else {
      open = { startMs: atMs, endMs, lastEventMs: atMs, messages: 1, waiting, session, part };
      intervals.push(open);
    }
    if (startsSession(event, next, caps)) session++;
  }
  return intervals;
}
