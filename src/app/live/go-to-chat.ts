/** How to get to a chat: its pane, its branch, and the command line that resumes it. */

import type { Chat } from "../../core/chat.js";
import { toRealBranch } from "../../core/commits.js";
import { isOpener } from "../../core/events.js";
import { quoteForShell } from "../../core/printable.js";
import type { ProcessStatus } from "../../core/status/process.js";
import { findTurnRepository } from "../../core/visits.js";
import type { Environment } from "../../platform/environment.js";
import { readProcessVariables } from "../../platform/processes/inspect.js";
import type { Pane } from "../../platform/processes/tmux.js";
import { findOwnPane, showPane } from "../../platform/processes/tmux.js";
import { findSource, listAgentProcesses } from "../../sources/index.js";
import { loadChat } from "../../store/archive/load-chats.js";
import type { Host } from "../host.js";
import { withStore } from "../store.js";
import { computeProgress } from "./chat-status.js";
import { buildWindowsResumeLine } from "./windows-resume-line.js";

/** What `goToChat` did: switched to the chat's tmux pane, found a command line that leads to the chat, or neither. */
export type WayToChat =
  { readonly is: "switched" } | { readonly is: "command"; readonly line: string } | { readonly is: "unknown" };

export async function goToChat(host: Host, id: string): Promise<WayToChat> {
  const chat = await withStore(host, ({ db }) => loadChat(db, id));
  if (!chat) return { is: "unknown" };
  const pane = findPane(chat, computeProgress(chat, listAgentProcesses(host).get(id), host.now()).process);
  const shown = pane && showPane(pane, host);
  if (shown === "switched") return { is: "switched" };
  const line = pane && shown === "selected" ? buildAttachLine(pane) : buildResumeLine(chat, host);
  return line === null ? { is: "unknown" } : { is: "command", line };
}

function buildAttachLine({ id, socket }: Pane): string {
  const server = socket ? ["-S", socket] : [];
  return joinCommands(["tmux", ...server, "attach", "-t", id]);
}

/** The pane that the chat's process runs in, or else the one in which it was last prompted. */
export function findPane({ signals }: Chat, process: ProcessStatus | undefined): Pane | undefined {
  if (process?.isGone || process?.terminals?.length === 0) return undefined;
  const inEnvironment = process?.pid === undefined ? undefined : findOwnPane(readProcessVariables(process.pid));
  const stated = process?.pane ? { id: process.pane } : undefined;
  return inEnvironment ?? stated ?? signals.findLast(({ says }) => says === "prompt" || says === "ended")?.pane;
}

/** The last branch that a prompt named in the chat's own repository, even if that prompt has had no reply yet. */
export function findBranch(chat: Chat): string | null {
  const own = findTurnRepository(undefined, chat);
  const lastOnBranch = chat.main
    .filter(isOpener)
    .findLast(({ branch, location }) => branch && findTurnRepository(location, chat) === own);
  return toRealBranch(lastOnBranch?.branch ?? new Map(chat.head?.branches).get(own) ?? null);
}

/**
 * The shell command that resumes a chat in its folder. Null if the agent has no such command, or the id is unsafe to
 * pass.
 */
export function buildResumeLine(
  { id, source, cwd }: Pick<Chat, "id" | "source" | "cwd">,
  environment: Environment,
): string | null {
  // The agent would take an id that starts with a dash for an option.
  const resume = id.startsWith("-") ? undefined : findSource(source)?.resumeCommand?.(id);
  if (!resume) return null;
  if (process.platform === "win32") return buildWindowsResumeLine(cwd, resume, environment);
  return cwd ? joinCommands(["cd", cwd], resume) : joinCommands(resume);
}

function joinCommands(...commands: readonly (readonly string[])[]): string {
  return commands.map((words) => words.map(quoteForShell).join(" ")).join(" && ");
}
