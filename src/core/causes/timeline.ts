import type { Interval } from "../intervals.js";
import type { TimeRange } from "../time-range.js";
import type { Cause, CauseTotals, CauseSegment } from "./causes.js";
import { CAUSES, emptyCauseTotals } from "./causes.js";

/** A turn's segments as the store keeps them: for each, its cause's place in `CAUSES` and then its length. */
export type PackedSegments = readonly number[];

export function packSegments(segments: readonly CauseSegment[]): PackedSegments {
  const packed: number[] = [];
  for (const { startMs, endMs, cause } of segments) {
    packed.push(
      CAUSES.findIndex(({ key }) => key === cause),
      endMs - startMs,
    );
  }
  return packed;
}

/** The cause of each instant of one chat, under any caps. Give it the turns in order. */
export class CauseTimeline {
  /** From each of these times on, the cause is the one at the same index of `causes`. */
  private readonly timesMs = [-Infinity];
  private readonly causes: Cause[];
  private readonly betweenTurns: Cause;

  /** Between turns, only a subagent's work is agent time. A table does not show whose it is. */
  constructor(isTable: boolean) {
    this.betweenTurns = isTable ? "unknown" : "subagents";
    this.causes = [this.betweenTurns];
  }

  addTurn(startedAtMs: number, segments: PackedSegments): void {
    // Where wrong stamps make turns overlap, the later turn wins.
    while ((this.timesMs.at(-1) ?? 0) >= startedAtMs && this.timesMs.pop()) this.causes.pop();
    let atMs = startedAtMs;
    for (let index = 0; index < segments.length; index += 2) {
      this.timesMs.push(atMs);
      this.causes.push(CAUSES[segments[index] ?? -1]?.key ?? "unknown");
      atMs += segments[index + 1] ?? 0;
    }
    this.timesMs.push(atMs);
    this.causes.push(this.betweenTurns);
  }

  /** Adds each instant of a range to the total of its cause. */
  addTo(totalsMs: CauseTotals, { startMs, endMs }: TimeRange): void {
    let fromMs = startMs;
    for (let index = this.findIndexAt(startMs); fromMs < endMs; index++) {
      const toMs = Math.min(endMs, this.timesMs[index + 1] ?? Infinity);
      totalsMs[this.causes[index] ?? this.betweenTurns] += toMs - fromMs;
      fromMs = toMs;
    }
  }

  /** The causes of the agent time in these intervals, by the ordinal of their turn. */
  byTurn(intervals: Iterable<Interval>): Map<number, CauseTotals> {
    const byTurn = new Map<number, CauseTotals>();
    for (const interval of intervals) {
      if (interval.waiting) continue;
      const totalsMs = byTurn.get(interval.turn) ?? emptyCauseTotals();
      byTurn.set(interval.turn, totalsMs);
      this.addTo(totalsMs, interval);
    }
    return byTurn;
  }

  private findIndexAt(atMs: number): number {
    let low = 0;
    let high = this.timesMs.length;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((this.timesMs[middle] ?? 0) <= atMs) low = middle;
      else high = middle;
    }
    return low;
  }
}
