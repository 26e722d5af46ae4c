/**
 * Works out from Codex's locks and processes whether each chat is open, has been left by its terminal or has no process
 * any more, and whether its requests for permission have been answered.
 */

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
import {
  ATTACHMENTS_FOLDER,
  type Client,
  findLockedChat,
  findTerminals,
  LOCKS_FOLDER,
  type Lock,
  listAttachmentsBefore,
  listClients,
  readModifiedMs,
  readTraces,
  type Traces,
} from "./clients.js";
import { codexHome } from "./home.js";

/** The result of one scan of all of Codex's processes. */
type Scan = {
  /** Summarises what Codex's files showed at the time of the scan, so that a change can be detected. */
  readonly fingerprint: string;
  readonly clients: readonly Client[];
  /** The chats whose lock file exists, but is held by no process that nem can see. */
  readonly unheldChats: readonly string[];
  readonly statuses: ReadonlyMap<string, ProcessStatus>;
};

/** The last scan is kept, because a scan reads a file of every process and the follower asks every second. */
let lastScan: Scan | undefined;

/** The status of each chat's process, by chat. */
export function listOpenChats(environment: Environment): ReadonlyMap<string, ProcessStatus> {
  const home = codexHome(environment);
  const locksChangedAtMs = readModifiedMs(join(home, LOCKS_FOLDER));
  // Older clients keep no locks.
  if (locksChangedAtMs === undefined) return new Map();
  const traces = readTraces(home);
  const fingerprint = JSON.stringify([home, locksChangedAtMs, traces]);
  if (lastScan?.fingerprint !== fingerprint || isOutdated(lastScan)) lastScan = scan(home, traces, fingerprint);
  return lastScan.statuses;
}

/** Looks for the two changes that touch no file: a process was killed, or a server has taken over a stale lock. */
function isOutdated({ clients, unheldChats }: Scan): boolean {
  if (clients.some(({ pid }) => isProcessGone(pid, undefined))) return true;
  if (unheldChats.length === 0) return false;
  const isUnheldLock = (path: string): boolean => unheldChats.includes(findLockedChat(path) ?? "");
  return clients.some(({ pid, isServer }) => isServer && listOpenFiles(pid).some(isUnheldLock));
}

/**
 * The attachments folder keeps a file for every chat that a terminal ever opened. Ids sort by time, so only this many
 * of the latest are checked.
 */
const LATEST_CHATS = 200;

const GONE: ProcessStatus = { status: "open", atMs: 0, isGone: true };

function scan(home: string, traces: Traces, fingerprint: string): Scan {
  const statuses = new Map<string, ProcessStatus>();
  // A chat that a terminal once opened, and that has no lock file, is not running. Its lock was removed on exit, or by
  // a new Codex process, which clears stale locks.
  const attachments = listPathsOrEmpty(join(home, ATTACHMENTS_FOLDER)).sort().slice(-LATEST_CHATS);
  for (const path of attachments) {
    const chat = basename(path);
    if (!existsSync(join(home, LOCKS_FOLDER, `${chat}.lock`))) statuses.set(chat, GONE);
  }

  const clients = traces.locks.length > 0 ? listClients(traces) : [];
  const findHolder = ({ chat }: Lock): Client | undefined => clients.find(({ chats }) => chats.includes(chat));
  const unheldLocks = traces.locks.filter((lock) => !findHolder(lock));
  // nem may not see a lock's holder, as when it runs in a container. So a lock counts as stale only if the operating
  // system says that nobody holds it.
  const stalePaths = findUnlockedFiles(unheldLocks.map(({ path }) => path));
  for (const lock of traces.locks) {
    const holder = findHolder(lock);
    const open = { status: "open", atMs: 0, isGone: false, home, attachedAtMs: lock.attachedAtMs } as const;
    if (holder) statuses.set(lock.chat, { ...open, ...describeHolder(lock, holder, traces, clients) });
    else statuses.set(lock.chat, stalePaths.includes(lock.path) ? GONE : open);
  }
  return { fingerprint, clients, unheldChats: unheldLocks.map(({ chat }) => chat), statuses };
}

/** Which process runs a chat, and which terminals may show it. */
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

  const laterLocks = traces.locks.filter((other) => (other.attachedAtMs ?? 0) > attachedAtMs);
  // A terminal that runs its own chats has left this one if it has attached to another since.
  if (!isServer) {
    const leftAtMs = laterLocks.findLast(({ chat }) => chats.includes(chat))?.attachedAtMs;
    return { ...held, pid, terminals: [{ pid, leftAtMs }] };
  }
  // A server that is not the daemon is an editor's, which has taken the chat over from a terminal.
  if (!readCommand(pid).includes("--managed-daemon")) return held;

  const departures = laterLocks.map((other) => findDeparture(other, traces, clients));
  const terminals = findTerminals(attachedAtMs, traces, clients).terminals.map(
    (terminal): Terminal => departures.findLast((left) => left?.pid === terminal.pid) ?? { pid: terminal.pid },
  );
  return { ...held, terminals };
}

