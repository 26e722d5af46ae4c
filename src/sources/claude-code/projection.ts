/**
 * The fields of a transcript's records that are read at all. A field that is not listed here is undefined to the
 * readers.
 */

import { type Projection, RecordFilter, WHOLE_TEXT, wholeFields } from "../../platform/reading/projection.js";
import type { Reading } from "../reading/reading.js";
import { TOOL_INPUT } from "../tools/calls.js";
import { getTranscriptState } from "./state.js";

/** The types of attachment that give an event. */
export const ATTACHMENT_TYPES = [
  "queued_command",
  "hook_success",
  "hook_non_blocking_error",
  "hook_cancelled",
  "max_turns_reached",
  "budget_usd",
];

/**
 * A result that reports an interrupt, a denial or a restart can be recognised from this many characters at its start.
 */
const RESULT_HEAD_CHARS = 42;

/** The projection for the next record, which depends on what the open calls need. */
export function chooseProjection(file: Reading): Projection {
  const { openQuestions, gitIntents, awaitsProgress } = getTranscriptState(file);
  // The answer to a question and the output of a command that commits are needed whole.
  if (openQuestions.size > 0 || gitIntents.size > 0) return WITH_WHOLE_RESULTS;
  return awaitsProgress ? WITH_PROGRESS : USUAL;
}

const USUAL = buildProjection({ resultText: RESULT_HEAD_CHARS, readsProgress: false });
const WITH_PROGRESS = buildProjection({ resultText: RESULT_HEAD_CHARS, readsProgress: true });
const WITH_WHOLE_RESULTS = buildProjection({ resultText: WHOLE_TEXT, readsProgress: true });

/** `resultText` is how many characters of a result's text are read, or `WHOLE_TEXT`. */
type Needs = { readonly resultText: number | Projection; readonly readsProgress: boolean };

function buildProjection({ resultText, readsProgress }: Needs): Projection {
  return {
    ...wholeFields("subtype uuid timestamp sessionId requestSessionId cwd gitBranch entrypoint isSidechain agentId"),
    ...wholeFields("isMeta isCompactSummary isApiErrorMessage queueTranscriptOnly promptSource permissionMode"),
    ...wholeFields("parentUuid toolDenialBeforeRun toolDenialKind toolCallEnded toolUseId operation content summary"),
    ...wholeFields("aiTitle customTitle startTime totalDuration totalCostUSD version retryInMs parentToolUseID"),
    prNumber: true,
    type: readsProgress ? true : new RecordFilter("unless", ["progress", "file-history-snapshot", "api-request-blob"]),
    data: { type: new RecordFilter("only", ["bash_progress"]), elapsedTimeSeconds: true },
    hookInfos: wholeFields("durationMs"),
    compactMetadata: wholeFields("durationMs"),
    planContent: 1,
    error: 40,
    apiError: 20,
    quotaLimits: wholeFields("resetsAt"),
    worktreeSession: wholeFields("originalCwd"),
    forkedFrom: wholeFields("messageUuid"),
    origin: wholeFields("kind"),
    permissionDecision: wholeFields("source"),
    attachment: {
      type: new RecordFilter("only", ATTACHMENT_TYPES),
      ...wholeFields("prompt hookEvent durationMs toolUseID isMeta origin total"),
    },
    message: {
      ...wholeFields("id model stop_reason"),
      usage: wholeFields("output_tokens"),
      content: { ...wholeFields("type text id name tool_use_id is_error"), content: resultText, input: TOOL_INPUT },
    },
    toolUseResult: {
      ...wholeFields("status agentId resumedAgentId taskId backgroundTaskId timeoutMs description"),
      ...wholeFields("task_id task_type gitOperation"),
      message: 1,
      task: wholeFields("task_id status"),
    },
  };
}
