/** When a usage limit resets. Its error gives only a clock time, in the zone of the machine that ran Codex. */

import { amount, type Fields, fields, name, text, timeInSeconds } from "../../core/fields.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../core/format.js";
import { resetTimeIn } from "../reset-time.js";
import type { Rollout } from "./rollout.js";

const RESETS = "resets ";

/** Every zone is a whole number of these from UTC. */
const ZONE_STEP_MS = 15 * MINUTE_MS;
const WESTMOST_ZONE_MS = 12 * HOUR_MS;
/** The eastmost zone, and a day for a clock time that has no date. */
const LARGEST_SHIFT_MS = (14 + 24) * HOUR_MS;

/** Remembers each window that a `token_count` states. The count just before the error often states none. */
export function readRateLimits(limits: Fields, { memory, atMs }: Rollout): void {
  for (const slot of ["primary", "secondary"]) {
    const { resets_at, resets_in_seconds, used_percent } = fields(limits[slot]);
    const inS = amount(resets_in_seconds);
    const resetsAtMs = inS === undefined ? timeInSeconds(resets_at) : atMs + inS * SECOND_MS;
    if (!resetsAtMs) continue;
    const window = `${name(limits.limit_id) ?? "codex"} ${slot}`;
    memory[RESETS + window] = resetsAtMs;
    memory[`used ${window}`] = amount(used_percent);
  }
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
  const clockMs = resetTimeIn(text(error.message), atMs - WESTMOST_ZONE_MS, "UTC");
  const fitting = windows.find(({ resetsAtMs }) => clockMs !== undefined && fitsClock(resetsAtMs, clockMs));
  return (fitting ?? windows.find(({ isUsedUp }) => isUsedUp))?.resetsAtMs;
}

/** Whether some zone shows this time as that clock time, which was read as UTC. */
function fitsClock(resetsAtMs: number, clockMs: number): boolean {
  const shiftMs = Math.floor(resetsAtMs / MINUTE_MS) * MINUTE_MS - clockMs;
  return Math.abs(shiftMs) <= LARGEST_SHIFT_MS && shiftMs % ZONE_STEP_MS === 0;
}
