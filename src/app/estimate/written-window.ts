import { seconds } from "../../core/units.js";
import { Distribution } from "../../forecast/distribution.js";
import { countDownRecord } from "../eta/countdown.js";
import type { ChatProgress } from "../live/chat-progress.js";
import { computeChances, type Estimate, knownEstimate } from "./result.js";

/** The window of a chat's written record, taken at its word as on the board. Undefined if no such window is in force. */
export function estimateFromRecord(
  { written, running }: ChatProgress,
  withinMs: number | undefined,
  nowMs: number,
): Estimate | undefined {
  if (!written || written.isGuess) return undefined;
  const { min_s, max_s, basis, cited } = countDownRecord(written.record, nowMs);
  if (min_s === null || max_s === null) return undefined;
  // The cited quantiles count down together. A declared window has no median, so its middle stands for one.
  const passed_s = seconds(Math.max(0, nowMs - Date.parse(written.record.written_at)));
  const typical_s = cited ? Math.max(min_s, cited.p50_s - passed_s) : (min_s + max_s) / 2;
  const window = { p10Ms: min_s * 1000, p50Ms: typical_s * 1000, p90Ms: max_s * 1000 };
  return {
    ...knownEstimate("running-turn", window, running?.elapsedMs ?? 0, cited?.count ?? 0),
    ...computeChances(Distribution.fromWindow(window), withinMs),
    basis: `the ${basis} window in the chat's ETA record${cited ? "" : ", with its middle taken as typical"}`,
  };
}
