import { Sieve, type Wanted, whole } from "../source.js";
import { TOOL_INPUT } from "../tools.js";
import { SCRIPT_CHARS, STATUS_CHARS } from "./items.js";

/** Every field that this folder's readers look at below a rollout's header. */
const wanting = (output: true | number): Wanted => ({
  timestamp: true,
  type: new Sieve("unless", ["compacted"]),
  payload: {
    type: new Sieve("unless", "token_count agent_message agent_reasoning exec_command_end patch_apply_end".split(" ")),
    ...whole("id turn_id started_at error message thread_name phase name call_id arguments"),
    ...whole("model effort approval_policy"),
    role: new Sieve("only", ["assistant"]),
    collaboration_mode: whole("mode"),
    content: whole("text"),
    item: { ...whole("type id exit_code process_id"), content: whole("text") },
    action: TOOL_INPUT,
    input: SCRIPT_CHARS,
    output,
  },
});

export const WANTED = wanting(STATUS_CHARS);
/** The answer to a question is an output that is read whole. */
export const WANTED_WITH_ANSWER = wanting(true);
