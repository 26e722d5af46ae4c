/**
 * Reads the payloads that Claude Code passes to its hooks and its status line. Every hook loads this file, so it must
 * import no transcript reader.
 */

import { amount, type Fields, fields, flag, timeInSeconds } from "../../core/fields.js";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../../core/time/durations.js";
import type { StatedLimit } from "../../core/usage-limits.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["AskUserQuestion", "ExitPlanMode"]);

/** The entry points through which a script drives Claude Code: an SDK, an MCP client or a CI action. */
const SCRIPTED_ENTRY_POINT = /^sdk-|^mcp$|action/;

export const hooks: Hooks = {
  source: "claude-code",
  program: /(?:^|\/)claude(?:\.exe)?$|\/claude\/versions\/[^/]+$|\/claude-code\/cli\.js$/,
  claims: isHookPayload,
  read(payload, { variables }) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    if (!call) return null;
    const entryPoint = variables.CLAUDE_CODE_ENTRYPOINT ?? "";
    return {
      ...call,
      signal: { ...call.signal, headless: flag(entryPoint === "sdk-cli") },
      isAttended: !SCRIPTED_ENTRY_POINT.test(entryPoint),
    };
  },
};

/** The length of each usage limit's window, which the payload gives only in the limit's name. */
const WINDOWS_MS = { five_hour: 5 * HOUR_MS, seven_day: 7 * DAY_MS };

type StatusLineLimits = {
  readonly limits: readonly StatedLimit[];
  /**
   * How long the chat has waited for the API so far. This total grows with each response, so a change shows that the
   * limits are fresh.
   */
  readonly apiMs: number;
};

/** How much of each usage limit is used. Claude Code passes these figures only to its status line. */
export function readStatusLineLimits(payload: Fields): StatusLineLimits {
  const apiMs = amount(fields(payload.cost).total_api_duration_ms) ?? 0;
  // Before a chat's first reply, as after `/clear`, the figures are left over from the process's last chat.
  if (fields(payload.context_window).current_usage === null) return { limits: [], apiMs };

  const limits: StatedLimit[] = [];
  for (const [limit, windowMs] of Object.entries(WINDOWS_MS)) {
    const stated = fields(fields(payload.rate_limits)[limit]);
    const usedPercent = amount(stated.used_percentage);
    const resetsAtMs = timeInSeconds(stated.resets_at);
    if (usedPercent === undefined || !resetsAtMs) continue;
    limits.push({ source: "claude-code", limit, windowS: windowMs / SECOND_MS, usedPercent, resetsAtMs });
  }
  return { limits, apiMs };
}
