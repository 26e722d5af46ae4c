/**
 * Codex waits only a limited time for a command or a script. After that, the command or script continues as a
 * background process, which the model polls. A command is then a `session`, polled with `write_stdin`, and a script is
 * a `cell`, polled with `wait`.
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
/**
 * Matches a running command in a script's output. A script can print a command's status in any form, but mostly uses
 * JSON.
 */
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
 * Records that the call `ref` continues as a background process. `runs` is the name of the call's command, or of the
 * command that the call polled.
 */
export function startProcess(process: ProcessId, runs: string | undefined, ref: number, rollout: Rollout): void {
  const { callsByProcess, commandNamesByProcess } = rollout.state;
  // A command keeps its first name, whichever script reports on it later. A script's cell is named afresh each time,
  // since cell numbers are reused after a resume.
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
