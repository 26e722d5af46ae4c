import { MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import { contentText, type Fields, fields, findTagText, flag, name, text } from "../../core/fields.js";
import { hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { splitHostContext } from "../editors.js";
import { createCallEvent } from "../tools/calls.js";
import { callId, readCall, readOutput, seekMade } from "./calls.js";
import { errorOf } from "./errors.js";
import { beginGoalTurn, readGoalMessage, readGoalUpdate, restateGoal } from "./goals.js";
import { findResetTime, readRateLimits } from "./limits.js";
import { readApproval, readCompaction, readTokens } from "./overheads.js";
import { endProcess } from "./polling.js";
import type { Rollout } from "./rollout.js";

const MACHINE = /^\s*<(?:heartbeat|codex_delegation|subagent_notification)\b/;
const SCHEDULED = /^\s*Automation: .*\r?\nAutomation ID: /;
/** The IDE and the desktop app put their context above what was typed. */
const REQUEST_HEADING = /## My request(?: for Codex)?:/;

/** An `event_msg`: what the client shows. */
export function readEvent(event: Fields, rollout: Rollout): void {
  // Migration invents these marks for old files, and stamps each end at the next turn's start.
  const isInvented = text(event.turn_id).startsWith("rollout-");
  switch (event.type) {
    case "task_started":
    case "turn_started":
      if (isInvented) return;
      rollout.beginTurn(event);
      restateGoal(rollout);
      if (fields(event.turn_attribution).turn_trigger === "goal") beginGoalTurn(rollout);
      return;
    case "task_complete":
    case "turn_complete":
      if (isInvented) return;
      if (event.error) readError(fields(event.error), "failed", rollout);
      endTurn("end", rollout);
      return;
    case "turn_aborted":
      endTurn("interrupt", rollout);
      return;
    case "error":
      readError(event, `${rollout.atMs}`, rollout);
      return;
    case "user_message":
      readPrompt(text(event.message), rollout);
      return;
    case "item_completed":
      readCompleted(event, rollout);
      return;
    case "context_compacted":
      readCompaction(event, rollout);
      return;
    case "token_count":
      readTokens(event, rollout);
      readRateLimits(fields(event.rate_limits), rollout);
      return;
    case "thread_goal_updated":
      readGoalUpdate(fields(event.goal), rollout);
      return;
    case "thread_name_updated":
      rollout.thread.metadata.title = name(event.thread_name);
      return;
  }
}

function readError(error: Fields, id: string, rollout: Rollout): void {
  const event = errorOf(error, rollout.atMs, name(rollout.memory.zone));
  const lacksReset = event.kind === "error" && event.limit && event.resetsAtMs === undefined;
  rollout.add(lacksReset ? { ...event, resetsAtMs: findResetTime(error, rollout) } : event, id);
}

function endTurn(kind: "end" | "interrupt", rollout: Rollout): void {
  // A goal that was set while this turn ran is this turn's, and opens no other.
  rollout.memory.isGoalTyped = undefined;
  rollout.memory.isCalling = undefined;
  rollout.memory.turnEndedAtMs = rollout.atMs;
  rollout.add({ kind }, "end");
}

function readCompleted(event: Fields, rollout: Rollout): void {
  const item = fields(event.item);
  if (item.type === "ContextCompaction") readCompaction(event, rollout);
  if (item.type === "UserMessage") readPrompt(contentText(item.content), rollout);
  if (item.type !== "CommandExecution") return;
  if (item.source === "user_shell") {
    readShellCommand("item", rollout);
    return;
  }
  readApproval(event, rollout);
  // A command that was still running when Codex exited is reported so, after its turn's end.
  endProcess(`session ${text(item.process_id)}`, item.exit_code === -1 ? "killed" : "completed", rollout);
}

/** Newer clients write both records of a `!` command, and older ones only the message. */
function readShellCommand(record: "item" | "message", rollout: Rollout): void {
  if (rollout.thread.name === MAIN_THREAD)
    rollout.add({ ...SHELL_COMMAND, ...rollout.opening }, `shell ${record} ${rollout.atMs}`);
}

/** Most of the model's user messages repeat an event. These few are the only record of something. */
function readInjected(message: string, rollout: Rollout): void {
  if (message.startsWith("<user_shell_command>")) readShellCommand("message", rollout);
  else if (message.includes("<environment_context>"))
    rollout.memory.zone = name(findTagText(message, "timezone")) ?? rollout.memory.zone;
  else readGoalMessage(message, rollout);
}

function readPrompt(message: string, rollout: Rollout): void {
  const said = splitHostContext(message).typed.split(REQUEST_HEADING).at(-1) ?? "";
  rollout.thread.notePrompt(message);
  if (said !== message) rollout.thread.notePrompt(said);
  // With no marks around turns, this is what shows that a call which is still open has been given up.
  if (rollout.memory.turn === undefined) rollout.memory.isCalling = undefined;
  if (rollout.thread.name !== MAIN_THREAD) {
    rollout.add({ kind: "note" });
    return;
  }
  const unattended = flag(rollout.memory.unattended || SCHEDULED.test(message));
  rollout.memory.unattended = undefined;
  if (unattended || MACHINE.test(message)) {
    rollout.add({ kind: "wake", ...rollout.opening, unattended });
    return;
  }
  const approvesPlan = flag(/^\s*(?:PLEASE IMPLEMENT THIS PLAN|Implement the plan)/.test(said));
  rollout.add({ kind: "prompt", ...rollout.opening, features: extractPromptFeatures(said), approvesPlan });
}

/** A `response_item`: what the model saw or said. */
export function readItem(item: Fields, rollout: Rollout): void {
  const { model } = rollout;
  switch (item.type) {
    case "message": {
      if (item.role === "user") readInjected(contentText(item.content), rollout);
      if (item.role !== "assistant" || rollout.memory.askingCell) return;
      const more = item.phase === "commentary" ? "call" : undefined;
      const features =
        more || rollout.thread.name !== MAIN_THREAD ? undefined : extractReplyFeatures(contentText(item.content));
      rollout.add({ kind: "reply", model, features, more });
      for (const guess of parseReplyGuess(contentText(item.content), model))
        rollout.add(guess, `guess ${rollout.memory.step}`);
      return;
    }
    case "reasoning":
      // What the model does while its script waits for an answer does not take the question back.
      if (!rollout.memory.askingCell) rollout.add({ kind: "reply", model, more: "thought" });
      return;
    case "web_search_call":
      rollout.add(createCallEvent("web_search", {}, model));
      return;
    case "local_shell_call":
      rollout.add(createCallEvent("shell", fields(item.action), model), callId(item), hashRef(item.call_id));
      seekMade([{ tool: "shell", input: fields(item.action) }], undefined, hashRef(item.call_id), rollout);
      return;
    case "function_call":
    case "custom_tool_call":
      readCall(item, rollout);
      return;
    case "function_call_output":
    case "custom_tool_call_output":
      readOutput(item, rollout);
      return;
  }
}
