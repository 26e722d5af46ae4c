/**
 * Works out which of Codex's processes has which chat, from the files that they leave in Codex's home.
 *
 * - The process that runs a chat holds `thread-writer-locks/<chat>.lock`, and removes it on letting go. By default that
 *   is one daemon, and each terminal is only its client.
 * - A terminal touches `tui-thread-reference-capabilities/<chat>` as it attaches to a chat.
 * - Every process holds a `.lock` in a folder of its own below `tmp/`, which dates its start.
 *
 * Nothing names a chat's terminal, so the times of these files narrow down which one it can be.
 */

import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";
import { findProcessesNamed, listOpenFiles, mayHaveHadInput, readCommand } from "../../platform/processes/inspect.js";

export const LOCKS_FOLDER = "thread-writer-locks";
export const ATTACHMENTS_FOLDER = "tui-thread-reference-capabilities";

/** The lock file of a chat that some process runs, or ran until it was killed. */
export type Lock = {
  readonly chat: string;
  readonly path: string;
  readonly atMs: number;
  /** When a terminal last attached to the chat, if one did. */
  readonly attachedAtMs?: number;
};

/** The name of a process's own folder, and when the process started. A killed process leaves its folder behind. */
type ProcessFolder = { readonly name: string; readonly atMs: number };

/**
 * What Codex's files show, without looking at any process. It is cheap to read, and changes whenever a process starts,
 * or opens or closes a chat.
 */
export type Traces = {
  readonly locks: readonly Lock[];
  readonly processFolders: readonly ProcessFolder[];
  /** When a process last made or removed its folder. */
  readonly lastStartOrExitMs: number;
};

/** A running process of Codex. */
export type Client = {
  readonly pid: number;
  /** Undefined for a process of another Codex home. */
  readonly startedAtMs: number | undefined;
  /** The chats whose locks the process holds. */
  readonly chats: readonly string[];
  /** The process runs chats for other programs: it is the daemon, or an editor's server. */
  readonly isServer: boolean;
};

export function readTraces(home: string): Traces {
  const locks: Lock[] = [];
  for (const path of listPathsOrEmpty(join(home, LOCKS_FOLDER))) {
    const chat = findLockedChat(path);
    if (chat === undefined) continue;
    const attachedAtMs = readModifiedMs(join(home, ATTACHMENTS_FOLDER, chat));
    locks.push({ chat, path, atMs: readModifiedMs(path) ?? 0, attachedAtMs });
  }

  const parents = listPathsOrEmpty(join(home, "tmp")).filter((path) => basename(path).startsWith("arg0"));
  const processFolders: ProcessFolder[] = [];
  for (const path of parents.flatMap(listPathsOrEmpty)) {
    const atMs = readModifiedMs(join(path, ".lock"));
    if (atMs !== undefined) processFolders.push({ name: basename(path), atMs });
  }
  const lastStartOrExitMs = Math.max(0, ...parents.map((path) => readModifiedMs(path) ?? 0));
  return { locks, processFolders, lastStartOrExitMs };
}

/** The running processes of Codex that nem can see. */
export function listClients({ processFolders }: Traces): Client[] {
  return findProcessesNamed(/codex/).map((pid) => {
    const openFiles = listOpenFiles(pid);
    const openFolders = new Set(openFiles.map((path) => basename(dirname(path))));
    return {
      pid,
      startedAtMs: processFolders.find(({ name }) => openFolders.has(name))?.atMs,
      chats: openFiles.map(findLockedChat).filter((chat) => chat !== undefined),
      isServer: readCommand(pid).includes("app-server"),
    };
  });
}

/** The chat that a lock file is for. Undefined if the path is not a chat's lock file. */
export function findLockedChat(path: string): string | undefined {
  if (basename(dirname(path)) !== LOCKS_FOLDER) return undefined;
  return /^([\w-]+)\.lock$/.exec(basename(path))?.[1];
}

/** A terminal opens its first chat within a second or two, unless it has something to ask first. */
const FIRST_CHAT_WITHIN_MS = 10_000;

type PossibleTerminals = {
  readonly terminals: readonly Client[];
  /** The terminals had just been started, so this is the first chat that one of them opened. */
  readonly isFirstChat: boolean;
};

/**
 * The running terminals that may be showing a chat which the daemon runs, given when a terminal attached to that chat.
 */
export function findTerminals(attachedAtMs: number, traces: Traces, clients: readonly Client[]): PossibleTerminals {
  const daemonClients = clients.filter(({ chats, isServer }) => !isServer && chats.length === 0);
  const startedBefore = daemonClients.filter(({ startedAtMs = Infinity }) => startedAtMs <= attachedAtMs);
  const justStarted = startedBefore
    .filter(({ startedAtMs = 0 }) => startedAtMs > attachedAtMs - FIRST_CHAT_WITHIN_MS)
    .sort((a, b) => (a.startedAtMs ?? 0) - (b.startedAtMs ?? 0));
  const earlierAttachmentsMs = listAttachmentsBefore(attachedAtMs, traces);

  // Goes through the new terminals, oldest first. A group of them is ruled out once as many other chats have been
  // opened as the group has terminals, since each terminal then has its first chat.
  let withoutChat: Client[] = [];
  for (const [index, terminal] of justStarted.entries()) {
    withoutChat.push(terminal);
    const fromMs = withoutChat[0]?.startedAtMs ?? 0;
    const untilMs = justStarted[index + 1]?.startedAtMs ?? attachedAtMs;
    const openedChats = earlierAttachmentsMs.filter((atMs) => fromMs <= atMs && atMs < untilMs).length;
    if (openedChats >= withoutChat.length) withoutChat = [];
  }
  if (withoutChat.length > 0) return { terminals: withoutChat, isFirstChat: true };
  return { terminals: startedBefore, isFirstChat: false };
}

/**
 * The times at which terminals attached to the locked chats, keeping only those before `beforeMs`. A chat that no
 * terminal attached to gives 0.
 */
export function listAttachmentsBefore(beforeMs: number, { locks }: Traces): number[] {
  return locks.map((lock) => lock.attachedAtMs ?? 0).filter((atMs) => atMs < beforeMs);
}

/**
 * For a hook: the process ids of the terminals that may be showing a chat. If some of them have had input since
 * `typedSinceMs`, only those are returned. Undefined if no terminal opened the chat.
 */
export function findTerminalIds(home: string, chat: string, typedSinceMs: number): number[] | undefined {
  const traces = readTraces(home);
  const attachedAtMs = traces.locks.find((lock) => lock.chat === chat)?.attachedAtMs;
  if (attachedAtMs === undefined) return undefined;
  const { terminals } = findTerminals(attachedAtMs, traces, listClients(traces));
  const pids = terminals.map(({ pid }) => pid);
  const typedIn = pids.filter((pid) => mayHaveHadInput(pid, typedSinceMs));
  return typedIn.length > 0 ? typedIn : pids;
}

export function readModifiedMs(path: string): number | undefined {
  try {
    return Math.floor(statSync(path).mtimeMs);
  } catch {
    // These files come and go with Codex's processes, so a file that cannot be examined is treated as absent.
    return undefined;
  }
}
