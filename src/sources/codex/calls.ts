/** The model's calls and their outputs, whether it calls a tool directly or from a script. */

import type { Call, ToolActivity } from "../../core/events.js";
import { amount, contentText, type Fields, flag, name, parseFields, text } from "../../core/fields.js";
import { hashRef } from "../../core/hash.js";
import { extractPromptFeatures } from "../../core/privacy/text-features.js";
import { createCallEvent, createResultEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs, seek, stopSeeking } from "../tools/git-output.js";
import { DENIAL, UNAVAILABLE } from "./errors.js";
import { readGoalTool } from "./goals.js";
import { QUESTION_TOOLS } from "./hooks.js";
import { ranMsIn } from "./overheads.js";
import { endProcess, findPolledProcess, findRunningProcesses, nameProcess, startProcess } from "./polling.js";
import type { Rollout } from "./rollout.js";
import { findToolUses, type ToolUse } from "./scripts.js";

/** A command's status stands in the first lines of its output. */
export const STATUS_CHARS = 200;

const WAIT_AGENT = "wait_agent";
const SCRIPT_HEADER = /^Script [^\n]*\nWall time[^\n]*\nOutput:\s*(?:Script error:\s*)?/;
const FAILURE = /(?:exited with code|Exit code:) [1-9]|"exit_code": ?[1-9]|^Script failed/;

/** A script is one call, which goes by the first of these that it holds: the one that is likely to take the time. */
const PRECEDENCE: readonly (ToolActivity | "poll" | "unknown command")[] = [
  "push",
  "commit",
  "test",
  "build",
  "poll",
  "wait",
  "delegate",
  "unknown command",
  "edit",
  "diff",
  "plan",
  "search",
  "read",
  "other",
];

/** Publishers of transcripts sometimes blank an id, and then it tells no two calls apart. */
export function callId(item: Fields): string | undefined {
  return item.call_id === "REDACTED" ? undefined : name(item.call_id);
}

export function readCall(item: Fields, rollout: Rollout): void {
  const { model, memory } = rollout;
  const tool = name(item.name) ?? "unknown";
  const ref = hashRef(item.call_id);
  const input = parseFields(item.arguments);
  const inScript = tool === "exec" ? findToolUses(text(item.input ?? input.code)) : [];
  const uses = inScript.length > 0 ? inScript : [{ tool, input }];
  const processes = uses.flatMap((use) => findPolledProcess(use) ?? []);
  const polled = processes.find((process) => nameProcess(process, rollout)) ?? processes[0];

  const question = uses.find((use) => QUESTION_TOOLS.has(use.tool));
  if (question) rollout.add({ kind: "question", tool: question.tool, model }, callId(item), ref);
  if (question || (polled !== undefined && polled === memory.askingCell)) {
    memory.question = ref;
    return;
  }
  const call = describeCall(tool, uses, rollout);
  rollout.add(call, callId(item), ref);
  seekMade(uses, polled, ref, rollout);
  for (const use of uses) readGoalTool(use, rollout);
  // The outputs of one response follow all its calls.
  if (!memory.isCalling) memory.calledAtMs = rollout.atMs;
  memory.isCalling = true;
  if (polled !== undefined) memory[`polled ${ref}`] = polled;
  const runs = call.tool === WAIT_AGENT ? WAIT_AGENT : call.activity === "delegate" ? undefined : call.name;
  if (runs !== undefined) memory[`command ${ref}`] = runs;
  if ((tool === "exec" || polled?.startsWith("cell")) && !memory[`script ${ref}`]) {
    memory[`script ${ref}`] = true;
    memory.openScripts = (amount(memory.openScripts) ?? 0) + 1;
  }
}

function describeCall(tool: string, uses: readonly ToolUse[], rollout: Rollout): Call {
  const calls = uses.map((use) => describeUse(use, rollout));
  const main = calls.reduce((best, call) => (rankCall(call) < rankCall(best) ? call : best));
  const asks = flag(uses.some((use) => use.tool === "request_user_input_async"));
  // Time spent on subagents is known by the name of its tool.
  const keepsTool = main.tool === tool || main.activity === "delegate" || main.tool === WAIT_AGENT;
  return keepsTool && !asks ? main : { ...main, tool: keepsTool ? main.tool : tool, asks };
}

