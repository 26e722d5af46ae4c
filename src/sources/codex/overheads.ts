/** The events that show where a turn's time went, beside the model and the tools. */

import { MAIN_THREAD } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { amount, fields, text } from "../../core/fields.js";
import { hashRef } from "../../core/hash.js";
import type { Rollout } from "./rollout.js";

/** A slower start than this was a permission prompt, not the start of a sandbox. */
const SHORTEST_BLOCK_MS = 1500;

/** A command's item is started before the person is asked, and its `duration` leaves that wait out. */
export function readApproval(event: Fields, rollout: Rollout): void {
  const [{ id, duration }, { mode, autoReview, headless }] = [fields(event.item), rollout.opening];
  const [startMs, endMs, { secs, nanos }] = [
    amount(event.started_at_ms),
    amount(event.completed_at_ms),
    fields(duration),
  ];
  if (!startMs || !endMs || amount(secs) === undefined || mode === "never" || autoReview || headless) return;
  const approvedAtMs = endMs - Math.round(Number(secs) * 1000 + (amount(nanos) ?? 0) / 1e6);
  const isThisTurn = startMs >= (amount(rollout.memory.turnAtMs) ?? 0);
  if (!isThisTurn || approvedAtMs - startMs < SHORTEST_BLOCK_MS) return;
  const ranMs = Math.max(0, rollout.atMs - approvedAtMs);
  rollout.add({ kind: "blocked", forMs: approvedAtMs - startMs, ranMs }, text(id), hashRef(id));
}

export function readCompaction({ started_at_ms, completed_at_ms }: Fields, rollout: Rollout): void {
  const forMs = amount(Number(completed_at_ms) - Number(started_at_ms)) || undefined;
  rollout.add({ kind: "spent", on: "compaction", forMs }, `compacted ${rollout.memory.step}`);
}

const USAGE = { kind: "usage" } as const;

/** The count is written again whenever the limits change, with the same total. */
export function readTokens({ info }: Fields, rollout: Rollout): void {
  const { total_token_usage: total, last_token_usage: last } = fields(info);
  const soFar = amount(fields(total).output_tokens);
  if (soFar === undefined || soFar === rollout.memory.tokens) return;
  rollout.memory.tokens = soFar;
  if (rollout.memory.copying || rollout.thread.name !== MAIN_THREAD) return;
  rollout.add(USAGE, `${soFar}`);
  rollout.thread.countTokens(fields(last).output_tokens);
}

/** From the head of a command's output, unless the call cannot have stood open for much longer than it ran. */
export function ranMsIn(status: string, { atMs, memory }: Rollout): number | undefined {
  const ranMs = amount(Math.round(Number(/Wall time:? ([\d.]+) seconds/.exec(status)?.[1]) * 1000));
  return ranMs !== undefined && atMs - (amount(memory.calledAtMs) ?? 0) - ranMs > SHORTEST_BLOCK_MS ? ranMs : undefined;
}
