/** Decides which notices the board calls for, and when each may be sent. `notify/` sends them. */

import { SAME_MOMENT_MS } from "../../core/status/state.js";
import { format, MINUTE_MS, SECOND_MS } from "../../core/time/durations.js";
import type { Turn } from "../../core/turns/turn.js";
import { formatWindowLength, NEARLY_USED_PERCENT } from "../../core/usage-limits.js";
import { findSource } from "../../sources/index.js";
import { DEFAULT_DONE_AFTER_MS } from "../config/settings.js";
import type { Notice } from "../notify/destinations.js";
import { stallNotice } from "../runs/stalls.js";
import type { Scope } from "../scope/scope.js";
import type { Board, BoardLimit, BoardRow } from "./board.js";
import type { LiveChat } from "./live-chats.js";

/** Someone at the keyboard answers a request within this time, and needs no notice. */
const REQUEST_STANDS_MS = 5 * SECOND_MS;
/**
 * How long a crash, error or limit must last before it is notified. A process that ends well can be gone just before
 * its last record is read, and only that record has a limit's reset.
 */
const MISHAP_STANDS_MS = 3 * SECOND_MS;
/** A queued prompt begins its turn within this time of the previous turn's end. No person types so quickly. */
const QUEUED_WITHIN_MS = SECOND_MS;
const DONE_IS_NEWS_MS = 10 * MINUTE_MS;
/**
 * How long to wait for the agent to confirm that a turn is over. Some other Stop hook may still send it back to work.
 */
const LONGEST_STOP_HOOK_MS = MINUTE_MS;

/** Every notice that the board calls for now, including those already sent. The outbox sends each only once. */
export function listNotices({ chats, stalls, limits }: Board, liveChats: readonly LiveChat[], scope: Scope): Notice[] {
  const { nowMs } = scope;
  const doneAfterMs = scope.store.config.notifyDoneAfterMs ?? DEFAULT_DONE_AFTER_MS;
  // A run that has hit a usage limit is both a stall and a row of the board. Only the stall gets a notice.
  const rows = chats.filter((row) => row.reason !== "limit" || !stalls.some(({ chat }) => chat === row.chat));
  const noticeFor = (row: BoardRow): Notice | undefined => {
    const liveChat = liveChats.find(({ chat }) => chat.id === row.chat);
    return liveChat && row.reason === "done"
      ? doneNotice(row, liveChat, doneAfterMs, nowMs)
      : rowNotice(row, liveChat, nowMs);
  };
  return [
    ...stalls.map((stall) => stallNotice(stall)).reverse(),
    ...rows.flatMap((row) => noticeFor(row) ?? []),
    ...limits
      .filter(({ used_percent }) => used_percent >= NEARLY_USED_PERCENT)
      .map((limit) => quotaNotice(limit, nowMs)),
  ];
}

/**
 * A notice about a chat. `moment` is part of its key, and sets it apart from the chat's other notices of the same kind.
 */
function chatNotice({ chat, file, project, title }: BoardRow, kind: string, moment: string, what: string): Notice {
  const subject = project ?? "A chat";
  return {
    key: `${chat ?? file} ${kind} ${moment}`,
    kind,
    chat,
    project,
    message: `${subject}${title ? ` (${title})` : ""} ${what}.`,
    untitledMessage: `${subject} ${what}.`,
    isPassing: true,
  };
}

const MISHAPS = {
  limit: { kind: "limit", what: "has hit a limit" },
  error: { kind: "failed", what: "has stopped on an error" },
  crashed: { kind: "killed", what: "has crashed" },
} as const;

function rowNotice(row: BoardRow, liveChat: LiveChat | undefined, nowMs: number): Notice | undefined {
  const { state, reason, tool, since, last, unusual, resets_at } = row;
  if (state === "needs-input") {
    const what = reason === "permission" ? `needs ${tool ? `permission for ${tool}` : "a permission"}` : "needs input";
    return { ...chatNotice(row, state, since, what), notBeforeMs: Date.parse(since) + REQUEST_STANDS_MS };
  }
  if (unusual === "silent") {
    const what = `has shown nothing for ${format(nowMs - Date.parse(last))}`;
    return { ...chatNotice(row, "silent", last, what), restsOnSilence: true };
  }
  if (reason !== "limit" && reason !== "error" && reason !== "crashed") return undefined;
  const { kind, what } = MISHAPS[reason];
  const reset = resets_at ? `, which resets in ${format(Date.parse(resets_at) - nowMs)}` : "";
  const turn = liveChat && findLastTurn(liveChat);
  return { ...chatNotice(row, kind, turn?.id ?? since, what + reset), holdMs: MISHAP_STANDS_MS };
}

