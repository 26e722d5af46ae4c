import { recordLabel } from "../../app/eta/record.js";
import type { Board, BoardRow } from "../../app/live/board.js";
import { DAY_MS, formatTurn, formatWindow } from "../../core/format.js";
import type { State } from "../../core/status/state.js";
import { roughly } from "./estimate.js";
import { rest } from "./figures.js";
import { stallsBriefly } from "./stalls.js";
import { type Cell, table } from "./table.js";
import { paint, paragraphs, type Style, wrap } from "./text.js";
import type { View } from "./view.js";

const STYLES: Readonly<Record<State, Style>> = {
  "needs-input": "red",
  ready: "green",
  working: "cyan",
  waiting: "dim",
};

export function needsUser({ state }: BoardRow): boolean {
  return state === "needs-input" || state === "ready";
}

export function renderBoard({ chats, stalls, free_s }: Board, view: View, chosen?: BoardRow): string {
  const { terminal, nowMs } = view;
  const heading = paint(
    terminal,
    "bold",
    wrap(`${view.calendar.label(nowMs, "HH:mm")} · ${summary(chats, free_s, nowMs)}`, terminal.width),
  );
  const rows = table<BoardRow>(
    terminal,
    [
      { head: "", cell: (row) => ({ text: row === chosen ? "›" : "", style: "bold" }) },
      { head: "State", cell: ({ state }) => ({ text: state, style: STYLES[state] }) },
      { head: "For", cell: ({ since }) => formatTurn(nowMs - Date.parse(since)), right: true },
      { head: "Project", cell: ({ project }) => project ?? "", shrinksTo: 8 },
      {
        head: "Chat",
        cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
        fromWidth: 100,
        shrinksTo: 14,
      },
      { head: "Source", cell: ({ source }) => source ?? "", fromWidth: 120 },
      { head: "Why", cell: whyCell, fromWidth: 60 },
      { head: "Needs you in", cell: (row) => windowCell(row, view), shrinksTo: 16 },
      {
        head: "Title",
        cell: ({ title, chat, file }) => title ?? (chat ? view.shortId(chat) : recordLabel(file ?? "")),
        shrinksTo: 6,
      },
    ],
    chats.slice(0, view.limit),
  );
  return paragraphs(
    heading,
    chats.length > 0 && rows + rest(view, chats.length, "more", "more"),
    stallsBriefly(stalls, view),
  );
}

/** Answers "where do I look, and is there time for coffee?" */
function summary(chats: readonly BoardRow[], freeS: number | null, nowMs: number): string {
  const waiting = chats.filter((row) => needsUser(row) && !isHeldByLimit(row, nowMs)).length;
  if (waiting > 0) return `${waiting} of ${chats.length} ${waiting === 1 ? "needs" : "need"} you now`;
  if (chats.length === 0) return "no current chats";
  return freeS === null ? "nobody needs you" : `nobody needs you, and likely nobody will for ${roughly(freeS)}`;
}

function windowCell(row: BoardRow, view: View): Cell {
  const { p10_s, p50_s, p90_s, basis, unusual } = row;
  if (isHeldByLimit(row, view.nowMs)) return `at ${resetLabel(Date.parse(row.resets_at ?? ""), view)}`;
  if (row.reason === "limit" && row.resets_at === null) return "when it resets";
  if (needsUser(row)) return "now";
  if (unusual === "silent") return { text: "unusually silent", style: "yellow" };
  if (p10_s === null || p90_s === null) return { text: basis ? "window expired" : "unknown", style: "dim" };
  const window = formatWindow(p10_s * 1000, p90_s * 1000);
  if (unusual) return { text: `${window}, unusually long`, style: "yellow" };
  return p50_s === null
    ? `${window}${basis === "declared" ? " declared" : ""}`
    : `~${roughly(p50_s)} (${window})${basis === "guess" ? " with guess" : ""}`;
}

function isHeldByLimit({ resets_at }: BoardRow, nowMs: number): boolean {
  return resets_at !== null && Date.parse(resets_at) > nowMs;
}

function resetLabel(atMs: number, { calendar, nowMs }: View): string {
  return calendar.label(atMs, atMs - nowMs < DAY_MS ? "HH:mm" : "MM-dd HH:mm");
}

/** Why it has stopped or, while it works, at what. */
function whyCell({ reason, phase }: BoardRow): Cell {
  const isBad = reason === "limit" || reason === "error" || reason === "crashed";
  return { text: reason ?? phase ?? "", style: isBad ? "yellow" : undefined };
}
