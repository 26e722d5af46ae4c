/** The records that measure a turn: waits for approval, compaction, how long a command ran, and output tokens. */

import { amount, type Fields, fields, text } from "../../core/fields.js";
import { hashRef } from "../../core/hash.js";
import type { Rollout } from "./rollout.js";

/**
 * A command that took at least this long to start waited at a permission prompt. A shorter delay is the sandbox
 * starting.
 */
const SHORTEST_APPROVAL_MS = 1500;

/**
 * Finds a wait for approval in a completed command. The item's start time is from before the person was asked, while
 * its `duration` leaves the wait out, so the difference is the wait.
 */
export function readApproval(event: Fields, rollout: Rollout): void {
  const { state } = rollout;
  const isNobodyAsked = state.mode === "never" || state.hasAutoReview || state.isHeadless;
  if (isNobodyAsked) return;
  const item = fields(event.item);
  const duration = fields(item.duration);
  const durationS = amount(duration.secs);
  const startMs = amount(event.started_at_ms);
  const endMs = amount(event.completed_at_ms);
  if (!startMs || !endMs || durationS === undefined || startMs < state.turnStartedAtMs) return;

  const approvedAtMs = endMs - Math.round(durationS * 1000 + (amount(duration.nanos) ?? 0) / 1e6);
  const forMs = approvedAtMs - startMs;
  if (forMs < SHORTEST_APPROVAL_MS) return;
  const ranMs = Math.max(0, rollout.atMs - approvedAtMs);
  rollout.add({ kind: "blocked", forMs, ranMs }, text(item.id), hashRef(item.id));
}

/**
 * How long a command ran, from the start of its output. Undefined unless the call was open for much longer than that,
 * since otherwise the timestamps of the call and its result already give the figure.
 */
export function readRanMs(status: string, { atMs, state }: Rollout): number | undefined {
  const wallTimeS = /Wall time:? ([\d.]+) seconds/.exec(status)?.[1];
  const ranMs = amount(Math.round(Number(wallTimeS) * 1000));
  if (ranMs === undefined) return undefined;
  const openMs = atMs - state.calledAtMs;
  return openMs - ranMs > SHORTEST_APPROVAL_MS ? ranMs : undefined;
}

export function readCompaction(event: Fields, rollout: Rollout): void {
  const forMs = amount(Number(event.completed_at_ms) - Number(event.started_at_ms)) || undefined;
  rollout.add({ kind: "spent", on: "compaction", forMs }, `compacted ${rollout.state.step}`);
}

const USAGE = { kind: "usage" } as const;

/** Reads a `token_count`. Codex writes one again whenever the limits change, so only a new total counts. */
export function readTokens(event: Fields, rollout: Rollout): void {
  const { state } = rollout;
  const info = fields(event.info);
  const totalTokens = amount(fields(info.total_token_usage).output_tokens);
  if (totalTokens === undefined || totalTokens === state.totalTokens) return;
  state.totalTokens = totalTokens;
  if (state.isSkippingCopy || !rollout.isMainThread) return;
  rollout.add(USAGE, `${totalTokens}`);
  rollout.thread.countTokens(fields(info.last_token_usage).output_tokens);
}