function describeUse(use: ToolUse, rollout: Rollout): Call {
  const runs = nameProcess(findPolledProcess(use), rollout);
  const call = createCallEvent(runs === WAIT_AGENT ? WAIT_AGENT : use.tool, use.input, rollout.model);
  return runs === undefined || runs === WAIT_AGENT ? call : { ...call, name: runs, polls: true };
}

function rankCall({ activity, polls, name }: Call): number {
  return PRECEDENCE.indexOf(polls ? "poll" : activity === "other" && name ? "unknown command" : activity);
}

export function readOutput(item: Fields, rollout: Rollout): void {
  const { memory } = rollout;
  const ref = hashRef(item.call_id);
  // Codex hands the model its goal as the output of a call that was never made.
  if (item.name === "goal_objective") return;
  // This stands in for the output of a call that the last process left open.
  if (item.output === "aborted" && (memory.isCalling || memory.question === ref)) {
    rollout.add({ kind: "restart", ...rollout.opening }, callId(item));
    return;
  }
  if (memory.question === ref) {
    readAnswer(item, rollout);
    return;
  }
  const isScript = memory[`script ${ref}`] === true;
  const output = isScript ? contentText(item.output) : text(item.output).slice(0, STATUS_CHARS);
  const status = output.slice(0, STATUS_CHARS);
  const result = createResultEvent(flag(FAILURE.test(status)), ranMsIn(status, rollout));
  const isDenied = DENIAL.test(status.replace(SCRIPT_HEADER, ""));
  rollout.add(isDenied ? { ...result, failed: true, denied: true } : result, callId(item), ref);

  const running = findRunningProcesses(output, isScript);
  const polled = name(memory[`polled ${ref}`]);
  readMade(item.output, running, ref, rollout);
  for (const process of running) startProcess(process, name(memory[`command ${ref}`]), ref, rollout);
  // A script that is still running has not yet said what became of the command that it polls.
  if (polled && !running.includes(polled) && !running.some((process) => process.startsWith("cell")))
    endProcess(polled, "completed", rollout);
  memory.isCalling = undefined;
  if (isScript) memory.openScripts = Number(memory.openScripts) - 1;
  for (const fact of ["script", "polled", "command"]) delete memory[`${fact} ${ref}`];
}

function readAnswer(item: Fields, rollout: Rollout): void {
  const { memory } = rollout;
  const output = contentText(item.output);
  memory.question = undefined;
  // A script that asks can outlast its call. The answer then comes with a poll.
  memory.askingCell = findRunningProcesses(output, true).find((process) => process.startsWith("cell"));
  if (memory.askingCell || output.startsWith("aborted by user")) return;
  const answer = output.replace(SCRIPT_HEADER, "");
  const failed = flag(answer.startsWith(UNAVAILABLE) || output.startsWith("Script failed"));
  const features = extractPromptFeatures(answer);
  rollout.add({ kind: "answer", ...rollout.opening, features, failed }, callId(item), hashRef(item.call_id));
}

/** A command that takes over a second goes on as a process, and its output comes with the calls that poll it. */

export function seekMade(uses: readonly ToolUse[], polled: string | undefined, ref: number, rollout: Rollout): void {
  const { memory } = rollout;
  const sought = uses.flatMap(({ input }) => detectGitIntent(input) ?? name(memory[`committing ${polled}`]) ?? []);
  seek(memory, ref, name(sought.join(" ")));
  if (polled !== undefined) delete memory[`committing ${polled}`];
}

/** `running` has the processes in which the call goes on. */
export function readMade(output: unknown, running: readonly string[], ref: number, rollout: Rollout): void {
  const sought = stopSeeking(rollout.memory, ref);
  if (sought === undefined) return;
  // Old clients and scripts print a command's output inside JSON.
  const printed = contentText(output).replace(/"output": ?"|(?:\\r)?\\n/g, "\n");
  for (const made of findCommitsAndPrs(printed, sought)) rollout.add(made, JSON.stringify(made));
  for (const process of running) rollout.memory[`committing ${process}`] = sought;
}
