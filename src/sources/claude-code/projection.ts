import type { Projection } from "../../platform/reading/projection.js";
import { RecordFilter, wholeFields } from "../../platform/reading/projection.js";
import type { Reading } from "../reading/reading.js";
import { TOOL_INPUT } from "../tools/calls.js";

export const ATTACHMENTS = [
  "queued_command",
  "hook_success",
  "hook_non_blocking_error",
  "hook_cancelled",
  "max_turns_reached",
  "budget_usd",
];

/** Every field that this folder's readers look at in a transcript. */
const projecting = (result: true | number, hasProgress: boolean): Projection => ({
  ...wholeFields("subtype uuid timestamp sessionId requestSessionId cwd gitBranch entrypoint isSidechain agentId"),
  ...wholeFields(
    "isMeta isCompactSummary isApiErrorMessage queueTranscriptOnly promptSource permissionMode parentUuid",
  ),
  ...wholeFields(
    "toolDenialBeforeRun toolDenialKind toolCallEnded toolUseId operation content summary aiTitle customTitle",
  ),
  ...wholeFields("startTime totalDuration totalCostUSD version retryInMs parentToolUseID prNumber"),
  type: hasProgress || new RecordFilter("unless", ["progress", "file-history-snapshot", "api-request-blob"]),
  data: { type: new RecordFilter("only", ["bash_progress"]), elapsedTimeSeconds: true },
  hookInfos: wholeFields("durationMs"),
  compactMetadata: wholeFields("durationMs"),
  planContent: 1,
  error: 20,
  apiError: 20,
  quotaLimits: wholeFields("resetsAt"),
  worktreeSession: wholeFields("originalCwd"),
  forkedFrom: wholeFields("messageUuid"),
  origin: wholeFields("kind"),
  permissionDecision: wholeFields("source"),
  attachment: {
    type: new RecordFilter("only", ATTACHMENTS),
    ...wholeFields("prompt hookEvent durationMs toolUseID isMeta origin total"),
  },
  message: {
    ...wholeFields("id model stop_reason"),
    usage: wholeFields("output_tokens"),
    content: { ...wholeFields("type text id name tool_use_id is_error"), content: result, input: TOOL_INPUT },
  },
  toolUseResult: {
    ...wholeFields(
      "status agentId resumedAgentId taskId backgroundTaskId timeoutMs description task_id task_type gitOperation",
    ),
    message: 1,
    task: wholeFields("task_id status"),
  },
});

/** A result that stands for an interrupt, a denial or a restart says so within this. */
const MARKER_CHARS = 42;

const USUAL = projecting(MARKER_CHARS, false);
const WITH_PROGRESS = projecting(MARKER_CHARS, true);
/** For the answer to a question, and the output of a command that commits. */
const WITH_RESULT = projecting(true, true);

export function projection({ memory: { questions, seeking, awaitsProgress } }: Reading): Projection {
  return questions || seeking ? WITH_RESULT : awaitsProgress ? WITH_PROGRESS : USUAL;
}