/** A slash command opens a chat this soon after it is typed. */
const COMMAND_DELAY_MS = 5000;

/**
 * The terminal that left its previous chat for this lock's chat, as on `/clear`. Undefined unless exactly one of the
 * possible terminals has had input since just before the chat was opened.
 */
function findDeparture({ attachedAtMs = 0 }: Lock, traces: Traces, clients: readonly Client[]): Terminal | undefined {
  const { terminals, isFirstChat } = findTerminals(attachedAtMs, traces, clients);
  if (isFirstChat || mayBeOfClosedTerminal(attachedAtMs, traces, clients)) return undefined;
  const [typedIn, ...others] = terminals.filter(({ pid }) => mayHaveHadInput(pid, attachedAtMs - COMMAND_DELAY_MS));
  return typedIn && others.length === 0 ? { pid: typedIn.pid, leftAtMs: attachedAtMs } : undefined;
}

/**
 * Whether a chat may be the first chat of a terminal that has since exited, or was killed and left its folder behind.
 */
function mayBeOfClosedTerminal(attachedAtMs: number, traces: Traces, clients: readonly Client[]): boolean {
  if (traces.lastStartOrExitMs > attachedAtMs) return true;
  const previousAttachmentMs = Math.max(...listAttachmentsBefore(attachedAtMs, traces));
  const isRunning = (startedAtMs: number): boolean => clients.some((client) => client.startedAtMs === startedAtMs);
  return traces.processFolders.some(({ atMs }) => atMs > previousAttachmentMs && !isRunning(atMs));
}

/**
 * Whether the person has answered all of a turn's requests for permission. No hook and no rollout record reports an
 * approval. But the approved command's process appears at once, and Codex's own log has the answer within 10 seconds.
 */
export function hasAnswers(chat: string, requests: Requests, { host, home }: ProcessStatus, nowMs: number): boolean {
  const askedAtMs = requests.open[0]?.atMs ?? nowMs;
  if (host !== undefined && countApprovedCommands(chat, host, nowMs - askedAtMs) >= requests.open.length) return true;
  return home !== undefined && countLoggedAnswers(chat, home, requests.firstAtMs) >= requests.count;
}

/**
 * A command that starts sooner than this after a request for permission cannot be the approved one. It was issued at
 * the same time, and needed no permission.
 */
const QUICKEST_ANSWER_MS = 300;
/** The programs that start a command inside the sandbox, where it needs no permission. */
const SANDBOX_PROGRAM = /(?:^|\/)(?:bwrap|codex[\w-]*)$/;

/** Counts the chat's commands that began after the request, outside the sandbox. */
function countApprovedCommands(chat: string, hostPid: number, requestAgeMs: number): number {
  const callIds = new Set<string>();
  for (const pid of listChildren(hostPid)) {
    const beganAfterRequest = measureAgeMs(pid) < requestAgeMs - QUICKEST_ANSWER_MS;
    if (!beganAfterRequest) continue;
    const [program] = readCommand(pid);
    if (program === undefined || SANDBOX_PROGRAM.test(program)) continue;
    const { CODEX_THREAD_ID: commandChat, CODEX_TOOL_CALL_ID: callId } = readProcessVariables(pid);
    if (commandChat === chat && callId) callIds.add(callId);
  }
  return callIds.size;
}

/** The query only counts rows, so that no text leaves the log. */
const ANSWERS_QUERY = `
  select count(*) as answers from logs
  where thread_id = ? and ts >= ? and ts * 1000 + ts_nanos / 1000000 >= ? and target = 'codex_core::session::handlers'
    and (feedback_log_body like '% op=ExecApproval {%' or feedback_log_body like '% op=PatchApproval {%')`;

function countLoggedAnswers(chat: string, home: string, sinceMs: number): number {
  const newestLog = listPathsOrEmpty(home)
    .filter((path) => /^logs_\d+\.sqlite$/.test(basename(path)))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .at(-1);
  if (newestLog === undefined) return 0;
  const sinceS = Math.floor(sinceMs / 1000);
  try {
    const [row] = readForeignDatabase(newestLog, ({ select }) => select(ANSWERS_QUERY, chat, sinceS, sinceMs));
    return Number(row?.answers);
  } catch {
    // The log is private to Codex, and may be locked or have changed its form. The request then counts as unanswered.
    return 0;
  }
}
