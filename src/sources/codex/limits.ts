/** How much of each usage limit is used, and when it resets. An error gives only a clock time, in the zone of the machine that ran Codex. */

import { amount, type Fields, fields, name, text, time, timeInSeconds } from "../../core/fields.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import { isSameReset, type StatedLimit } from "../../core/usage-limits.js";
import { parseResetTime } from "../reading/reset-time.js";
import type { Rollout } from "./rollout.js";

const SLOTS = ["primary", "secondary"];
const RESETS = "resets ";
const LONGEST_WINDOW_MINUTES = 366 * 24 * 60;

/** Every zone is a whole number of these from UTC. */
const ZONE_STEP_MS = 15 * MINUTE_MS;
const WESTMOST_ZONE_MS = 12 * HOUR_MS;
/** The eastmost zone, and a day for a clock time that has no date. */
const LARGEST_SHIFT_MS = (14 + 24) * HOUR_MS;

/** Remembers each window that a `token_count` states, and samples it. The count just before an error often states none. */
export function readRateLimits(limits: Fields, rollout: Rollout): void {
  const { memory, atMs } = rollout;
  const limit = name(limits.limit_id) ?? "codex";
  const windows = SLOTS.map((slot) => ({ slot, stated: fields(limits[slot]) }));
  const figures = windows
    .map(
      ({ stated }) => `${amount(stated.used_percent)} ${amount(stated.resets_at)} ${amount(stated.resets_in_seconds)}`,
    )
    .join();
  // Codex writes its last figures again after each response, for hours in a long turn, and when a chat is resumed.
  if (figures === memory[`figures ${limit}`]) return;

  for (const { slot, stated } of windows) {
    const inS = amount(stated.resets_in_seconds);
    const resetsAtMs = inS === undefined ? timeInSeconds(stated.resets_at) : time(atMs + inS * SECOND_MS);
    if (!resetsAtMs) continue;
    const usedPercent = amount(stated.used_percent);
    memory[`figures ${limit}`] = figures;
    memory[`${RESETS}${limit} ${slot}`] = resetsAtMs;
    memory[`used ${limit} ${slot}`] = usedPercent;
    const windowS = readWindowS(stated);
    if (usedPercent !== undefined && windowS !== undefined && !rollout.isCopy)
      addSample({ source: "codex", limit, windowS, usedPercent, resetsAtMs }, rollout);
  }
}

/** Older clients state a window a minute short: 299 minutes for five hours. */
function readWindowS(stated: Fields): number | undefined {
  const minutes = Math.round(amount(stated.window_minutes) ?? 0);
  if (minutes === 0 || minutes > LONGEST_WINDOW_MINUTES) return undefined;
  return (minutes % 60 === 59 ? minutes + 1 : minutes) * 60;
}

/** The samples of one period share a reset, so that its jitter does not make a stored row of each response. */
function addSample(stated: StatedLimit, { memory, thread, atMs }: Rollout): void {
  const { limit, windowS, usedPercent } = stated;
  const key = `period ${limit} ${windowS}`;
  const knownMs = amount(memory[key]) ?? 0;
  const resetsAtMs = isSameReset(knownMs, stated.resetsAtMs, windowS) ? knownMs : stated.resetsAtMs;
  // Until something is used, the reset moves with the clock.
  if (usedPercent > 0) memory[key] = resetsAtMs;
  thread.limits.push({ ...stated, resetsAtMs, seenAtMs: atMs });
}

/** The reset of the window that the message means: the one that its clock time fits, or else one that is used up. */
export function findResetTime(error: Fields, { memory, atMs }: Rollout): number | undefined {
  const windows = Object.keys(memory)
    .filter((key) => key.startsWith(RESETS))
    .map((key) => ({
      resetsAtMs: amount(memory[key]) ?? 0,
      isUsedUp: (amount(memory[`used ${key.slice(RESETS.length)}`]) ?? 0) >= 100,
    }))
    .filter(({ resetsAtMs }) => resetsAtMs > atMs)
    .sort((a, b) => Number(b.isUsedUp) - Number(a.isUsedUp) || b.resetsAtMs - a.resetsAtMs);
  const clockMs = parseResetTime(text(error.message), atMs - WESTMOST_ZONE_MS, "UTC");
  const fitting = windows.find(({ resetsAtMs }) => clockMs !== undefined && fitsClock(resetsAtMs, clockMs));
  return (fitting ?? windows.find(({ isUsedUp }) => isUsedUp))?.resetsAtMs;
}

/** Whether some zone shows this time as that clock time, which was read as UTC. */
function fitsClock(resetsAtMs: number, clockMs: number): boolean {
  const shiftMs = Math.floor(resetsAtMs / MINUTE_MS) * MINUTE_MS - clockMs;
  return Math.abs(shiftMs) <= LARGEST_SHIFT_MS && shiftMs % ZONE_STEP_MS === 0;
}
