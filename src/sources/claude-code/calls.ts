/**
 * Claude Code's tool calls and their results, with what comes of them: waits for approval, background tasks and
 * commits.
 */

import { isTrunk } from "../../core/commits.js";
import {
  type CommitOrPullRequest,
  type EventData,
  MAIN_THREAD,
  type TaskStatus,
  type TaskType,
  UNKNOWN_TIME,
} from "../../core/events.js";
import { amount, contentText, type Fields, fields, flag, name, text, time } from "../../core/fields.js";
import { hashBucket, hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import type { Thread } from "../reading/reading.js";
import { createCallEvent, createResultEvent } from "../tools/calls.js";
import {
  detectGitIntent,
  findCommitsAndPrs,
  type GitIntent,
  rememberGitIntent,
  takeGitIntent,
} from "../tools/git-output.js";
import { isDenial } from "./errors.js";
import { QUESTION_TOOLS } from "./hooks.js";
import { INTERRUPT, SESSION_ENDED } from "./speaker.js";
import { type MessageState, readOpening, type TranscriptState } from "./state.js";

/** How long a command may run, unless its call says otherwise. */
const DEFAULT_COMMAND_TIMEOUT_MS = 120_000;
const SHELL_TOOLS = new Set(["Bash", "PowerShell"]);

/**
 * Returns the event for one `tool_use` block. What is needed to read the call's result is saved in `state` under `ref`.
 */
export function readCall(
  block: Fields,
  ref: number,
  model: string | undefined,
  thread: Thread,
  state: MessageState,
): EventData {
  const tool = name(block.name) ?? "unknown";
  const input = fields(block.input);
  rememberGitIntent(state.gitIntents, ref, detectGitIntent(input));
  if (QUESTION_TOOLS.has(tool)) {
    state.openQuestions.set(ref, tool);
    return { kind: "question", tool, model };
  }
  if (tool === "Bash" && thread.name === MAIN_THREAD) {
    state.openCommands++;
    state.awaitsProgress = true;
  }
  return createCallEvent(tool, input, model, SHELL_TOOLS.has(tool) ? DEFAULT_COMMAND_TIMEOUT_MS : undefined);
}

/**
 * A call that took at least this long to start may have waited at a permission prompt. A shorter delay is only the
 * client's own checks.
 */
const SHORTEST_APPROVAL_MS = 500;

/** Newer clients write a `call-started` record when a call really starts, after any wait for approval. */
export function readCallStart(record: Fields, thread: Thread, state: TranscriptState): void {
  const atMs = time(record.timestamp);
  const readyAtMs = Math.max(state.lastStepAtMs ?? atMs, state.lastCallStartedAtMs);
  const delayMs = atMs - readyAtMs;
  state.lastCallStartedAtMs = atMs;
  if (delayMs < SHORTEST_APPROVAL_MS) return;
  const ref = hashRef(record.toolUseId);
  state.startDelaysMs.set(ref, delayMs);
  thread.add(hashKey(`${ref} approved ${atMs}`), atMs, { kind: "approval" }, ref);
}

/**
 * A command's first progress record shows when the command really started. Later progress records are skipped, since
 * reading them would make an import 7% slower.
 */
export function readProgress(record: Fields, state: MessageState): void {
  const elapsedS = amount(fields(record.data).elapsedTimeSeconds);
  const atMs = time(record.timestamp);
  if (!state.awaitsProgress || elapsedS === undefined || atMs === UNKNOWN_TIME) return;
  state.runningCommand = { ref: hashRef(record.parentToolUseID), startedAtMs: atMs - elapsedS * 1000 };
  state.awaitsProgress = false;
}

/** A `user` record that holds results, with its id and its time. */
type ResultRecord = { readonly record: Fields; readonly id: string; readonly atMs: number };

/** Reads the `tool_result` blocks of one record. */
export function readResults(found: ResultRecord, blocks: readonly Fields[], thread: Thread, state: MessageState): void {
  const { record, id, atMs } = found;
  // A call that the person refused never started, so all the time since the last step was a wait for them.
  if (record.toolDenialBeforeRun && record.toolDenialKind === "user-rejected") {
    const forMs = atMs - (state.lastStepAtMs ?? atMs);
    if (forMs > 0) thread.add(hashKey(`${id} refused`), atMs, { kind: "blocked", forMs });
  }
  state.lastStepAtMs = atMs;
  state.hasResultSinceReply = true;
  for (const [index, block] of blocks.entries()) {
    const ref = hashRef(block.tool_use_id);
    readResult(found, block, hashKey(id, index), ref, thread, state);
    readCommitsAndPrs(found, block, takeGitIntent(state.gitIntents, ref), thread);
  }
  readTaskChange(found, thread);
}

function readResult(
  { record, atMs }: ResultRecord,
  block: Fields,
  key: number,
  ref: number,
  thread: Thread,
  state: MessageState,
): void {
  const failed = flag(block.is_error);
  const questionTool = state.openQuestions.get(ref);
  state.openQuestions.delete(ref);

  const closesDeadCall = failed && (record.toolCallEnded === "end_unknown" || SESSION_ENDED.test(text(block.content)));
  if (closesDeadCall) {
    thread.add(key, atMs, { kind: "restart", ...readOpening(record, state) });
    return;
  }
  if (questionTool !== undefined) {
    const approvesPlan = flag(questionTool === "ExitPlanMode" && !failed);
    const features = approvesPlan ? undefined : extractPromptFeatures(contentText(block.content));
    thread.add(key, atMs, { kind: "answer", ...readOpening(record, state), approvesPlan, features, failed }, ref);
    return;
  }

  // Newer clients record who allowed the call. A late start counts as a wait for approval only if the person allowed
  // it.
  const decidedBy = text(fields(record.permissionDecision).source);
  const isDecidedByPerson = decidedBy.startsWith("user");
  if (record.permissionDecision) {
    const forMs = state.startDelaysMs.get(ref);
    state.startDelaysMs.delete(ref);
    if (forMs !== undefined && isDecidedByPerson) {
      thread.add(hashKey(`${key} blocked`), atMs, { kind: "blocked", forMs }, ref);
    }
  }

  const ranMs = endCommand(ref, atMs, state);
  if (failed && text(block.content).startsWith(INTERRUPT)) {
    thread.add(key, atMs, { kind: "interrupt" }, ref);
    return;
  }
  const result = createResultEvent(failed, ranMs, flag(decidedBy !== "" && !isDecidedByPerson));
  const isDenied = failed && isDenial(record, block);
  thread.add(key, atMs, isDenied ? { ...result, denied: true } : result, ref);
}

/** Marks a call as ended. Returns how long it ran, if a progress record showed its start. */
function endCommand(ref: number, atMs: number, state: MessageState): number | undefined {
  if (state.openCommands > 0) state.openCommands--;
  state.awaitsProgress = state.openCommands > 0;
  const running = state.runningCommand;
  return running?.ref === ref ? amount(Math.round(atMs - running.startedAtMs)) : undefined;
}

/** Reads the start or the end of a background task. Both show only in a call's result, never in the call's input. */
function readTaskChange({ record, id, atMs }: ResultRecord, thread: Thread): void {
  const result = fields(record.toolUseResult);
  const launched = findLaunchedTask(result);
  if (launched) {
    const label = typeof result.description === "string" ? hashBucket(result.description) : undefined;
    thread.add(hashKey(`${id} task`), atMs, { kind: "task-started", task: launched.type, label }, hashRef(launched.id));
    return;
  }
  // The model learns of a task's end when it stops the task, or polls it.
  const isStop = typeof result.task_type === "string" && typeof result.message === "string";
  const polled = fields(result.task);
  const status = isStop ? "stopped" : parseTaskStatus(polled.status);
  const taskId = isStop ? result.task_id : polled.task_id;
  if (status && taskId) thread.add(hashKey(`${id} task`), atMs, { kind: "task-ended", status }, hashRef(taskId));
}

function findLaunchedTask(result: Fields): { readonly type: TaskType; readonly id: unknown } | undefined {
  if (result.status === "async_launched") return { type: "subagent", id: result.agentId ?? result.taskId };
  if (result.resumedAgentId) return { type: "subagent", id: result.resumedAgentId };
  if (result.backgroundTaskId) return { type: "shell", id: result.backgroundTaskId };
  if (result.taskId && result.timeoutMs !== undefined) return { type: "monitor", id: result.taskId };
  return undefined;
}

const END_STATUSES: readonly TaskStatus[] = ["completed", "failed", "stopped", "killed"];

/** The status with which a background task ended. Undefined for one that still runs. */
export function parseTaskStatus(value: unknown): TaskStatus | undefined {
  return END_STATUSES.find((status) => status === value);
}

/**
 * Newer clients name a call's commit and pull request in `gitOperation`. With older clients, they can be found only in
 * the command's output.
 */
function readCommitsAndPrs(
  { record, id, atMs }: ResultRecord,
  block: Fields,
  intent: GitIntent | undefined,
  thread: Thread,
): void {
  const { gitOperation } = fields(record.toolUseResult);
  if (!intent && !gitOperation) return;
  const printed = findCommitsAndPrs(contentText(block.content), intent);
  // `gitOperation` names at most one commit, while the output shows them all, so the output is preferred.
  const hasPrintedCommit = printed.some(({ kind }) => kind === "commit");
  const stated = readGitOperation(fields(gitOperation)).filter(({ kind }) => kind === "pr" || !hasPrintedCommit);
  // The client records the branch of the folder that it started in. That folder stays on the trunk while work goes on
  // in a worktree, so a trunk branch is not trusted.
  const branch = name(record.gitBranch);
  const checkedOut = isTrunk(branch ?? null) ? undefined : branch;
  for (const [index, made] of [...printed, ...stated].entries()) {
    thread.add(hashKey(`${id} made ${text(block.tool_use_id)}`, index), atMs, { ...made, checkedOut });
  }
}

function readGitOperation(operation: Fields): CommitOrPullRequest[] {
  const commit = fields(operation.commit);
  const pr = fields(operation.pr);
  const pushedBranch = name(fields(operation.push).branch);
  const made: CommitOrPullRequest[] = [];

  const sha = text(commit.sha);
  if (/^[\da-f]{7,64}$/.test(sha)) made.push({ kind: "commit", sha, branch: name(commit.branch) ?? pushedBranch });

  // Only the creation of a pull request counts, since a comment or a merge may be on anybody's pull request.
  const isOpened = (pr.action ?? "created") === "created";
  const number = amount(pr.number);
  if (isOpened && number && Number.isSafeInteger(number)) {
    made.push({ kind: "pr", number, opened: true, branch: pushedBranch });
  }
  return made;
}
