import type { Interval } from "../intervals.js";
import type { TimeRange } from "../time-range.js";
import { ALL_TIME, overlap } from "../time-range.js";
import type { Cause, CauseTotals, Segment } from "./causes.js";
import { CAUSES, noCauses } from "./causes.js";

/** A turn's segments as one number each: the length, and in the last digit the cause. They hold under any caps. */
export type PackedSegments = readonly number[];

export function packSegments(segments: readonly Segment[]): PackedSegments {
  return segments.map(({ startMs, endMs, cause }) => (endMs - startMs) * 10 + CAUSES.indexOf(cause));
}

/** The cause of each instant of one chat. Give it the turns in order. */
export class CauseTimeline {
  /** From each of these times on, the cause is the one at the same place. */
  private readonly timesMs = [-Infinity];
  private readonly causes: number[];
  private readonly outside: number;

  /** Between turns, only a subagent's work is agent time. A table does not show whose it is. */
  constructor(isOpaque: boolean) {
    const cause: Cause = isOpaque ? "unknown" : "subagents";
    this.outside = CAUSES.indexOf(cause);
    this.causes = [this.outside];
  }

  addTurn(startedAtMs: number, segments: PackedSegments): void {
    // Where wrong stamps make turns overlap, the later turn wins.
    while ((this.timesMs.at(-1) ?? 0) >= startedAtMs && this.timesMs.pop()) this.causes.pop();
    let atMs = startedAtMs;
    for (const packed of segments) {
      this.timesMs.push(atMs);
      this.causes.push(packed % 10);
      atMs += Math.floor(packed / 10);
    }
    this.timesMs.push(atMs);
    this.causes.push(this.outside);
  }

  /** Splits a range among the totals. */
  addTo(totalsMs: CauseTotals, { startMs, endMs }: TimeRange): void {
    for (let [at, fromMs] = [this.placeOf(startMs), startMs]; fromMs < endMs; at++) {
      const [toMs, cause] = [Math.min(endMs, this.timesMs[at + 1] ?? Infinity), this.causes[at] ?? this.outside];
      totalsMs[cause] = (totalsMs[cause] ?? 0) + toMs - fromMs;
      fromMs = toMs;
    }
  }

  /** By ordinal, the causes of the agent time that is booked to each turn. */
  byTurn(turns: number, intervals: readonly Interval[], range: TimeRange = ALL_TIME): CauseTotals[] {
    const totals = Array.from({ length: turns }, noCauses);
    for (const interval of intervals) {
      const own = interval.waiting ? undefined : totals[interval.part];
      if (own) this.addTo(own, overlap(interval, range));
    }
    return totals;
  }

  private placeOf(atMs: number): number {
    let [low, high] = [0, this.timesMs.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((this.timesMs[middle] ?? 0) <= atMs) low = middle;
      else high = middle;
    }
    return low;
  }
}
