import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fields, name, parseJson, text, time } from "../../core/fields.js";
import type { ProcessStatus } from "../../core/status/process.js";
import { SAME_MOMENT_MS } from "../../core/status/state.js";
import type { Environment } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { isProcessGone, readMachineId, readPidNamespace } from "../../platform/processes/inspect.js";
import { claudeHome } from "./places.js";

/** `shell` is idle, with a shell running in the background. */
const STATUSES: ReadonlyMap<unknown, ProcessStatus["status"]> = new Map([
  ["busy", "busy"],
  ["waiting", "waiting"],
  ["idle", "idle"],
  ["shell", "idle"],
]);

/** What each running Claude Code says of itself. Only newer clients do, and one that is killed leaves its file behind. */
export function processes(environment: Environment): Map<string, ProcessStatus> {
  const statuses = new Map<string, ProcessStatus>();
  const folder = join(claudeHome(environment), "sessions");
  try {
    for (const file of readdirSync(folder).filter((entry) => /^\d+\.json$/.test(entry))) {
      const session = fields(parseJson(readTextOrEmpty(join(folder, file))));
      const [chat, status, atMs] = [
        name(session.sessionId),
        STATUSES.get(session.status),
        time(session.statusUpdatedAt ?? session.updatedAt),
      ];
      if (!chat || !status) continue;
      const pid = isVisible(text(session.pidDomain)) ? Number.parseInt(file, 10) : undefined;
      const isGone = pid !== undefined && isProcessGone(pid, name(session.procStart));
      const pane = pid === undefined || isGone ? undefined : /%\d+$/.exec(text(session.tmux))?.[0];
      const isTyped = status === "busy" && !isGone && beganWithShellCommand(chat, atMs, environment);
      const other = statuses.get(chat);
      const asks = status === "waiting" && session.waitingFor === "input needed" ? "question" : undefined;
      if (!other || (other.isGone === isGone ? atMs > other.atMs : other.isGone))
        statuses.set(chat, { status: isTyped ? "typed-command" : status, asks, atMs, isGone, pid, pane });
    }
  } catch {
    // The folder is absent. Hooks and transcripts still tell.
  }
  return statuses;
}

/** Enough of the input history for the last few lines that were typed, in any chat. */
const HISTORY_END_BYTES = 16 * 1024;

/** Whether a `!` command made the client busy. The input history shows one at once, and the transcript only at its end. */
function beganWithShellCommand(chat: string, busySinceMs: number, environment: Environment): boolean {
  const typed = readTextOrEmpty(join(claudeHome(environment), "history.jsonl"), HISTORY_END_BYTES)
    .split("\n")
    .filter((line) => line.includes(chat))
    .map((line) => fields(parseJson(line)))
    .findLast(({ sessionId, timestamp }) => sessionId === chat && time(timestamp) <= busySinceMs);
  return text(typed?.display).startsWith("!") && busySinceMs - time(typed?.timestamp) < SAME_MOMENT_MS;
}

/** A client in a container, or on another machine that shares the folder, has ids that mean nothing here. */
function isVisible(domain: string): boolean {
  if (!domain.startsWith("linux:")) return domain === "" || domain.startsWith(process.platform);
  return domain === `linux:${readMachineId()}:${readPidNamespace()}`;
}
