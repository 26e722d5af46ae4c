import { MINUTE_MS } from "../../core/format.js";
import { computeQuantiles } from "../../core/quantiles.js";
import { seconds } from "../../core/units.js";
import { SOURCES } from "../../sources/index.js";

/** How long the user's background subagents take, against the time that a headless run waits for them. */
export type WaitCeilingFigures = {
  readonly subagents: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly default_ms: number;
  readonly over_default: number;
  /** The least whole number of minutes that would have covered them all. */
  readonly covering_ms: number | null;
};

export function compareWithWaitCeiling(
  chats: readonly { readonly source: string; readonly subagents_ms: string | null }[],
): WaitCeilingFigures {
  const limited = SOURCES.find(({ waitCeiling }) => waitCeiling);
  const default_ms = limited?.waitCeiling?.defaultMs ?? 0;
  const lengthsMs = chats
    .filter(({ source }) => source === limited?.name)
    .flatMap(({ subagents_ms }): number[] => JSON.parse(subagents_ms ?? "[]"));
  const quantiles = computeQuantiles(lengthsMs);
  const longestMs = lengthsMs.reduce((a, b) => Math.max(a, b), 0);
  return {
    subagents: lengthsMs.length,
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
    default_ms,
    over_default: lengthsMs.filter((ms) => ms > default_ms).length,
    covering_ms: quantiles && Math.ceil(longestMs / MINUTE_MS) * MINUTE_MS,
  };
}
