/** Claude Code tells only its status line how much of each usage limit is used. */

import { amount, type Fields, fields, timeInSeconds } from "../../core/fields.js";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../../core/format.js";
import type { StatedLimit } from "../../core/usage-limits.js";

/** The payload gives a window's length only in its name. */
const WINDOWS_MS = { five_hour: 5 * HOUR_MS, seven_day: 7 * DAY_MS };

export type StatusLineLimits = {
  readonly limits: readonly StatedLimit[];
  /** How long the chat has waited for the API so far. It grows with each response, and so with each new figure. */
  readonly apiMs: number;
};

export function readStatusLineLimits(payload: Fields): StatusLineLimits {
  // Before a chat's first reply, as after `/clear`, the figures are left over from the process's last chat.
  const stated = fields(payload.context_window).current_usage === null ? {} : fields(payload.rate_limits);
  const limits = Object.entries(WINDOWS_MS).flatMap(([limit, windowMs]) => {
    const usedPercent = amount(fields(stated[limit]).used_percentage);
    const resetsAtMs = timeInSeconds(fields(stated[limit]).resets_at);
    if (usedPercent === undefined || !resetsAtMs) return [];
    return { source: "claude-code", limit, windowS: windowMs / SECOND_MS, usedPercent, resetsAtMs };
  });
  return { limits, apiMs: amount(fields(payload.cost).total_api_duration_ms) ?? 0 };
}
