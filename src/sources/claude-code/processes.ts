/**
 * Reads the status that each running Claude Code writes to `sessions/<pid>.json`. Only newer clients write this file,
 * and a client that is killed leaves it behind.
 */

import { basename, join } from "node:path";
import { type Fields, name, parseFields, text, time } from "../../core/fields.js";
import type { ProcessStatus } from "../../core/status/process.js";
import { SAME_MOMENT_MS } from "../../core/status/state.js";
import type { Environment } from "../../platform/environment.js";
import { listPathsOrEmpty, readTextOrEmpty } from "../../platform/files/optional-files.js";
import { isProcessGone, readMachineId, readPidNamespace } from "../../platform/processes/inspect.js";
import { claudeHome } from "./places.js";

/** The client's word for each status. `shell` is idle, with a shell running in the background. */
const STATUSES: ReadonlyMap<unknown, ProcessStatus["status"]> = new Map([
  ["busy", "busy"],
  ["waiting", "waiting"],
  ["idle", "idle"],
  ["shell", "idle"],
]);

/** The status of each chat's process, by chat. */
export function listProcesses(environment: Environment): Map<string, ProcessStatus> {
  const statuses = new Map<string, ProcessStatus>();
  for (const path of listPathsOrEmpty(join(claudeHome(environment), "sessions"))) {
    const pidDigits = /^(\d+)\.json$/.exec(basename(path))?.[1];
    if (pidDigits === undefined) continue;
    const session = parseFields(readTextOrEmpty(path));
    const chat = name(session.sessionId);
    if (!chat) continue;
    const status = readProcessStatus(session, chat, Number(pidDigits), environment);
    if (status && outranks(status, statuses.get(chat))) statuses.set(chat, status);
  }
  return statuses;
}

function readProcessStatus(
  session: Fields,
  chat: string,
  statedPid: number,
  environment: Environment,
): ProcessStatus | undefined {
  const status = STATUSES.get(session.status);
  if (!status) return undefined;
  const atMs = time(session.statusUpdatedAt ?? session.updatedAt);
  const pid = isOwnPidDomain(text(session.pidDomain)) ? statedPid : undefined;
  const isGone = pid !== undefined && isProcessGone(pid, name(session.procStart));
  const pane = pid === undefined || isGone ? undefined : /%\d+$/.exec(text(session.tmux))?.[0];
  const runsTypedCommand = status === "busy" && !isGone && beganWithShellCommand(chat, atMs, environment);
  const asks = status === "waiting" && session.waitingFor === "input needed" ? "question" : undefined;
  return { status: runsTypedCommand ? "typed-command" : status, asks, atMs, isGone, pid, pane };
}

/**
 * Whether `status` takes precedence over `other`, from another process of the same chat. A running process beats one
 * that has gone, and otherwise the later status wins.
 */
function outranks(status: ProcessStatus, other: ProcessStatus | undefined): boolean {
  if (!other) return true;
  if (other.isGone !== status.isGone) return other.isGone;
  return status.atMs > other.atMs;
}

/** This much of the end of the input history is read: enough for the last few lines that were typed, in any chat. */
const HISTORY_END_BYTES = 16 * 1024;

/**
 * Whether a `!` command made the client busy. The input history records the command at once, while the transcript
 * records it only when it ends.
 */
function beganWithShellCommand(chat: string, busySinceMs: number, environment: Environment): boolean {
  const history = readTextOrEmpty(join(claudeHome(environment), "history.jsonl"), HISTORY_END_BYTES);
  const lines = history.split("\n").filter((line) => line.includes(chat));
  const lastInput = lines
    .map(parseFields)
    .findLast(({ sessionId, timestamp }) => sessionId === chat && time(timestamp) <= busySinceMs);
  if (!lastInput) return false;
  return text(lastInput.display).startsWith("!") && busySinceMs - time(lastInput.timestamp) < SAME_MOMENT_MS;
}

/**
 * Whether a client's process id is valid here. It is not for a client in a container, or on another machine that shares
 * the folder.
 */
function isOwnPidDomain(domain: string): boolean {
  if (!domain.startsWith("linux:")) return domain === "" || domain.startsWith(process.platform);
  return domain === `linux:${readMachineId()}:${readPidNamespace()}`;
}
