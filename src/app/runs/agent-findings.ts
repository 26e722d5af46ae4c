import { findLoggedAtMs, rewindChat } from "../../core/chat.js";
import { NAMELESS_LOG_PREFIX } from "../../core/events.js";
import type { Finding } from "../../core/runs/findings.js";
import { findStalls } from "../../core/runs/findings.js";
import { withProof } from "../../core/runs/verdict.js";
import { gatherEvidence } from "../../core/status/evidence.js";
import { chatStatus } from "../../core/status/status.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { contains, type TimeRange } from "../../core/time/range.js";
import { findSource, listAgentProcesses } from "../../sources/index.js";
import { loadChats } from "../../store/archive/load-chats.js";
import { listSuspectChats } from "../../store/queries/chats.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";

/** A finding, and when it was, or failing that when its log was last written. */
export type ChatFinding = {
  readonly chat: ListedChat;
  finding: Finding;
  readonly orderMs: number;
  /** Its chat has shown something so lately that the run may still be going. */
  readonly isCurrent: boolean;
  /** Its process is known to be there. */
  readonly isAlive: boolean;
};

/** What the transcripts, logs and hooks of these chats show, each up to its `horizonMs`. */
export async function loadChatFindings(
  { store, host, nowMs, range }: Scope,
  chats: readonly ListedChat[],
  horizonMs: (chat: string) => number,
): Promise<ChatFinding[]> {
  const [suspects, processes] = [await listSuspectChats(store.db), listAgentProcesses(host)];
  const byId = new Map(chats.flatMap((chat) => (suspects.has(chat.id) ? [[chat.id, chat]] : [])));
  const placed: ChatFinding[] = [];
  for await (const stored of loadChats(store.db, [...byId.keys()])) {
    const chat = byId.get(stored.id);
    if (!chat) continue;
    const loaded = rewindChat(stored, horizonMs(stored.id));
    const process = processes.get(stored.id);
    const { isCurrent } = chatStatus(gatherEvidence(loaded), process, nowMs);
    const isAlive = process?.pid !== undefined && !process.isGone;
    for (const finding of findStalls(loaded, findSource(chat.source)))
      placed.push({ chat, finding, orderMs: finding.atMs ?? findLoggedAtMs(loaded), isCurrent, isAlive });
  }
  return joinNameless(placed, range);
}

function isNameless({ id, seen_ms }: ListedChat): boolean {
  return id.startsWith(NAMELESS_LOG_PREFIX) && seen_ms === null;
}

/** How far a text log's last write may lie from the kill that a transcript implies. */
const SAME_KILL_MS = MINUTE_MS;

/**
 * A text log names no chat. Its kill is that of a transcript which lost a task of that name, or lost one just then. A
 * log that was copied has a later time, and goes to the one earlier kill in the range that has no log, if there is just one.
 */
function joinNameless(placed: readonly ChatFinding[], range: TimeRange): ChatFinding[] {
  return placed.filter(({ chat, finding: { message }, orderMs }) => {
    if (!message || !isNameless(chat)) return true;
    const unlogged = placed.filter(({ finding }) => !finding.message && finding.labels && finding.atMs !== null);
    const matched = unlogged.findLast(({ orderMs: atMs, finding: { labels, certainty } }) => {
      const waitedMs = certainty === "quiet" ? (message.afterMs ?? 0) : 0;
      const isJustThen = orderMs >= atMs - SAME_KILL_MS && orderMs <= atMs + waitedMs + SAME_KILL_MS;
      return isJustThen || (message.label !== undefined && labels?.includes(message.label));
    });
    const earlier = unlogged.filter(
      (one) =>
        one.finding.kind === "killed-background" &&
        !one.isCurrent &&
        one.orderMs < orderMs &&
        contains(range, one.orderMs),
    );
    const same = matched ?? (earlier.length === 1 && message.label === undefined ? earlier[0] : undefined);
    if (!same) return true;
    const evidence = withProof(same.finding.evidence, "a log holds the kill message");
    same.finding = { ...same.finding, kind: "killed-background", certainty: "confirmed", evidence, message };
    return false;
  });
}
