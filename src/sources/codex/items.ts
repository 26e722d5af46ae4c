import { amount, contentText, type Fields, fields, flag, name, parseJson, text } from "../../core/fields.js";
import { guessIn } from "../../core/guesses.js";
import { refOf } from "../../core/hash.js";
import { promptFeatures, replyFeatures } from "../../core/text-features.js";
import { MAIN_THREAD } from "../../core/threads.js";
import { callEvent, resultEvent } from "../tools.js";
import { readMade, seekMade } from "./commits.js";
import { DENIAL, errorOf, UNAVAILABLE } from "./errors.js";
import { ranMsIn, readApproval, readCompaction, readTokens } from "./overheads.js";
import type { Rollout } from "./rollout.js";

export const QUESTION_TOOLS = new Set(["request_user_input"]);
const MACHINE = /^\s*<(?:heartbeat|codex_delegation|subagent_notification)\b/;
const SCHEDULED = /^\s*Automation: .*\r?\nAutomation ID: /;
/** The IDE and the desktop app put their context above what was typed. */
const REQUEST_HEADING = "## My request for Codex:";
/** A command's status stands in the first lines of its output. */
export const STATUS_CHARS = 200;
/** A script's first call of a tool stands within this. */
export const SCRIPT_CHARS = 1000;

/** An `event_msg`: what the client shows. */
export function readEvent(event: Fields, rollout: Rollout): void {
  // Migration invents these marks for old files, and stamps each end at the next turn's start.
  const isInvented = text(event.turn_id).startsWith("rollout-");
  switch (event.type) {
    case "task_started":
    case "turn_started":
      if (!isInvented) rollout.beginTurn(event);
      return;
    case "task_complete":
    case "turn_complete":
      if (isInvented) return;
      if (event.error) rollout.add(errorOf(fields(event.error), rollout.atMs, name(rollout.memory.zone)), "failed");
      rollout.add({ kind: "end" }, "end");
      return;
    case "turn_aborted":
      rollout.add({ kind: "interrupt" }, "end");
      return;
    case "error":
      rollout.add(errorOf(event, rollout.atMs, name(rollout.memory.zone)), `${rollout.atMs}`);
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
      return;
    case "thread_name_updated":
      rollout.thread.metadata.title = name(event.thread_name);
      return;
  }
}

function readCompleted(event: Fields, rollout: Rollout): void {
  const item = fields(event.item);
  if (item.type === "ContextCompaction") readCompaction(event, rollout);
  if (item.type === "UserMessage") readPrompt(contentText(item.content), rollout);
  if (item.type !== "CommandExecution") return;
  readApproval(event, rollout);
  // A command that was still running when Codex exited is reported so, after its turn's end.
  if (item.exit_code === -1) rollout.add({ kind: "task-ended", status: "killed" }, text(item.id), refOf(item.id));
  else endProcess(text(item.process_id), rollout);
}

function endProcess(process: string, rollout: Rollout): void {
  const ref = amount(rollout.memory[`process ${process}`]);
  if (ref === undefined) return;
  delete rollout.memory[`process ${process}`];
  delete rollout.memory[`command ${ref}`];
  rollout.add({ kind: "task-ended", status: "completed" }, `process ${process}`, ref);
}

function readPrompt(message: string, rollout: Rollout): void {
  rollout.thread.notePrompt(message);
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
  const said = message.split(REQUEST_HEADING).at(-1) ?? "";
  const approvesPlan = flag(/^\s*(?:PLEASE IMPLEMENT THIS PLAN|Implement the plan)/.test(said));
  rollout.add({ kind: "prompt", ...rollout.opening, features: promptFeatures(said), approvesPlan });
}

