/**
 * Some time trackers import each row as a local start time and a length. On the day when the clocks go back, one hour
 * of local time occurs twice, so rows that do not really overlap can overlap in the tracker.
 */

import type { Calendar, Period } from "../time/calendar.js";
import { DAY_MS, SECOND_MS } from "../time/durations.js";
import { contains, overlap, type TimeRange } from "../time/time-range.js";

/** A billed range. `clockMs` is the local start that it is given, as time since midnight. */
type Placed = TimeRange & { clockMs: number };

/** Assigns local start times to the rows of a day on which the clocks go back, such that the rows do not overlap. */
export class LocalStarts {
  private readonly byDay = new Map<string, Placed[]>();

  /** `billed` is the time of every project, in order, so that two clients' files do not overlap either. */
  constructor(
    private readonly billed: readonly TimeRange[],
    private readonly calendar: Calendar,
  ) {}

  /** The local time to give a row that starts at this billed instant. Null unless the clocks go back on that day. */
  find(atMs: number): string | null {
    const day = this.calendar.periodAt("day", atMs);
    if (day.endMs - day.startMs <= DAY_MS) return null;
    const placed = this.byDay.get(day.key) ?? this.layOut(day);
    this.byDay.set(day.key, placed);
    const own = placed.find((range) => contains(range, atMs));
    if (!own) return null;
    // The local time is built as if it were UTC, and written without a zone.
    const wallMs = Date.parse(day.key) + own.clockMs + atMs - own.startMs;
    return new Date(wallMs).toISOString().replace("Z", "");
  }

  /** Each range keeps its length and its order. A range moves later to avoid an overlap, and earlier to fit the day. */
  private layOut(day: Period): Placed[] {
    const ranges = this.billed.map((range) => overlap(range, day)).filter(({ startMs, endMs }) => endMs > startMs);
    const placed: Placed[] = [];
    let freeFromMs = 0;
    for (const { startMs, endMs } of ranges) {
      const clockMs = Math.max(freeFromMs, this.calendar.clockMs(startMs, day) + (startMs % SECOND_MS));
      placed.push({ startMs, endMs, clockMs });
      freeFromMs = clockMs + endMs - startMs;
    }
    let freeUntilMs = DAY_MS;
    for (const range of placed.toReversed()) {
      range.clockMs = Math.min(range.clockMs, freeUntilMs - (range.endMs - range.startMs));
      freeUntilMs = range.clockMs;
    }
    return placed;
  }
}
