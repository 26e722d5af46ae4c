import type { Projection } from "../../platform/reading/projection.js";
import { RecordFilter, wholeFields } from "../../platform/reading/projection.js";
import { TOOL_INPUT } from "../tools/calls.js";
import { STATUS_CHARS } from "./calls.js";
import { SCRIPT_CHARS } from "./scripts.js";

const WINDOW = wholeFields("used_percent window_minutes resets_at resets_in_seconds");

/** Every field that this folder's readers look at below a rollout's header. */
const projecting = (output: true | number): Projection => ({
  timestamp: true,
  type: new RecordFilter("unless", ["compacted"]),
  metadata: wholeFields("compaction_output"),
  payload: {
    type: new RecordFilter("unless", "agent_message agent_reasoning exec_command_end patch_apply_end".split(" ")),
    ...wholeFields("id turn_id started_at error message thread_name phase name call_id arguments"),
    ...wholeFields(
      "cwd model effort approval_policy approvals_reviewer timezone codex_error_info started_at_ms completed_at_ms",
    ),
    info: { total_token_usage: wholeFields("output_tokens"), last_token_usage: wholeFields("output_tokens") },
    role: new RecordFilter("only", ["assistant", "user"]),
    rate_limits: { limit_id: true, primary: WINDOW, secondary: WINDOW },
    turn_attribution: wholeFields("turn_trigger"),
    goal: wholeFields("status objective"),
    collaboration_mode: wholeFields("mode"),
    content: wholeFields("text"),
    item: {
      ...wholeFields("type id exit_code process_id source"),
      duration: wholeFields("secs nanos"),
      content: wholeFields("text"),
    },
    action: TOOL_INPUT,
    input: SCRIPT_CHARS,
    output,
  },
});

export const PROJECTION = projecting(STATUS_CHARS);
/** For the answer to a question, and the output of a script or of a command that commits. */
export const PROJECTION_WITH_OUTPUT = projecting(true);
