/** Counted time. This is the one place that applies the caps, cuts time at an edge or at midnight, and adds it up. */

import type { Gap } from "../events.js";
import { sortAscending } from "../statistics.js";
import type { Calendar, CalendarUnit, Period } from "./calendar.js";
import { MINUTE_MS } from "./durations.js";
import {
  type Caps,
  classifyGap,
  type Event,
  inTimeOrder,
  NO_TURN,
  type Span,
  type SpanEvent,
  withDefaultCaps,
} from "./span.js";
import { contains, type TimeRange } from "./time-range.js";

/** An unbroken stretch of counted time, all work or all waiting, with the events whose gaps make it up. */
export type Interval = {
  readonly startMs: number;
  endMs: number;
  /** How many events lie in the interval. If any do, the first is at `startMs` and the last at `lastEventMs`. */
  messages: number;
  lastEventMs: number;
  /** True for the person's time, and false for the agent's. */
  readonly waiting: boolean;
  /** The index of the interval's session, from 0 in each chat. */
  readonly session: number;
  /** The index of the turn that the interval belongs to. */
  readonly turn: number;
};

/**
 * An interval's events all lie within one quarter hour of the clock. Midnight in every time zone falls on a
 * quarter-hour boundary, so the events never span two days.
 */
const QUARTER_HOUR_MS = 15 * MINUTE_MS;

/** Rolls events up into intervals. No interval has events on both sides of any of `cutsMs`, which are in order. */
export function buildIntervals(events: readonly SpanEvent[], caps: Caps, cutsMs: readonly number[] = []): Interval[] {
  const intervals: Interval[] = [];
  let open: Interval | undefined;
  let session = 0;
  let cutsPassed = 0;
  for (const [index, event] of events.entries()) {
    const { atMs, turn, gapTurn } = event;
    const next = events[index + 1] ?? event;
    const gap = classifyGap(event, next);
    const waiting = gap !== "agent";
    const gapEndMs = Math.min(next.atMs, atMs + findCapMs(gap, caps));
    // A gap that belongs to another turn gets an interval of its own, below.
    const endMs = gapTurn === undefined ? gapEndMs : atMs;

    while ((cutsMs[cutsPassed] ?? Infinity) <= atMs) {
      open = undefined;
      cutsPassed++;
    }
    if (
      open?.endMs === atMs &&
      open.waiting === waiting &&
      open.turn === turn &&
      open.session === session &&
      Math.floor(open.startMs / QUARTER_HOUR_MS) === Math.floor(atMs / QUARTER_HOUR_MS)
    ) {
      open.endMs = endMs;
      open.lastEventMs = atMs;
      open.messages++;
    } else {
      open = { startMs: atMs, endMs, messages: 1, lastEventMs: atMs, waiting, session, turn };
      intervals.push(open);
    }
    if (gapTurn !== undefined && gapEndMs > atMs) {
      open = undefined;
      intervals.push({
        startMs: atMs,
        endMs: gapEndMs,
        messages: 0,
        lastEventMs: atMs,
        waiting,
        session,
        turn: gapTurn,
      });
    }
    if (next.atMs - atMs > caps.sessionGapMs) session++;
  }
  return intervals;
}

/** The most that a gap of this kind may add. */
function findCapMs(gap: Gap, caps: Caps): number {
  if (gap === "agent") return caps.workCapMs;
  return gap === "human" ? caps.waitCapMs : 0;
}

/** Whether an interval has events on both sides of a moment, so that `clip` cannot tell how many lie on each. */
export function straddles({ startMs, lastEventMs }: Interval, atMs: number): boolean {
  return startMs < atMs && atMs <= lastEventMs;
}

/**
 * The part of an interval that lies in a range, if any does. The events stay with the part that has the interval's
 * start.
 */
export function clip(interval: Interval, range: TimeRange): Interval | undefined {
  const endMs = Math.min(interval.endMs, range.endMs);
  if (contains(range, interval.startMs)) return endMs === interval.endMs ? interval : { ...interval, endMs };
  const startMs = Math.max(interval.startMs, range.startMs);
  return endMs > startMs ? { ...interval, startMs, endMs, messages: 0 } : undefined;
}

/** Cuts an interval at the edges of the given ranges, and gives each part with its range. */
export function cutInto<Range extends TimeRange>(interval: Interval, ranges: Iterable<Range>): [Range, Interval][] {
  const parts: [Range, Interval][] = [];
  for (const range of ranges) {
    const part = clip(interval, range);
    if (part) parts.push([range, part]);
  }
  return parts;
}

