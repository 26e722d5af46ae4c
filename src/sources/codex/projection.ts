import type { Projection } from "../../platform/projection.js";
import { RecordFilter, whole } from "../../platform/projection.js";
import { TOOL_INPUT } from "../tools.js";
import { STATUS_CHARS } from "./calls.js";
import { SCRIPT_CHARS } from "./scripts.js";

const WINDOW = whole("used_percent window_minutes resets_at resets_in_seconds");

/** Every field that this folder's readers look at below a rollout's header. */
const projecting = (output: true | number): Projection => ({
  timestamp: true,
  type: new RecordFilter("unless", ["compacted"]),
  metadata: whole("compaction_output"),
  payload: {
    type: new RecordFilter("unless", "agent_message agent_reasoning exec_command_end patch_apply_end".split(" ")),
    ...whole("id turn_id started_at error message thread_name phase name call_id arguments"),
    ...whole(
      "cwd model effort approval_policy approvals_reviewer timezone codex_error_info started_at_ms completed_at_ms",
    ),
    info: { total_token_usage: whole("output_tokens"), last_token_usage: whole("output_tokens") },
    role: new RecordFilter("only", ["assistant", "user"]),
    rate_limits: { limit_id: true, primary: WINDOW, secondary: WINDOW },
    turn_attribution: whole("turn_trigger"),
    goal: whole("status objective"),
    collaboration_mode: whole("mode"),
    content: whole("text"),
    item: { ...whole("type id exit_code process_id source"), duration: whole("secs nanos"), content: whole("text") },
    action: TOOL_INPUT,
    input: SCRIPT_CHARS,
    output,
  },
});

export const PROJECTION = projecting(STATUS_CHARS);
/** For the answer to a question, and the output of a script or of a command that commits. */
export const PROJECTION_WITH_OUTPUT = projecting(true);
