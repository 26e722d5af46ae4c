/** Loads the runs as their agents recorded them, each with its finding and the `nem run` that started it. */

import type { Project } from "../../core/projects.js";
import type { Verdict } from "../../core/runs/verdict.js";
import { earliestTimestampMs, type WrappedRun } from "../../core/runs/wrapped.js";
import { linkRunsToWrappers } from "../../core/runs/wrapper-links.js";
import { listRuns } from "../../store/queries/chats.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { type ChatFinding, loadChatFindings } from "./agent-findings.js";

export type RunRecord = {
  /** Stays the same during the run and after it, so that a stall is notified only once. */
  readonly id: string;
  /** Undefined where only the command's exit status is known. */
  readonly chat?: ListedChat;
  readonly project: Project;
  readonly wrapped?: WrappedRun;
  readonly startedAtMs: number | null;
  readonly endedAtMs: number | null;
  /** The time by which the run is sorted and placed in a range: its end, where that is known. */
  readonly orderMs: number;
  readonly costUsd: number | null;
  /** Undefined if nothing is wrong. */
  readonly verdict?: Verdict;
};

/** A run as its agent's records show it. A `quiet` verdict is still provisional, since the run may be going on. */
export type AgentRun = RunRecord & Partial<Pick<ChatFinding, "isCurrent" | "isAlive">>;

/** Events after `horizonMs` are ignored. */
export async function loadAgentRuns(
  scope: Scope,
  wrappers: readonly WrappedRun[],
  deadWrappers: ReadonlySet<WrappedRun>,
  horizonMs: number,
): Promise<AgentRun[]> {
  const chats = listChatsToCheck(scope, wrappers);
  const storedRuns = await loadStoredRuns(scope, chats, horizonMs);
  const links = linkRunsToWrappers(storedRuns, wrappers, deadWrappers);

  // A command that has exited has written all that it will, so its chats are read whole, whatever times they give.
  const exitedChats = new Set<string>();
  for (const [run, wrapper] of links) {
    if (wrapper.exit) exitedChats.add(run.chat);
  }
  const findings = await loadChatFindings(scope, chats, (chat) => (exitedChats.has(chat) ? Infinity : horizonMs));

  const runs: AgentRun[] = [];
  const findingsByRunId = new Map<string, ChatFinding>();
  for (const found of findings) {
    const { chat, finding } = found;
    if (finding.ordinal !== null) {
      findingsByRunId.set(`${chat.id} ${finding.ordinal}`, found);
      continue;
    }
    const id = `${chat.id} ${finding.killMessage?.key}`;
    runs.push({ id, chat, project: chat.project, startedAtMs: null, costUsd: null, ...toRunFields(found) });
  }
  for (const stored of storedRuns) {
    const { id, listedChat: chat, startedAtMs, endedAtMs, orderMs, costUsd } = stored;
    const wrapped = links.get(stored);
    const run = { id, chat, project: chat.project, wrapped, startedAtMs, endedAtMs, orderMs, costUsd };
    const found = findingsByRunId.get(id);
    runs.push(found ? { ...run, ...toRunFields(found) } : run);
  }
  return runs;
}

/**
 * The chats that were written in the range or during one of the wrappers, that have no times, or that a wrapper names.
 */
function listChatsToCheck({ history, range }: Scope, wrappers: readonly WrappedRun[]): ListedChat[] {
  const sinceMs = wrappers.reduce((earliestMs, run) => Math.min(earliestMs, earliestTimestampMs(run)), range.startMs);
  const namedChats = new Set(wrappers.flatMap((wrapper) => wrapper.chats));
  return history.chats.filter(({ id, seen_ms }) => (seen_ms ?? Infinity) >= sinceMs || namedChats.has(id));
}

type StoredRun = Pick<RunRecord, "id" | "startedAtMs" | "endedAtMs" | "orderMs" | "costUsd"> & {
  readonly chat: string;
  readonly listedChat: ListedChat;
  /** The repository's path. */
  readonly project: string | null;
  readonly wrappedBy: string | null;
};

async function loadStoredRuns({ store }: Scope, chats: readonly ListedChat[], horizonMs: number): Promise<StoredRun[]> {
  const chatsById = new Map(chats.map((chat) => [chat.id, chat]));
  const runs: StoredRun[] = [];
  for (const row of await listRuns(store.db, [...chatsById.keys()])) {
    const listedChat = chatsById.get(row.chat);
    if (!listedChat || (row.started_at_ms ?? 0) > horizonMs) continue;
    runs.push({
      id: `${row.chat} ${row.ordinal}`,
      chat: row.chat,
      listedChat,
      project: listedChat.repository,
      wrappedBy: row.wrapped_by,
      startedAtMs: row.started_at_ms,
      endedAtMs: row.ended_at_ms,
      orderMs: row.order_ms,
      costUsd: row.cost_usd,
    });
  }
  return runs;
}

/**
 * Converts a finding to a run's fields. The finding's time is moved from the verdict to the run's end, so that a
 * wrapper's exit time can still replace it.
 */
function toRunFields({
  finding,
  orderMs,
  isCurrent,
  isAlive,
}: ChatFinding): Pick<AgentRun, "verdict" | "endedAtMs" | "orderMs" | "isCurrent" | "isAlive"> {
  return { verdict: { ...finding, atMs: undefined }, endedAtMs: finding.atMs, orderMs, isCurrent, isAlive };
}