function doneNotice(row: BoardRow, liveChat: LiveChat, doneAfterMs: number, nowMs: number): Notice | undefined {
  const turn = findLastTurn(liveChat);
  const endedAtMs = liveChat.status.sinceMs;
  if (turn?.typedAtMs === undefined || nowMs - endedAtMs >= DONE_IS_NEWS_MS) return undefined;
  const lengthMs = endedAtMs - turn.typedAtMs;
  if (lengthMs < doneAfterMs) return undefined;
  const notice = chatNotice(row, "done", turn.id, `is done, after ${format(lengthMs)}`);
  return { ...notice, notBeforeMs: endedAtMs + timeToConfirmEnd(liveChat, turn.typedAtMs) };
}

type LastTurn = {
  /**
   * Identifies the turn. Unlike its end time, the id is the same whether the hooks or the transcript show the turn
   * first.
   */
  readonly id: string;
  /** When the person began the work that this turn ends. Undefined if the agent began that work by itself. */
  readonly typedAtMs: number | undefined;
};

function findLastTurn({ chat }: LiveChat): LastTurn | undefined {
  const turn = chat.pending ?? chat.turns.at(-1);
  const openers = chat.signals.filter(({ says, agent }) => !agent && (says === "prompt" || says === "wake"));
  const latest = openers.at(-1);
  if (latest && (!turn || turn.endedAtMs < latest.atMs - SAME_MOMENT_MS))
    return { id: `${latest.atMs} 0`, typedAtMs: latest.says === "prompt" ? latest.atMs : undefined };
  if (!turn) return undefined;

  const distanceMs = ({ atMs }: { readonly atMs: number }): number => Math.abs(atMs - turn.startedAtMs);
  const hooked = openers
    .filter((opener) => distanceMs(opener) < SAME_MOMENT_MS)
    .sort((a, b) => distanceMs(a) - distanceMs(b))[0];
  // A turn that a Stop hook has sent back to work ends again, and each ending gets its own notice.
  const restarts = turn.events.filter((event) => event.kind === "note" && event.sendsBack).length;
  return { id: `${hooked?.atMs ?? turn.startedAtMs} ${restarts}`, typedAtMs: findTypedStart(chat.turns) };
}

/**
 * When the person began the last series of back-to-back turns. To someone who queues "then commit" and goes to lunch,
 * the series is one wait.
 */
function findTypedStart(turns: readonly Turn[]): number | undefined {
  const first = turns.findLastIndex((turn, index) => {
    const before = turns[index - 1];
    return before?.outcome !== "done" || turn.startedAtMs - before.endedAtMs > QUEUED_WITHIN_MS;
  });
  return turns.slice(first).find(({ trigger }) => trigger !== "automatic")?.startedAtMs;
}

/**
 * How long to hold a `done` notice. A reply can look like a turn's last while a call, or a Stop hook's feedback, is
 * still to come.
 */
function timeToConfirmEnd({ chat, status }: LiveChat, startedAtMs: number): number {
  const { process } = status;
  if (process?.status === "busy" && !process.isGone) return LONGEST_STOP_HOOK_MS;
  const signals = chat.signals.filter(({ atMs, agent }) => !agent && atMs > startedAtMs - SAME_MOMENT_MS);
  if (signals.some(({ says, atMs }) => says === "stopped" && atMs > status.sinceMs - SAME_MOMENT_MS)) return 0;
  return signals.length > 0 ? LONGEST_STOP_HOOK_MS : SAME_MOMENT_MS;
}

function quotaNotice({ source, limit, window_s, used_percent, resets_at }: BoardLimit, nowMs: number): Notice {
  const label = findSource(source)?.label ?? source;
  const used = `${Math.floor(used_percent)}% of its ${formatWindowLength(window_s)} limit`;
  return {
    key: `quota ${source} ${limit} ${window_s} ${resets_at}`,
    kind: "quota",
    isPassing: true,
    chat: null,
    project: null,
    message: `${label} has used ${used}, which resets in ${format(Date.parse(resets_at) - nowMs)}.`,
  };
}
