/**
 * Codex waits only so long for a command or a script. After that it goes on as a process, which the model polls: a
 * command is a `session`, polled with `write_stdin`, and a script is a `cell`, polled with `wait`.
 */

import { scalar } from "../../core/fields.js";
import type { Rollout } from "./rollout.js";
import type { ToolUse } from "./scripts.js";
import type { ProcessId } from "./state.js";

export function toCommandProcess(sessionId: string): ProcessId {
  return `session ${sessionId}`;
}

function toScriptProcess(cellId: string): ProcessId {
  return `cell ${cellId}`;
}

export function isScriptProcess(process: ProcessId): boolean {
  return process.startsWith("cell");
}

/** The process that a call polls, if it is a poll. */
export function findPolledProcess({ tool, input }: ToolUse): ProcessId | undefined {
  if (tool === "write_stdin" && scalar(input.session_id)) return toCommandProcess(scalar(input.session_id));
  if (tool === "wait" && scalar(input.cell_id)) return toScriptProcess(scalar(input.cell_id));
  return undefined;
}

const RUNNING_SCRIPT = /^Script running with cell ID (\d+)/;
const RUNNING_COMMAND = /^Process running with session ID (\d+)/m;
/** A running command in a script's output. A script prints its commands' status as it likes: as JSON, mostly. */
const RUNNING_COMMAND_IN_SCRIPT =
  /(?:(?<!\\)"session_id": ?|^SESSION(?:_ID)?[=:] ?|^Process running with session ID )(\d+)\b/gim;

/** The processes that a call's output says are still running. */
export function findRunningProcesses(output: string, isScript: boolean): ProcessId[] {
  if (!isScript) {
    const sessionId = RUNNING_COMMAND.exec(output)?.[1];
    return sessionId === undefined ? [] : [toCommandProcess(sessionId)];
  }
  const processes = new Set<ProcessId>();
  const cellId = RUNNING_SCRIPT.exec(output)?.[1];
  if (cellId !== undefined) processes.add(toScriptProcess(cellId));
  for (const [, sessionId = ""] of output.matchAll(RUNNING_COMMAND_IN_SCRIPT))
    processes.add(toCommandProcess(sessionId));
  return [...processes];
}

/**
 * Notes that the call `ref` goes on as a process. `runs` is the name of the call's command, or of what the call polled.
 */
export function startProcess(process: ProcessId, runs: string | undefined, ref: number, rollout: Rollout): void {
  const { callsByProcess, commandNamesByProcess } = rollout.state;
  // A command keeps its first name, whichever script reports on it. A cell does not: its number is reused after a
  // resume.
  if (callsByProcess.has(process)) return;
  if (runs === undefined) commandNamesByProcess.delete(process);
  else commandNamesByProcess.set(process, runs);
  if (isScriptProcess(process)) return;
  callsByProcess.set(process, ref);
  rollout.add({ kind: "task-started", task: "shell" }, `${process} ${ref}`, ref);
}

export function endProcess(process: ProcessId, status: "completed" | "killed", rollout: Rollout): void {
  const { callsByProcess, commandNamesByProcess } = rollout.state;
  const ref = callsByProcess.get(process);
  callsByProcess.delete(process);
  commandNamesByProcess.delete(process);
  if (ref !== undefined) rollout.add({ kind: "task-ended", status }, `${process} ${ref}`, ref);
}