/** A `response_item`: what the model saw or said. Its user messages repeat an event, or are injected. */
export function readItem(item: Fields, rollout: Rollout): void {
  const { model } = rollout;
  switch (item.type) {
    case "message": {
      if (item.role !== "assistant") return;
      const more = item.phase === "commentary" ? "call" : undefined;
      const features =
        more || rollout.thread.name !== MAIN_THREAD ? undefined : replyFeatures(contentText(item.content));
      rollout.add({ kind: "reply", model, features, more });
      for (const guess of guessIn(contentText(item.content), model)) rollout.add(guess, `guess ${rollout.memory.step}`);
      return;
    }
    case "reasoning":
      rollout.add({ kind: "reply", model, more: "thought" });
      return;
    case "web_search_call":
      rollout.add(callEvent("web_search", {}, model));
      return;
    case "local_shell_call":
      rollout.add(callEvent("shell", fields(item.action), model), callId(item), refOf(item.call_id));
      seekMade(fields(item.action), "", refOf(item.call_id), rollout);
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

/** Publishers of transcripts sometimes blank an id, and then it tells no two calls apart. */
function callId(item: Fields): string | undefined {
  return item.call_id === "REDACTED" ? undefined : name(item.call_id);
}

function readCall(item: Fields, rollout: Rollout): void {
  const [tool, ref, { model, memory }] = [name(item.name) ?? "unknown", refOf(item.call_id), rollout];
  if (QUESTION_TOOLS.has(tool)) {
    memory.question = ref;
    rollout.add({ kind: "question", tool, model }, callId(item), ref);
    return;
  }
  const input = fields(item.arguments && parseJson(text(item.arguments)));
  // Code mode wraps the same tools in a script.
  const script = tool === "exec" ? text(item.input).slice(0, SCRIPT_CHARS) : "";
  const [, inner, command] = /\btools\.(\w+)\((?:[^)]*?\bcmd"?: *["'`]([^\n]*))?/.exec(script) ?? [];
  const call = inner ? { ...callEvent(inner, { command }, model), tool } : callEvent(tool, input, model);
  seekMade(inner ? { command: script } : input, script || text(item.arguments), ref, rollout);
  const polled = tool === "write_stdin" ? amount(input.session_id) : undefined;
  const polledName = polled === undefined ? undefined : name(memory[`command ${memory[`process ${polled}`]}`]);
  const asks = flag((inner ?? tool) === "request_user_input_async");
  rollout.add(
    asks || polledName ? { ...call, asks, name: polledName, polls: flag(polledName) } : call,
    callId(item),
    ref,
  );
  // The outputs of one response follow all its calls.
  if (!memory.isCalling) memory.calledAtMs = rollout.atMs;
  memory.isCalling = true;
  if (polled !== undefined) memory[`polled ${ref}`] = polled;
  if (tool === "exec_command") memory[`command ${ref}`] = call.name;
}

function readOutput(item: Fields, rollout: Rollout): void {
  const [ref, id, { memory }] = [refOf(item.call_id), callId(item), rollout];
  if (memory.question === ref) {
    memory.question = undefined;
    if (text(item.output).startsWith("aborted by user")) return;
    const failed = flag(text(item.output).startsWith(UNAVAILABLE));
    rollout.add({ kind: "answer", ...rollout.opening, features: promptFeatures(text(item.output)), failed }, id, ref);
    return;
  }
  const status = text(item.output).slice(0, STATUS_CHARS);
  const result = resultEvent(flag(/(?:exited with code|Exit code:) [1-9]/.test(status)), ranMsIn(status, rollout));
  rollout.add(DENIAL.test(status) ? { ...result, failed: true, denied: true } : result, id, ref);
  readMade(item.output, ref, rollout);
  const process = /Process running with session ID (\d+)/.exec(status)?.[1];
  memory.isCalling = undefined;
  if (!process) delete memory[`command ${ref}`];
  if (process && memory[`process ${process}`] === undefined) {
    memory[`process ${process}`] = ref;
    rollout.add({ kind: "task-started", task: "shell" }, id, ref);
  }
  const polled = memory[`polled ${ref}`];
  if (polled === undefined) return;
  delete memory[`polled ${ref}`];
  if (!process) endProcess(String(polled), rollout);
}
