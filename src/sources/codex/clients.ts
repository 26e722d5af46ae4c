/**
 * Which of Codex's processes has which chat. Whichever runs a chat holds `thread-writer-locks/<chat>.lock`, and removes
 * it on letting go. By default that is one daemon, and each terminal is only its client. A terminal touches
 * `tui-thread-reference-capabilities/<chat>` as it takes a chat up. Every process holds a `.lock` in a folder of its own
 * below `tmp/`, which dates its start. Nothing names a chat's terminal, so these times narrow down which it can be.
 */

import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";
import { findProcessesNamed, listOpenFiles, mayHaveHadInput, readCommand } from "../../platform/processes/inspect.js";

/** `attachedAtMs` is when a terminal last took the chat up, if one did. */
export type Lock = {
  readonly chat: string;
  readonly path: string;
  readonly atMs: number;
  readonly attachedAtMs?: number;
};

/** The folder of a process, which a killed one leaves behind. */
type Start = { readonly name: string; readonly atMs: number };

/** What the files alone show. It is cheap to read, and changes whenever a process starts, or takes or leaves a chat. */
export type Traces = {
  readonly locks: readonly Lock[];
  readonly starts: readonly Start[];
  /** When a process last made or removed its folder. */
  readonly lastStartOrExitMs: number;
};

export type Client = {
  readonly pid: number;
  /** Undefined for a process of another Codex home. */
  readonly startedAtMs: number | undefined;
  /** The chats that it runs itself. */
  readonly chats: readonly string[];
  /** It runs chats for other programs: the daemon, or an editor's server. */
  readonly isServer: boolean;
};

export const LOCKS_FOLDER = "thread-writer-locks";
export const ATTACHMENTS_FOLDER = "tui-thread-reference-capabilities";

export function readTraces(home: string): Traces {
  const locks = listPathsOrEmpty(join(home, LOCKS_FOLDER)).flatMap((path) => {
    const chat = findLockedChat(path);
    if (chat === undefined) return [];
    const attachedAtMs = readModifiedMs(join(home, ATTACHMENTS_FOLDER, chat));
    return { chat, path, atMs: readModifiedMs(path) ?? 0, attachedAtMs };
  });
  const parents = listPathsOrEmpty(join(home, "tmp")).filter((path) => basename(path).startsWith("arg0"));
  const starts = parents.flatMap(listPathsOrEmpty).flatMap((path) => {
    const atMs = readModifiedMs(join(path, ".lock"));
    return atMs === undefined ? [] : { name: basename(path), atMs };
  });
  return { locks, starts, lastStartOrExitMs: Math.max(0, ...parents.map((path) => readModifiedMs(path) ?? 0)) };
}

/** The running processes of Codex that this one can see. */
export function listClients({ starts }: Traces): Client[] {
  return findProcessesNamed(/codex/).map((pid) => {
    const files = listOpenFiles(pid);
    const folders = new Set(files.map((path) => basename(dirname(path))));
    return {
      pid,
      startedAtMs: starts.find(({ name }) => folders.has(name))?.atMs,
      chats: files.flatMap((path) => findLockedChat(path) ?? []),
      isServer: readCommand(pid).includes("app-server"),
    };
  });
}

/** The chat whose lock a path is, if it is one. */
export function findLockedChat(path: string): string | undefined {
  return basename(dirname(path)) === LOCKS_FOLDER ? /^([\w-]+)\.lock$/.exec(basename(path))?.[1] : undefined;
}

/** A terminal opens its first chat within a second or two, unless it has something to ask first. */
const FIRST_CHAT_WITHIN_MS = 10_000;

/** The running terminals of which one may show a chat of the daemon's. It `isFirst` if they were started for it. */
export function findTerminals(
  attachedAtMs: number,
  { locks }: Traces,
  clients: readonly Client[],
): { readonly terminals: readonly Client[]; readonly isFirst: boolean } {
  const older = clients.filter(
    ({ startedAtMs = Infinity, chats, isServer }) => !isServer && chats.length === 0 && startedAtMs <= attachedAtMs,
  );
  const recent = older.filter(({ startedAtMs = 0 }) => startedAtMs > attachedAtMs - FIRST_CHAT_WITHIN_MS);
  const earlierMs = locks.map((lock) => lock.attachedAtMs ?? 0).filter((atMs) => atMs < attachedAtMs);
  // From the oldest on, terminals are ruled out once as many chats have been opened as there were terminals.
  let waiting: Client[] = [];
  const byStart = recent.sort((a, b) => (a.startedAtMs ?? 0) - (b.startedAtMs ?? 0));
  for (const [index, terminal] of byStart.entries()) {
    waiting.push(terminal);
    const fromMs = waiting[0]?.startedAtMs ?? 0;
    const untilMs = byStart[index + 1]?.startedAtMs ?? attachedAtMs;
    if (earlierMs.filter((atMs) => fromMs <= atMs && atMs < untilMs).length >= waiting.length) waiting = [];
  }
  return waiting.length > 0 ? { terminals: waiting, isFirst: true } : { terminals: older, isFirst: false };
}

/** For a hook: the terminals that may show a chat, and have been typed in since then. Undefined if no terminal opened it. */
export function findTerminalIds(home: string, chat: string, typedSinceMs: number): number[] | undefined {
  const traces = readTraces(home);
  const attachedAtMs = traces.locks.find((lock) => lock.chat === chat)?.attachedAtMs;
  if (attachedAtMs === undefined) return undefined;
  const pids = findTerminals(attachedAtMs, traces, listClients(traces)).terminals.map(({ pid }) => pid);
  const typedIn = pids.filter((pid) => mayHaveHadInput(pid, typedSinceMs));
  return typedIn.length > 0 ? typedIn : pids;
}

export function readModifiedMs(path: string): number | undefined {
  try {
    return Math.floor(statSync(path).mtimeMs);
  } catch {
    return undefined;
  }
}
