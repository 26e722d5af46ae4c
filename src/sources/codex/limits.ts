/** How much of each of Codex's usage limits is used, and when it resets. */

import { UNKNOWN_TIME } from "../../core/events.js";
import { amount, type Fields, fields, name, text, time, timeInSeconds } from "../../core/fields.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import { isSameReset, type StatedLimit } from "../../core/usage-limits.js";
import { parseResetTime } from "../reading/reset-time.js";
import type { Rollout } from "./rollout.js";
import type { KnownLimit, LimitWindow } from "./state.js";

/** A limit has up to two windows, such as five hours and a week. */
const WINDOW_NAMES = ["primary", "secondary"] as const;
const LONGEST_WINDOW_MINUTES = 366 * 24 * 60;

/**
 * Reads the `rate_limits` of a `token_count`, and adds a sample of each window. The windows are also remembered for
 * `findResetTime`, since the `token_count` just before an error often has no limits.
 */
export function readRateLimits(rateLimits: Fields, rollout: Rollout): void {
  const { state, atMs } = rollout;
  const limit = name(rateLimits.limit_id) ?? "codex";
  const figures = `${joinFigures(fields(rateLimits.primary))},${joinFigures(fields(rateLimits.secondary))}`;
  let known = state.limits.get(limit);
  // Codex writes its last figures again after each response, for hours in a long turn, and when a chat is resumed.
  if (figures === known?.figures) return;

  for (const windowName of WINDOW_NAMES) {
    const stated = fields(rateLimits[windowName]);
    const resetsAtMs = readResetMs(stated, atMs);
    if (resetsAtMs === UNKNOWN_TIME) continue;
    const usedPercent = amount(stated.used_percent);
    known ??= { figures, periodResetsMs: {} };
    known.figures = figures;
    known[windowName] = { resetsAtMs, usedPercent };
    state.limits.set(limit, known);

    const windowS = readWindowS(stated);
    if (usedPercent === undefined || windowS === undefined || rollout.isCopy) continue;
    addSample({ source: "codex", limit, windowS, usedPercent, resetsAtMs }, known, rollout);
  }
}

function joinFigures(stated: Fields): string {
  return `${amount(stated.used_percent)} ${amount(stated.resets_at)} ${amount(stated.resets_in_seconds)}`;
}

/** Codex states a reset either as a number of seconds after the record's time, or as an absolute time. */
function readResetMs(stated: Fields, atMs: number): number {
  const waitS = amount(stated.resets_in_seconds);
  return waitS === undefined ? timeInSeconds(stated.resets_at) : time(atMs + waitS * SECOND_MS);
}

/** Older clients state a window a minute short: 299 minutes for five hours. */
function readWindowS(stated: Fields): number | undefined {
  const minutes = Math.round(amount(stated.window_minutes) ?? 0);
  if (minutes === 0 || minutes > LONGEST_WINDOW_MINUTES) return undefined;
  return (minutes % 60 === 59 ? minutes + 1 : minutes) * 60;
}

/**
 * Adds a sample of one window. The stated reset time jitters, so all samples of one period are given the same reset
 * time. Otherwise each response would add a row to the store.
 */
function addSample(stated: StatedLimit, { periodResetsMs }: KnownLimit, { thread, atMs }: Rollout): void {
  const { windowS, usedPercent } = stated;
  const periodResetMs = periodResetsMs[windowS] ?? 0;
  const resetsAtMs = isSameReset(periodResetMs, stated.resetsAtMs, windowS) ? periodResetMs : stated.resetsAtMs;
  // Until something is used, the period has not begun, and its reset moves with the clock.
  if (usedPercent > 0) periodResetsMs[windowS] = resetsAtMs;
  thread.limits.push({ ...stated, resetsAtMs, seenAtMs: atMs });
}

/** Every time zone is a whole number of quarter hours from UTC. */
const ZONE_STEP_MS = 15 * MINUTE_MS;
const WESTMOST_ZONE_MS = 12 * HOUR_MS;
/**
 * The furthest that a reset can be from its clock time read as UTC: 14 hours for the eastmost time zone, plus a day for
 * a clock time that has no date.
 */
const LARGEST_SHIFT_MS = (14 + 24) * HOUR_MS;

/**
 * The reset time of the limit that an error reports. The message gives only a clock time, in the time zone of the
 * machine that ran Codex, which may be unknown. So this takes the reset of a remembered window that fits the clock
 * time, or else of one that is used up.
 */
export function findResetTime(error: Fields, { state, atMs }: Rollout): number | undefined {
  const windows = [...state.limits.values()]
    .flatMap(({ primary, secondary }) => [primary, secondary])
    .filter((window) => window !== undefined)
    .filter(({ resetsAtMs }) => resetsAtMs > atMs);
  // Used-up windows come first, and then the later resets.
  windows.sort((a, b) => Number(isUsedUp(b)) - Number(isUsedUp(a)) || b.resetsAtMs - a.resetsAtMs);
  // The search starts from the earliest local time that any zone could have had at the error.
  const clockMs = parseResetTime(text(error.message), atMs - WESTMOST_ZONE_MS, "UTC");
  const fitting = windows.find(({ resetsAtMs }) => clockMs !== undefined && fitsClock(resetsAtMs, clockMs));
  return (fitting ?? windows.find(isUsedUp))?.resetsAtMs;
}

function isUsedUp({ usedPercent = 0 }: LimitWindow): boolean {
  return usedPercent >= 100;
}

/**
 * Whether `resetsAtMs` could be the message's clock time in some time zone. `clockMs` is that clock time read as UTC.
 */
function fitsClock(resetsAtMs: number, clockMs: number): boolean {
  const shiftMs = Math.floor(resetsAtMs / MINUTE_MS) * MINUTE_MS - clockMs;
  return Math.abs(shiftMs) <= LARGEST_SHIFT_MS && shiftMs % ZONE_STEP_MS === 0;
}
