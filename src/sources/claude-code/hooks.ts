import { amount, type Fields, fields, flag, timeInSeconds } from "../../core/fields.js";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../../core/time/durations.js";
import type { StatedLimit } from "../../core/usage-limits.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode"]);

export const hooks: Hooks = {
  source: "claude-code",
  program: /(?:^|\/)claude(?:\.exe)?$|\/claude\/versions\/[^/]+$|\/claude-code\/cli\.js$/,
  claims: isHookPayload,
  read(payload, { variables }) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    const entry = variables.CLAUDE_CODE_ENTRYPOINT ?? "";
    return (
      call && {
        ...call,
        signal: { ...call.signal, headless: flag(entry === "sdk-cli") },
        isAttended: !/^sdk-|^mcp$|action/.test(entry),
      }
    );
  },
};

/** Claude Code tells only its status line how much of each usage limit is used. */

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
