import type { Board, BoardRow } from "../../app/live/board.js";
import type { Calendar } from "../../core/calendar.js";
import { DAY_MS, formatWindow } from "../../core/format.js";
import type { State } from "../../core/status/state.js";
import { roughly } from "./figures.js";
import type { Tone, Toned } from "./tone.js";

export const STATE_TONES: Readonly<Record<State, Tone>> = {
  "needs-input": "bad",
  ready: "good",
  working: "busy",
  waiting: "quiet",
};

type Clock = { readonly calendar: Calendar; readonly nowMs: number };

export function needsUser({ state }: BoardRow): boolean {
  return state === "needs-input" || state === "ready";
}

/** Those that are waiting for the person, and not for a limit to end. */
export function waitingRows(chats: readonly BoardRow[], nowMs: number): BoardRow[] {
  return chats.filter((row) => needsUser(row) && !isHeldByLimit(row, nowMs));
}

/** Answers "where do I look, and is there time for coffee?" */
export function boardSummary({ chats, free_s: freeS }: Board, nowMs: number): string {
  const waiting = waitingRows(chats, nowMs).length;
  if (waiting > 0) return `${waiting} of ${chats.length} ${waiting === 1 ? "needs" : "need"} you now`;
  if (chats.length === 0) return "no current chats";
  return freeS === null ? "nobody needs you" : `nobody needs you, and likely nobody will for ${roughly(freeS)}`;
}

export function whenNeeded(row: BoardRow, clock: Clock): Toned {
  const { p10_s, p50_s, p90_s, basis, unusual } = row;
  if (isHeldByLimit(row, clock.nowMs)) return { text: `at ${resetLabel(Date.parse(row.resets_at ?? ""), clock)}` };
  if (row.reason === "limit" && row.resets_at === null) return { text: "when it resets" };
  if (needsUser(row)) return { text: "now" };
  if (unusual === "silent") return { text: "unusually silent", tone: "doubtful" };
  if (p10_s === null || p90_s === null) return { text: basis ? "window expired" : "unknown", tone: "quiet" };
  const window = formatWindow(p10_s * 1000, p90_s * 1000);
  if (unusual) return { text: `${window}, unusually long`, tone: "doubtful" };
  return {
    text:
      p50_s === null
        ? `${window}${basis === "declared" ? " declared" : ""}`
        : `~${roughly(p50_s)} (${window})${basis === "guess" ? " with guess" : ""}`,
  };
}

function isHeldByLimit({ resets_at }: BoardRow, nowMs: number): boolean {
  return resets_at !== null && Date.parse(resets_at) > nowMs;
}

function resetLabel(atMs: number, { calendar, nowMs }: Clock): string {
  return calendar.label(atMs, atMs - nowMs < DAY_MS ? "HH:mm" : "MM-dd HH:mm");
}

/** Why it has stopped or, while it works, at what. */
export function whyOrWhat({ reason, phase }: BoardRow): Toned {
  const isBad = reason === "limit" || reason === "error" || reason === "crashed";
  return { text: reason ?? phase ?? "", tone: isBad ? "doubtful" : undefined };
}