/** Cuts an interval at local midnight, or at the start of each week or month. */
export function cutByCalendar(
  interval: Interval,
  calendar: Calendar,
  unit: CalendarUnit = "day",
): [Period, Interval][] {
  const first = calendar.periodAt(unit, interval.startMs);
  return interval.endMs <= first.endMs ? [[first, interval]] : cutInto(interval, calendar.periodsOver(unit, interval));
}

/** A span, with its active time split into the agent's and the person's. */
export type Totals = Span & {
  readonly agentMs: number;
  readonly humanMs: number;
  /** The length of the union of the counted intervals: chats in parallel count once. */
  readonly clockMs: number;
  readonly chats: number;
};

/** Adds up intervals. They must come one chat after another, each chat's in time order. */
export class TotalsAccumulator {
  private agentMs = 0;
  private humanMs = 0;
  private messages = 0;
  private sessions = 0;
  private chats = 0;
  private firstMs = Infinity;
  private lastMs = -Infinity;
  private readonly startsMs: number[] = [];
  private readonly endsMs: number[] = [];
  private lastChat: unknown;
  private lastSession = -1;

  /** `chat` is any value that tells one chat from the next. */
  add(chat: unknown, interval: Interval): void {
    const { startMs, endMs } = interval;
    if (interval.messages > 0) {
      this.messages += interval.messages;
      this.firstMs = Math.min(this.firstMs, startMs);
      this.lastMs = Math.max(this.lastMs, interval.lastEventMs);
    }

    if (interval.waiting) this.humanMs += endMs - startMs;
    else this.agentMs += endMs - startMs;

    if (chat !== this.lastChat) this.chats++;
    if (chat !== this.lastChat || interval.session !== this.lastSession) this.sessions++;
    this.lastChat = chat;
    this.lastSession = interval.session;

    // Intervals that touch are kept as one, which leaves less to sort.
    if (this.endsMs.at(-1) === startMs) {
      this.endsMs[this.endsMs.length - 1] = endMs;
    } else {
      this.startsMs.push(startMs);
      this.endsMs.push(endMs);
    }
  }

  totals(): Totals {
    const startsMs = sortAscending(this.startsMs);
    const endsMs = sortAscending(this.endsMs);
    const { agentMs, humanMs, sessions, messages, chats } = this;
    return {
      activeMs: agentMs + humanMs,
      agentMs,
      humanMs,
      clockMs: measureUnionMs(startsMs, endsMs),
      // Calendar time is measured between the intervals' edges and not between events, so that it covers all the
      // counted time even where a date range cuts through a gap.
      wallMs: (endsMs.at(-1) ?? 0) - (startsMs[0] ?? 0),
      sessions,
      messages,
      chats,
      firstMs: messages > 0 ? this.firstMs : null,
      lastMs: messages > 0 ? this.lastMs : null,
    };
  }
}

/**
 * The length of the union of some intervals, given their starts and their ends, each sorted separately. The union has a
 * hole exactly where a start is later than the previous end.
 */
function measureUnionMs(startsMs: Float64Array, endsMs: Float64Array): number {
  let totalMs = 0;
  for (let index = 0; index < endsMs.length; index++) {
    const uncountedFromMs = Math.max(startsMs[index] ?? 0, endsMs[index - 1] ?? -Infinity);
    totalMs += (endsMs[index] ?? 0) - uncountedFromMs;
  }
  return totalMs;
}

/** The span of one chat's events, in any order. Events with no positive time are dropped. */
export function compute(events: readonly Event[], caps?: Partial<Caps>): Span {
  const ordered = inTimeOrder(events).map(({ role, atMs }) => ({ role, atMs, turn: NO_TURN }));
  return measureSpan(ordered, withDefaultCaps(caps));
}

/** The span of one chat's events, which are in time order. */
export function measureSpan(events: readonly SpanEvent[], caps: Caps): Span {
  const accumulator = new TotalsAccumulator();
  for (const interval of buildIntervals(events, caps)) accumulator.add(events, interval);
  const { activeMs, wallMs, sessions, messages, firstMs, lastMs } = accumulator.totals();
  return { activeMs, wallMs, sessions, messages, firstMs, lastMs };
}
