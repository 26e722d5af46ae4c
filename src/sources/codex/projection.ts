/**
 * The fields of a rollout's records that are read at all. A field that is not listed here is undefined to the readers.
 */

import { type Projection, RecordFilter, WHOLE_TEXT, wholeFields } from "../../platform/reading/projection.js";
import type { Reading } from "../reading/reading.js";
import { TOOL_INPUT } from "../tools/calls.js";
import { STATUS_CHARS } from "./calls.js";
import { watchesSandbox } from "./sandbox.js";
import { SCRIPT_CHARS } from "./scripts.js";
import { getRolloutState } from "./state.js";

/** The projection for the next record, which depends on what the open calls need. The header is parsed whole. */
export function chooseProjection(file: Reading): Projection | undefined {
  const state = getRolloutState(file);
  const { chat, questionRef, gitIntentsByCall, openScripts } = state;
  if (chat === undefined) return undefined;
  if (watchesSandbox(state)) return IN_SANDBOX;
  // The answer to a question, and the output of a script or of a command that commits, are needed whole.
  const needsWholeOutput = questionRef !== undefined || gitIntentsByCall.size > 0 || openScripts.size > 0;
  return needsWholeOutput ? WITH_WHOLE_OUTPUT : USUAL;
}

const USUAL = buildProjection(STATUS_CHARS);
const WITH_WHOLE_OUTPUT = buildProjection(WHOLE_TEXT);
const IN_SANDBOX = buildProjection(WHOLE_TEXT, wholeFields("aggregated_output"));

/**
 * `output` is how many characters of a call's output are read, or `WHOLE_TEXT`. `moreOfItem` has further fields of a
 * completed item.
 */
function buildProjection(output: number | Projection, moreOfItem: Projection = {}): Projection {
  const limitWindow = wholeFields("used_percent window_minutes resets_at resets_in_seconds");
  return {
    timestamp: true,
    type: new RecordFilter("unless", ["compacted"]),
    metadata: wholeFields("compaction_output"),
    payload: {
      type: new RecordFilter("unless", ["agent_message", "agent_reasoning", "exec_command_end", "patch_apply_end"]),
      ...wholeFields("id turn_id started_at error message thread_name phase name call_id arguments"),
      ...wholeFields("cwd model effort approval_policy approvals_reviewer timezone"),
      ...wholeFields("codex_error_info started_at_ms completed_at_ms"),
      info: { total_token_usage: wholeFields("output_tokens"), last_token_usage: wholeFields("output_tokens") },
      role: new RecordFilter("only", ["assistant", "user"]),
      rate_limits: { limit_id: true, primary: limitWindow, secondary: limitWindow },
      turn_attribution: wholeFields("turn_trigger"),
      goal: wholeFields("status objective"),
      sandbox_policy: wholeFields("type mode"),
      collaboration_mode: wholeFields("mode"),
      content: WHOLE_TEXT,
      item: {
        ...wholeFields("type id exit_code process_id source"),
        ...moreOfItem,
        duration: wholeFields("secs nanos"),
        content: WHOLE_TEXT,
      },
      action: TOOL_INPUT,
      input: SCRIPT_CHARS,
      output,
    },
  };
}
