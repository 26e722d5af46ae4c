/** Why a request or a call came to nothing, in a transcript or a log. */

import type { EventData, Obstacle } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { fields, list, text, time } from "../../core/fields.js";
import { parseResetTime } from "../reading/reset-time.js";

type ErrorEvent = Extract<EventData, { kind: "error" }>;

/** Newer clients give a code, and older ones only words. */
const OBSTACLES: readonly (readonly [Obstacle, RegExp])[] = [
  ["budget", /prompt_too_long|max_output_tokens|error_max_(?:turns|budget)|^Prompt is too long|output token maximum/m],
  ["hung", /request_timeout|^(?:API Error: )?Request timed out/m],
];

/** Of a reply that stands for an API error, or of a run's result. */
export function errorOf(record: Fields, said: string, atMs: number): ErrorEvent {
  // The oldest clients give no kind of error, and put the reset after a bar.
  const [old, resetsAtS] = /usage limit reached\|(\d{10})$/.exec(said) ?? [];
  const isLimit = record.error === "rate_limit" || record.api_error_status === 429;
  if (!isLimit && !old && !/^(?:You've hit your|[\w -]{1,20} limit reached)/.test(said)) {
    const told = [record.error, record.apiError, record.api_error, record.subtype, said].map(text).join("\n");
    return { kind: "error", why: OBSTACLES.find(([, pattern]) => pattern.test(told))?.[0] };
  }
  const { resetsAt } = fields(record.quotaLimits ?? fields(record.api_error_params).rate_limit_info);
  const stated = time(1000 * Number(resetsAt ?? resetsAtS));
  return { kind: "error", limit: true, resetsAtMs: stated || (atMs > 0 ? parseResetTime(said, atMs) : undefined) };
}

/** The start of what clients say that have no field for it. */
const DENIAL = /^(?:Claude requested permissions|This command requires approv|Permission to use )/;

/** Of a result that failed. */
export function isDenial(record: Fields, result: Fields): boolean {
  const logged = list(record.tool_result_meta).some((meta) => fields(meta).non_execution_kind);
  return (
    /^(?:user-rejected|permission|auto)/.test(text(record.toolDenialKind)) ||
    logged ||
    DENIAL.test(text(result.content))
  );
}
