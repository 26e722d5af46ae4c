/** What Codex's locks and processes show of each chat: that it is open, left, gone, or has been given its permission. */

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { ProcessStatus, Terminal } from "../../core/status/process.js";
import type { Requests } from "../../core/status/state.js";
import type { Environment } from "../../platform/environment.js";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";
import {
  findUnlockedFiles,
  isProcessGone,
  listChildren,
  listOpenFiles,
  mayHaveHadInput,
  measureAgeMs,
  readCommand,
  readProcessVariables,
} from "../../platform/processes/inspect.js";
import { readForeignDatabase } from "../../platform/sqlite.js";
import type { Client, Lock, Traces } from "./clients.js";
import {
  ATTACHMENTS_FOLDER,
  findLockedChat,
  findTerminals,
  LOCKS_FOLDER,
  listClients,
  readModifiedMs,
  readTraces,
} from "./clients.js";
import { codexHome } from "./home.js";

type Scan = {
  readonly fingerprint: string;
  readonly clients: readonly Client[];
  /** The chats whose lock is there, with no holder in sight. */
  readonly unheld: readonly string[];
  readonly statuses: ReadonlyMap<string, ProcessStatus>;
};

/** A scan reads a file of every process, and the follower asks every second. */
let lastScan: Scan | undefined;

export function listOpenChats(environment: Environment): ReadonlyMap<string, ProcessStatus> {
  const home = codexHome(environment);
  const lockedAtMs = readModifiedMs(join(home, LOCKS_FOLDER));
  // Older clients keep no locks.
  if (lockedAtMs === undefined) return new Map();
  const traces = readTraces(home);
  const fingerprint = JSON.stringify([home, lockedAtMs, traces]);
  if (lastScan?.fingerprint !== fingerprint || isOutdated(lastScan)) lastScan = scan(home, traces, fingerprint);
  return lastScan.statuses;
}

/** Neither a kill nor a server's taking over a stale lock changes any file. */
function isOutdated({ clients, unheld }: Scan): boolean {
  if (clients.some(({ pid }) => isProcessGone(pid, undefined))) return true;
  const takers = unheld.length > 0 ? clients.filter(({ isServer }) => isServer) : [];
  return takers.some(({ pid }) => listOpenFiles(pid).some((path) => unheld.includes(findLockedChat(path) ?? "")));
}

/** The folder keeps a file for every chat that there ever was. Their ids sort by time, and only late ones can be current. */
const LATEST_CHATS = 200;

const GONE: ProcessStatus = { status: "open", atMs: 0, isGone: true };

function scan(home: string, traces: Traces, fingerprint: string): Scan {
  const statuses = new Map<string, ProcessStatus>();
  // A chat that a terminal has had, and that has no lock, runs nowhere. A new process sweeps stale locks away.
  for (const path of listPathsOrEmpty(join(home, ATTACHMENTS_FOLDER)).sort().slice(-LATEST_CHATS)) {
    const chat = basename(path);
    if (!existsSync(join(home, LOCKS_FOLDER, `${chat}.lock`))) statuses.set(chat, GONE);
  }
  const clients = traces.locks.length > 0 ? listClients(traces) : [];
  const findHolder = ({ chat }: Lock): Client | undefined => clients.find(({ chats }) => chats.includes(chat));
  const unheld = traces.locks.filter((lock) => !findHolder(lock));
  const stale = findUnlockedFiles(unheld.map(({ path }) => path));
  for (const lock of traces.locks) {
    const holder = findHolder(lock);
    const open = { status: "open", atMs: 0, isGone: false, home, attachedAtMs: lock.attachedAtMs } as const;
    if (holder) statuses.set(lock.chat, { ...open, ...describeHolder(lock, holder, traces, clients) });
    else statuses.set(lock.chat, stale.includes(lock.path) ? GONE : open);
  }
  return { fingerprint, clients, unheld: unheld.map(({ chat }) => chat), statuses };
}

