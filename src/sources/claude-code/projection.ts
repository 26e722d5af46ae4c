import type { Projection } from "../../platform/projection.js";
import { RecordFilter, whole } from "../../platform/projection.js";
import type { Memory } from "../reading/reading.js";
import { TOOL_INPUT } from "../tools.js";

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
  ...whole("subtype uuid timestamp sessionId requestSessionId cwd gitBranch entrypoint isSidechain agentId"),
  ...whole("isMeta isCompactSummary isApiErrorMessage queueTranscriptOnly promptSource permissionMode parentUuid"),
  ...whole("toolDenialBeforeRun toolDenialKind toolCallEnded toolUseId operation content summary aiTitle customTitle"),
  ...whole("startTime totalDuration totalCostUSD version retryInMs parentToolUseID prNumber"),
  type: hasProgress || new RecordFilter("unless", ["progress", "file-history-snapshot", "api-request-blob"]),
  data: { type: new RecordFilter("only", ["bash_progress"]), elapsedTimeSeconds: true },
  hookInfos: whole("durationMs"),
  compactMetadata: whole("durationMs"),
  planContent: 1,
  error: 20,
  apiError: 20,
  quotaLimits: whole("resetsAt"),
  worktreeSession: whole("originalCwd"),
  forkedFrom: whole("messageUuid"),
  origin: whole("kind"),
  permissionDecision: whole("source"),
  attachment: {
    type: new RecordFilter("only", ATTACHMENTS),
    ...whole("prompt hookEvent durationMs toolUseID isMeta origin total"),
  },
  message: {
    ...whole("id model stop_reason"),
    usage: whole("output_tokens"),
    content: { ...whole("type text id name tool_use_id is_error"), content: result, input: TOOL_INPUT },
  },
  toolUseResult: {
    ...whole(
      "status agentId resumedAgentId taskId backgroundTaskId timeoutMs description task_id task_type gitOperation",
    ),
    message: 1,
    task: whole("task_id status"),
  },
});

/** A result that stands for an interrupt, a denial or a restart says so within this. */
const MARKER_CHARS = 42;

const USUAL = projecting(MARKER_CHARS, false);
const WITH_PROGRESS = projecting(MARKER_CHARS, true);
/** For the answer to a question, and the output of a command that commits. */
const WITH_RESULT = projecting(true, true);

export function projection({ questions, seeking, awaitsProgress }: Memory): Projection {
  return questions || seeking ? WITH_RESULT : awaitsProgress ? WITH_PROGRESS : USUAL;
}
