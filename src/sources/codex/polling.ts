/**
 * Codex waits only so long for a command or a script. It then goes on as a process, which the model polls: a command
 * in a `session`, with `write_stdin`, and a script in a `cell`, with `wait`.
 */

import { amount, name, scalar } from "../../core/fields.js";
import type { Rollout } from "./rollout.js";
import type { ToolUse } from "./scripts.js";

const RUNNING_SCRIPT = /^Script running with cell ID (\d+)/;
const RUNNING_COMMAND = /^Process running with session ID (\d+)/m;
/** A script prints a command's status as it likes: as JSON, mostly. */
const SESSION_IN_SCRIPT =
  /(?:(?<!\\)"session_id": ?|^SESSION(?:_ID)?[=:] ?|^Process running with session ID )(\d+)\b/gim;

/** The process that a call polls, such as `session 7`. */
export function findPolledProcess({ tool, input }: ToolUse): string | undefined {
  if (tool === "write_stdin" && scalar(input.session_id)) return `session ${scalar(input.session_id)}`;
  return tool === "wait" && scalar(input.cell_id) ? `cell ${scalar(input.cell_id)}` : undefined;
}

/** The processes that a call's output says are still running. */
export function findRunningProcesses(output: string, isScript: boolean): string[] {
  if (!isScript) return (RUNNING_COMMAND.exec(output) ?? []).slice(1).map((id) => `session ${id}`);
  const cells = (RUNNING_SCRIPT.exec(output) ?? []).slice(1).map((id) => `cell ${id}`);
  return [...new Set([...cells, ...[...output.matchAll(SESSION_IN_SCRIPT)].map(([, id]) => `session ${id}`)])];
}

/** The name of what a process runs, if it is known to be running. */
export function nameProcess(process: string | undefined, { memory }: Rollout): string | undefined {
  return process === undefined ? undefined : name(memory[`runs ${process}`]);
}

/** `runs` is the name of the call's command, or of what the call polled. */
export function startProcess(process: string, runs: string | undefined, ref: number, rollout: Rollout): void {
  const { memory } = rollout;
  // A command keeps its name, whichever script reports on it. A cell's number is used again after a resume.
  const isSession = process.startsWith("session");
  if (isSession && memory[`task ${process}`] !== undefined) return;
  memory[`runs ${process}`] = runs;
  if (!isSession) return;
  memory[`task ${process}`] = ref;
  rollout.add({ kind: "task-started", task: "shell" }, `${process} ${ref}`, ref);
}

export function endProcess(process: string, status: "completed" | "killed", rollout: Rollout): void {
  const { memory } = rollout;
  const ref = amount(memory[`task ${process}`]);
  delete memory[`task ${process}`];
  delete memory[`runs ${process}`];
  if (ref !== undefined) rollout.add({ kind: "task-ended", status }, `${process} ${ref}`, ref);
}
