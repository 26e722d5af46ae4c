/** Gives every instant of a turn exactly one cause. */

import type { ChatEvent } from "../events.js";
import { isModelOutput } from "../events.js";
import { MINUTE_MS } from "../format.js";
import { ascending } from "../quantiles.js";
import type { Turn } from "../turns.js";
import type { CallRun } from "./call-runs.js";
import { SHORTEST_INFERRED_WAIT_MS } from "./call-runs.js";
import type { Cause, Segment } from "./causes.js";
import type { TurnFacts } from "./turn-facts.js";

/** A longer silence is a machine asleep, or a request that hung. */
export const LONGEST_REPLY_MS = 20 * MINUTE_MS;
/** What the client needs to close a turn. */
const CLOSING_MS = 2000;

/**
 * What can claim an instant, the strongest first, and the cause that it then has. A wait for approval is one only
 * with nothing else running, so it comes after all that runs.
 */
const CLAIMS = {
  retries: "retries",
  compaction: "compaction",
  hooks: "hooks",
  subagents: "subagents",
  running: "tools",
  measuredWait: "approval",
  writing: "model",
  /** A call stood open and cannot have been running. */
  stalled: "approval_inferred",
  /** The same, where no person can have been asked. */
  stalledUnasked: "unknown",
  /** No call is open, and the model has not spoken yet. */
  awaitingReply: "model",
  nothing: "unknown",
} as const satisfies Record<string, Cause>;
type Claim = keyof typeof CLAIMS;

const ORDER = Object.keys(CLAIMS).filter((name): name is Claim => name in CLAIMS);
const RANKS = Object.fromEntries(ORDER.map((claim, rank) => [claim, rank]));

/** In order and with no holes, from the turn's start to its end. */
export function segmentsOf({ turn, isOpaque, steps, calls, overheads, delegated }: TurnFacts): Segment[] {
  const claims = new Claims(turn.startedAtMs, turn.endedAtMs);
  if (isOpaque) return claims.settle();
  for (const { on, startMs, endMs } of overheads) claims.add(on, startMs, endMs);
  for (const { startMs, endMs } of delegated) claims.add("subagents", startMs, endMs);
  for (const { startMs, endMs, isSubagents } of turn.waits)
    if (!isSubagents) claims.add("measuredWait", startMs, endMs);
  for (const run of calls) {
    claims.add(isForSubagent(run) ? "subagents" : "running", run.startMs, run.endMs);
    claims.add(mayHaveAsked(turn, run) ? "stalled" : "stalledUnasked", run.call.atMs, run.startMs);
  }
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1];
    claims.add(
      claimOfGap(step, next, delegated.length > 0),
      index === 0 ? turn.startedAtMs : step.atMs,
      next?.atMs ?? turn.endedAtMs,
    );
  }
  return claims.settle();
}

export function isForSubagent({ call }: CallRun): boolean {
  return call.activity === "delegate" || (call.activity === "wait" && /agent/i.test(call.tool));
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

function claimOfGap(step: ChatEvent, next: ChatEvent | undefined, hasDelegated: boolean): Claim {
  const gapMs = (next?.atMs ?? Infinity) - step.atMs;
  if (next && isModelOutput(next)) return gapMs <= LONGEST_REPLY_MS ? "writing" : "nothing";
  const hasStopped = step.kind === "reply" && !step.more;
  if (hasDelegated && (hasStopped || !next)) return "subagents";
  return gapMs <= (hasStopped ? CLOSING_MS : LONGEST_REPLY_MS) ? "awaitingReply" : "nothing";
}

class Claims {
  /** Each is one number, so that they sort quickly: the time since the start, the claim's rank, and 1 if it begins. */
  private readonly edges: number[] = [];

  constructor(
    private readonly startMs: number,
    private readonly endMs: number,
  ) {
    this.add("nothing", startMs, endMs);
  }

  add(claim: Claim, fromMs: number, toMs: number): void {
    const from = Math.round(Math.max(fromMs, this.startMs) - this.startMs);
    const to = Math.round(Math.min(toMs, this.endMs) - this.startMs);
    const rank = RANKS[claim] ?? 0;
    if (to > from) this.edges.push((from * ORDER.length + rank) * 2 + 1, (to * ORDER.length + rank) * 2);
  }

  settle(): Segment[] {
    const open = ORDER.map(() => 0);
    const won: { startMs: number; endMs: number; claim: Claim }[] = [];
    let soFarMs = this.startMs;
    for (const edge of ascending(this.edges)) {
      const [atMs, rank] = [this.startMs + Math.floor(edge / 2 / ORDER.length), Math.floor(edge / 2) % ORDER.length];
      if (atMs > soFarMs) {
        const [claim, last] = [ORDER[open.findIndex((count) => count > 0)] ?? "nothing", won.at(-1)];
        if (last?.claim === claim) last.endMs = atMs;
        else won.push({ startMs: soFarMs, endMs: atMs, claim });
        soFarMs = atMs;
      }
      open[rank] = (open[rank] ?? 0) + (edge % 2 === 1 ? 1 : -1);
    }
    const segments: Segment[] = [];
    for (const { startMs, endMs, claim } of won) {
      const isBrief =
        (claim === "stalled" || claim === "stalledUnasked") && endMs - startMs <= SHORTEST_INFERRED_WAIT_MS;
      const [cause, last] = [isBrief ? "tools" : CLAIMS[claim], segments.at(-1)] as const;
      if (last?.cause === cause) last.endMs = endMs;
      else segments.push({ startMs, endMs, cause });
    }
    return segments;
  }
}
