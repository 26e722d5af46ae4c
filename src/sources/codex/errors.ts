import type { EventData } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { fields, text } from "../../core/fields.js";
import { parseResetTime } from "../reading/reset-time.js";

/** A rollout gives a code for some errors. A log has only the message. */
export function errorOf({ codex_error_info: info, message }: Fields, atMs: number, zone?: string): EventData {
  const said = text(message);
  const isLimit =
    info === "usage_limit_exceeded" ||
    Object.values(fields(info)).some((cause) => fields(cause).http_status_code === 429) ||
    /^You.ve hit your usage limit|last status: 429/.test(said);
  if (isLimit)
    return { kind: "error", limit: true, resetsAtMs: atMs > 0 ? parseResetTime(said, atMs, zone) : undefined };
  const isBudget = info === "context_window_exceeded" || /ran out of room|reason: max_output_tokens/.test(said);
  return { kind: "error", why: isBudget ? "budget" : /idle timeout/.test(said) ? "hung" : undefined };
}

/** The output of a call that exec, which can ask nobody, or a person has refused. */
export const DENIAL = /^\w+ failed.*Rejected\(|^(?:exec command|patch) rejected|^approval policy is Never; reject/;
export const UNAVAILABLE = "request_user_input is unavailable";