function describeHolder(
  lock: Lock,
  holder: Client,
  traces: Traces,
  clients: readonly Client[],
): Partial<ProcessStatus> {
  const { pid, startedAtMs = 0, chats, isServer } = holder;
  const { attachedAtMs } = lock;
  const held = { atMs: Math.max(lock.atMs, startedAtMs), host: pid };
  if (attachedAtMs === undefined) return isServer ? held : { ...held, pid };
  const later = traces.locks.filter((other) => (other.attachedAtMs ?? 0) > attachedAtMs);
  if (!isServer) {
    const leftAtMs = later.findLast(({ chat }) => chats.includes(chat))?.attachedAtMs;
    return { ...held, pid, terminals: [{ pid, leftAtMs }] };
  }
  // An editor's server, which has taken the chat over from a terminal.
  if (!readCommand(pid).includes("--managed-daemon")) return held;
  const moves = later.flatMap((other) => findMove(other, traces, clients) ?? []);
  const terminals = findTerminals(attachedAtMs, traces, clients).terminals.map(
    (terminal): Terminal => moves.findLast((move) => move.pid === terminal.pid) ?? { pid: terminal.pid },
  );
  return { ...held, terminals };
}

/** A command opens a chat this soon after it is typed. */
const COMMAND_DELAY_MS = 5000;

/** The terminal that left its chat for this one, as on `/clear`, if only one was typed in. */
function findMove({ attachedAtMs = 0 }: Lock, traces: Traces, clients: readonly Client[]): Terminal | undefined {
  const { terminals, isFirst } = findTerminals(attachedAtMs, traces, clients);
  const isRunning = (startedAtMs: number): boolean => clients.some((client) => client.startedAtMs === startedAtMs);
  const previousMs = Math.max(...traces.locks.map((lock) => lock.attachedAtMs ?? 0).filter((ms) => ms < attachedAtMs));
  // It could also be the first chat of a terminal that has gone since, with or without removing its folder.
  const mayBeOfClosedTerminal =
    traces.lastStartOrExitMs > attachedAtMs || traces.starts.some(({ atMs }) => atMs > previousMs && !isRunning(atMs));
  if (isFirst || mayBeOfClosedTerminal) return undefined;
  const [typedIn, ...others] = terminals.filter(({ pid }) => mayHaveHadInput(pid, attachedAtMs - COMMAND_DELAY_MS));
  return typedIn && others.length === 0 ? { pid: typedIn.pid, leftAtMs: attachedAtMs } : undefined;
}

/** No hook and no record tells of an approval. The command's process does at once, and Codex's log within 10 seconds. */
export function hasAnswers(chat: string, requests: Requests, { host, home }: ProcessStatus, nowMs: number): boolean {
  const askedAtMs = requests.open[0]?.atMs ?? nowMs;
  if (host !== undefined && countApprovedCommands(chat, host, nowMs - askedAtMs) >= requests.open.length) return true;
  return home !== undefined && countLoggedAnswers(chat, home, requests.firstAtMs) >= requests.count;
}

/** A command that starts sooner after a request was sent along with it, and needed no permission. */
const QUICKEST_ANSWER_MS = 300;

/** The chat's commands that began after the request, outside the sandbox. One inside it needed no permission. */
function countApprovedCommands(chat: string, host: number, requestAgeMs: number): number {
  const calls = listChildren(host)
    .filter((pid) => measureAgeMs(pid) < requestAgeMs - QUICKEST_ANSWER_MS)
    .filter((pid) => !/(?:^|\/)(?:bwrap|codex[\w-]*)$/.test(readCommand(pid)[0] ?? "codex"))
    .map(readProcessVariables)
    .flatMap(({ CODEX_THREAD_ID: thread, CODEX_TOOL_CALL_ID: call }) => (thread === chat && call ? call : []));
  return new Set(calls).size;
}

/** It counts rows, and takes no text out of the log. */
const ANSWERS_QUERY = `
  select count(*) as answers from logs
  where thread_id = ? and ts >= ? and ts * 1000 + ts_nanos / 1000000 >= ? and target = 'codex_core::session::handlers'
    and (feedback_log_body like '% op=ExecApproval {%' or feedback_log_body like '% op=PatchApproval {%')`;

function countLoggedAnswers(chat: string, home: string, sinceMs: number): number {
  const log = listPathsOrEmpty(home)
    .filter((path) => /^logs_\d+\.sqlite$/.test(basename(path)))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .at(-1);
  if (log === undefined) return 0;
  try {
    const [row] = readForeignDatabase(log, ({ select }) =>
      select(ANSWERS_QUERY, chat, Math.floor(sinceMs / 1000), sinceMs),
    );
    return Number(row?.answers);
  } catch {
    // The log is Codex's own affair, and may be locked or have changed its form. The request then stands.
    return 0;
  }
}
