/** Classifies failed requests and denied calls, in a Codex rollout or log. */

import type { EventData, Obstacle } from "../../core/events.js";
import { type Fields, fields, text } from "../../core/fields.js";
import { parseResetTime } from "../reading/reset-time.js";

/** Matches the output of a call that was refused, either by the person or by `codex exec`, which has nobody to ask. */
export const DENIAL = /^\w+ failed.*Rejected\(|^(?:exec command|patch) rejected|^approval policy is Never; reject/;
/** The output that the model gets when it asks a question and nobody is there to answer. */
export const QUESTION_UNAVAILABLE = "request_user_input is unavailable";

type ErrorEvent = Extract<EventData, { kind: "error" }>;

/**
 * The event for an error. A rollout gives a code for some errors, while a log gives only the message. `zone` is the
 * time zone of the machine that ran Codex.
 */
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
