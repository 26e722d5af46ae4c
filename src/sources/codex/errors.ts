/** Why a request or a call of Codex came to nothing, in a rollout or a log. */

import type { EventData, Obstacle } from "../../core/events.js";
import { type Fields, fields, text } from "../../core/fields.js";
import { parseResetTime } from "../reading/reset-time.js";

/** The output of a call that was refused: by the person, or by `codex exec`, which can ask nobody. */
export const DENIAL = /^\w+ failed.*Rejected\(|^(?:exec command|patch) rejected|^approval policy is Never; reject/;
/** What the model is told when it asks a question that nobody is there to answer. */
export const QUESTION_UNAVAILABLE = "request_user_input is unavailable";

type ErrorEvent = Extract<EventData, { kind: "error" }>;

/** A rollout gives a code for some errors, and a log only the message. `zone` is that of the machine that ran Codex. */
export function createErrorEvent(error: Fields, atMs: number, zone?: string): ErrorEvent {
  const code = error.codex_error_info;
  const message = text(error.message);
  if (!isLimitError(code, message)) return { kind: "error", why: findObstacle(code, message) };
  return { kind: "error", limit: true, resetsAtMs: atMs > 0 ? parseResetTime(message, atMs, zone) : undefined };
}

function isLimitError(code: unknown, message: string): boolean {
  const hasStatus429 = Object.values(fields(code)).some((cause) => fields(cause).http_status_code === 429);
  return (
    code === "usage_limit_exceeded" || hasStatus429 || /^You.ve hit your usage limit|last status: 429/.test(message)
  );
}

function findObstacle(code: unknown, message: string): Obstacle | undefined {
  if (code === "context_window_exceeded" || /ran out of room|reason: max_output_tokens/.test(message)) return "budget";
  return message.includes("idle timeout") ? "hung" : undefined;
}
