/** Gives every instant of a turn exactly one cause. */

import { type ChatEvent, isModelOutput } from "../events.js";
import { sortAscending } from "../statistics.js";
import type { ThreadTraits } from "../thread-traits.js";
import { MINUTE_MS } from "../time/durations.js";
import type { Interval } from "../time/intervals.js";
import type { TimeRange } from "../time/range.js";
import type { Turn } from "../turns/turn.js";
import { CAUSES, type Cause, type CauseSegment, type CauseTotals, emptyCauseTotals } from "./causes.js";
import { type CallRun, SHORTEST_INFERRED_WAIT_MS, type TurnFacts } from "./turn-facts.js";

/** A longer silence is a machine asleep, or a request that hung. */
export const LONGEST_REPLY_MS = 20 * MINUTE_MS;
/** What the client needs to close a turn. */
const CLOSING_MS = 2000;

/** A cause claims an instant by evidence. The model is only `presumed` where no call is open, and yields to any other. */
type Claim = Cause | "presumed";

/** The strongest first. */
const CLAIMS: readonly Claim[] = [...CAUSES.toSorted((a, b) => a.rank - b.rank).map(({ key }) => key), "presumed"];

/** In order and with no holes, from the turn's start to its end. */
export function splitTurnByCause({ turn, isOpaque, steps, calls, overheads, delegated }: TurnFacts): CauseSegment[] {
  const claims = new Claims(turn.startedAtMs, turn.endedAtMs);
  if (isOpaque) return claims.settle();
  for (const { on, startMs, endMs } of overheads) claims.add(on, startMs, endMs);
  for (const { startMs, endMs } of delegated) claims.add("subagents", startMs, endMs);
  for (const { startMs, endMs, isSubagents } of turn.waits) if (!isSubagents) claims.add("approval", startMs, endMs);
  for (const run of calls) {
    claims.add(classifyCall(run), run.startMs, run.endMs);
    // Until then the call stood open, and cannot have been running.
    claims.add(mayHaveAsked(turn, run) ? "approval_inferred" : "unknown", run.call.atMs, run.startMs);
  }
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1];
    const claim = claimOfGap(step, next, delegated.length > 0);
    if (claim) claims.add(claim, index === 0 ? turn.startedAtMs : step.atMs, next?.atMs ?? turn.endedAtMs);
  }
  return claims.settle();
}

export function classifyCall({ call }: CallRun): Cause {
  const isForSubagent = call.activity === "delegate" || (call.activity === "wait" && /agent/i.test(call.tool));
  return isForSubagent ? "subagents" : "tools";
}

function mayHaveAsked({ opener }: Turn, { result }: CallRun): boolean {
  const { mode, headless, autoReview } = opener;
  return !(
    result?.unasked ||
    headless ||
    autoReview ||
    mode === "bypassPermissions" ||
    mode === "never" ||
    mode === "dontAsk"
  );
}

function claimOfGap(step: ChatEvent, next: ChatEvent | undefined, hasDelegated: boolean): Claim | undefined {
  const gapMs = (next?.atMs ?? Infinity) - step.atMs;
  if (next && isModelOutput(next)) return gapMs <= LONGEST_REPLY_MS ? "model" : undefined;
  const hasStopped = step.kind === "reply" && !step.more;
  if (hasDelegated && (hasStopped || !next)) return "subagents";
  return gapMs <= (hasStopped ? CLOSING_MS : LONGEST_REPLY_MS) ? "presumed" : undefined;
}

/** The claims on one turn's time. An instant that nothing claims is unknown. */
class Claims {
  /** Where claims begin and end. Each is one number, so that they sort quickly: the time, the claim's index, and 1 if it begins. */
  private readonly edges: number[] = [];

  constructor(
    private readonly startMs: number,
    private readonly endMs: number,
  ) {}

  add(claim: Claim, fromMs: number, toMs: number): void {
    const from = Math.round(Math.max(fromMs, this.startMs) - this.startMs);
    const to = Math.round(Math.min(toMs, this.endMs) - this.startMs);
    const index = CLAIMS.indexOf(claim);
    if (to > from) this.edges.push((from * CLAIMS.length + index) * 2 + 1, (to * CLAIMS.length + index) * 2);
  }

  settle(): CauseSegment[] {
    const segments: CauseSegment[] = [];
    for (const { startMs, endMs, claim } of this.findWinners()) {
      const cause = causeOfClaim(claim, endMs - startMs);
      const last = segments.at(-1);
      if (last?.cause === cause) last.endMs = endMs;
      else segments.push({ startMs, endMs, cause });
    }
    return segments;
  }

  /** The turn's time in stretches, each with its strongest claim. */
  private findWinners(): { startMs: number; endMs: number; claim: Claim | undefined }[] {
    const winners: ReturnType<Claims["findWinners"]> = [];
    const openCounts = CLAIMS.map(() => 0);
    let soFarMs = this.startMs;
    const advanceTo = (atMs: number): void => {
      if (atMs <= soFarMs) return;
      const claim = CLAIMS[openCounts.findIndex((count) => count > 0)];
      const last = winners.at(-1);
      if (last && last.claim === claim) last.endMs = atMs;
      else winners.push({ startMs: soFarMs, endMs: atMs, claim });
      soFarMs = atMs;
    };
    for (const edge of sortAscending(this.edges)) {
      advanceTo(this.startMs + Math.floor(edge / 2 / CLAIMS.length));
      const index = Math.floor(edge / 2) % CLAIMS.length;
      openCounts[index] = (openCounts[index] ?? 0) + (edge % 2 === 1 ? 1 : -1);
    }
    advanceTo(this.endMs);
    return winners;
  }
}

function causeOfClaim(claim: Claim | undefined, lengthMs: number): Cause {
  if (claim === undefined) return "unknown";
  if (claim === "presumed") return "model";
  // A call that stood open only briefly may have been the client's own work on it.
  const stoodOpen = claim === "approval_inferred" || claim === "unknown";
  return stoodOpen && lengthMs <= SHORTEST_INFERRED_WAIT_MS ? "tools" : claim;
}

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
  constructor({ showsCauses }: ThreadTraits) {
    this.betweenTurns = showsCauses ? "subagents" : "unknown";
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
