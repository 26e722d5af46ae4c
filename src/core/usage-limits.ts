/** An agent's usage limits: which of the figures that were seen for a limit is the current one. */

import { groupBy } from "./collections.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./time/durations.js";

/** One reading of a usage limit. A limit is identified by `source`, `limit` (the source's id for it) and `windowS`. */
export type LimitSample = {
  readonly source: string;
  readonly limit: string;
  readonly windowS: number;
  readonly usedPercent: number;
  readonly resetsAtMs: number;
  readonly seenAtMs: number;
};

/** What a record or a payload states of one limit, with no time of its own. */
export type StatedLimit = Omit<LimitSample, "seenAtMs">;

/** nem warns about a limit once this percentage of it has been used. */
export const NEARLY_USED_PERCENT = 90;

/**
 * Reported reset times that are this close together count as the same reset. In real histories, the times reported for
 * one reset differed by up to 12 minutes.
 */
export const RESET_JITTER_MS = 15 * MINUTE_MS;

/**
 * A figure is recorded when its response ends, so a slow response's figure can follow a newer one. Use does not fall
 * within a period, unless the plan changes, so a lower figure is believed only once the higher one is this much older.
 */
const LATE_FIGURE_MS = 10 * MINUTE_MS;

/** Whether two stated resets of one limit mean the same moment. */
export function isSameReset(aMs: number, bMs: number, windowS: number): boolean {
  return Math.abs(aMs - bMs) <= Math.min(RESET_JITTER_MS, (windowS * SECOND_MS) / 4);
}

/**
 * Whether a sample can be believed. One that was seen after its own reset time is a stale repeat. One whose reset is
 * more than a day beyond the window's length comes from a wrong clock.
 */
export function isPlausibleSample({ windowS, resetsAtMs, seenAtMs }: LimitSample): boolean {
  return resetsAtMs > seenAtMs && resetsAtMs - seenAtMs <= windowS * SECOND_MS + DAY_MS;
}

/** The current figure of each limit that has not reset, sorted by source, length and id. */
export function findCurrentLimits(samples: readonly LimitSample[], nowMs: number): LimitSample[] {
  const oldestFirst = samples
    .filter(({ seenAtMs }) => seenAtMs <= nowMs)
    .sort((a, b) => a.seenAtMs - b.seenAtMs || a.usedPercent - b.usedPercent || a.resetsAtMs - b.resetsAtMs);
  const byLimit = groupBy(oldestFirst, ({ source, limit, windowS }) => `${source}\n${limit}\n${windowS}`);
  return [...byLimit.values()]
    .map((samplesOfLimit) => findCurrentFigure(samplesOfLimit, nowMs))
    .filter((figure) => figure !== undefined)
    .sort((a, b) => a.source.localeCompare(b.source) || a.windowS - b.windowS || a.limit.localeCompare(b.limit));
}

function findCurrentFigure(oldestFirst: readonly LimitSample[], nowMs: number): LimitSample | undefined {
  const newest = oldestFirst.findLast(({ resetsAtMs }) => resetsAtMs > nowMs);
  if (!newest) return undefined;
  const period = oldestFirst.filter(({ resetsAtMs }) => isSameReset(resetsAtMs, newest.resetsAtMs, newest.windowS));
  // Use the first reset time that was reported once usage was above zero. Until then, the reported time moves with the
  // clock.
  const { resetsAtMs } = period.find(({ usedPercent }) => usedPercent > 0) ?? newest;
  const highest = period
    .filter(({ seenAtMs }) => newest.seenAtMs - seenAtMs <= LATE_FIGURE_MS)
    .reduce((best, sample) => (sample.usedPercent >= best.usedPercent ? sample : best));
  return resetsAtMs > nowMs ? { ...highest, resetsAtMs } : undefined;
}

/** The length of a limit's window, in its largest whole unit: `5h`, `7d`. */
export function formatWindowLength(windowS: number): string {
  const lengthMs = windowS * SECOND_MS;
  if (lengthMs % DAY_MS === 0) return `${lengthMs / DAY_MS}d`;
  return lengthMs % HOUR_MS === 0 ? `${lengthMs / HOUR_MS}h` : `${Math.round(lengthMs / MINUTE_MS)}m`;
}
