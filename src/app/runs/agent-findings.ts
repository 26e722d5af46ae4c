/** Loads the stalls that the agents' own records show: their transcripts, logs and hooks. */

import { findLoggedAtMs, rewindChat } from "../../core/chat.js";
import { NAMELESS_LOG_PREFIX } from "../../core/events.js";
import { type Finding, findStalls } from "../../core/runs/findings.js";
import { isUnclear, type KillMessage } from "../../core/runs/verdict.js";
import { gatherEvidence } from "../../core/status/evidence.js";
import { chatStatus } from "../../core/status/status.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { contains, type TimeRange } from "../../core/time/time-range.js";
import { findSource, listAgentProcesses } from "../../sources/index.js";
import { loadChats } from "../../store/archive/load-chats.js";
import { listSuspectChats } from "../../store/queries/chats.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";

export type ChatFinding = {
  readonly chat: ListedChat;
  finding: Finding;
  /** The finding's time, or if that is unknown, when the chat's log was last written. */
  readonly orderMs: number;
  /** The run may still be going: its chat was active recently, and its process is not known to have gone. */
  readonly isCurrent: boolean;
  /** The agent's process is known to be running. */
  readonly isAlive: boolean;
};

/**
 * Finds the stalls in these chats. `getHorizonMs` gives, for a chat's id, the time after which its events are ignored.
 */
export async function loadChatFindings(
  { store, host, nowMs, range }: Scope,
  chats: readonly ListedChat[],
  getHorizonMs: (chat: string) => number,
): Promise<ChatFinding[]> {
  const suspectIds = await listSuspectChats(store.db);
  const processes = listAgentProcesses(host);
  const suspects = new Map(chats.filter(({ id }) => suspectIds.has(id)).map((chat) => [chat.id, chat]));

  const findings: ChatFinding[] = [];
  for await (const stored of loadChats(store.db, [...suspects.keys()])) {
    const chat = suspects.get(stored.id);
    if (!chat) continue;
    const loaded = rewindChat(stored, getHorizonMs(stored.id));
    const process = processes.get(stored.id);
    const status = chatStatus(gatherEvidence(loaded), process, nowMs);
    const isAlive = process?.pid !== undefined && !process.isGone;
    const isGone = process?.isGone === true || status.reason === "crashed";
    // The process that has gone may be an earlier run's, and then the chat has not ended.
    const isCurrent = status.isCurrent && !(isGone && status.state === "ended");
    for (const recorded of findStalls(loaded, findSource(chat.source))) {
      const isDeathKnown = isGone && isUnclear(recorded);
      const finding: Finding = isDeathKnown ? { ...recorded, proof: { type: "process-exited" } } : recorded;
      findings.push({ chat, finding, orderMs: finding.atMs ?? findLoggedAtMs(loaded), isCurrent, isAlive });
    }
  }
  return mergeNamelessLogs(findings, range);
}

/**
 * A plain-text log names no chat, so it is stored as a chat of its own. Where a transcript shows the same kill, the
 * log's kill message confirms the transcript's finding, and is not counted as a second stall.
 */
function mergeNamelessLogs(findings: readonly ChatFinding[], range: TimeRange): ChatFinding[] {
  const kept: ChatFinding[] = [];
  for (const candidate of findings) {
    const { killMessage } = candidate.finding;
    const sameKill =
      killMessage && isNamelessLog(candidate.chat)
        ? findSameKill(findings, killMessage, candidate.orderMs, range)
        : undefined;
    if (!sameKill) {
      kept.push(candidate);
      continue;
    }
    sameKill.finding = {
      ...sameKill.finding,
      kind: "killed-background",
      certainty: "confirmed",
      proof: { type: "kill-message-in-other-log" },
      killMessage,
    };
  }
  return kept;
}

function isNamelessLog({ id, seen_ms }: ListedChat): boolean {
  return id.startsWith(NAMELESS_LOG_PREFIX) && seen_ms === null;
}

/** How far a text log's last write may lie from the time of the kill that a transcript implies. */
const SAME_KILL_MS = MINUTE_MS;

/**
 * Finds the transcript's finding that a log's kill message is about: one whose killed task has the message's label, or
 * whose task was killed at about the time that the log was written.
 */
function findSameKill(
  findings: readonly ChatFinding[],
  message: KillMessage,
  loggedAtMs: number,
  range: TimeRange,
): ChatFinding | undefined {
  const withoutMessage = findings.filter(
    ({ finding }) => !finding.killMessage && finding.lostTaskLabels && finding.atMs !== null,
  );
  const match = withoutMessage.findLast(({ orderMs, finding }) => {
    // A transcript that does not record the kill ends where the agent began to wait.
    const waitedMs = finding.certainty === "quiet" ? (message.afterMs ?? 0) : 0;
    const isSameTime = loggedAtMs >= orderMs - SAME_KILL_MS && loggedAtMs <= orderMs + waitedMs + SAME_KILL_MS;
    return isSameTime || (message.label !== undefined && finding.lostTaskLabels?.includes(message.label));
  });
  if (match || message.label !== undefined) return match;

  // A log that was copied has a later modification time. So it is matched with an earlier kill in the range, provided
  // that there is exactly one.
  const earlierKills = withoutMessage.filter(
    ({ finding, isCurrent, orderMs }) =>
      finding.kind === "killed-background" && !isCurrent && orderMs < loggedAtMs && contains(range, orderMs),
  );
  return earlierKills.length === 1 ? earlierKills[0] : undefined;
}
