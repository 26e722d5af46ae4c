import { recordLabel } from "../../app/eta/record.js";
import type { Board, BoardRow } from "../../app/live/board.js";
import { formatTurn } from "../../core/format.js";
import { boardSummary, STATE_TONES, whenNeeded, whyOrWhat } from "../words/board.js";
import { stallsBriefly } from "./stalls.js";
import { rest, table, tonedCell } from "./table.js";
import { paint, paragraphs, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderBoard(board: Board, view: View, chosen?: BoardRow): string {
  const [{ chats, stalls }, { terminal, nowMs }] = [board, view];
  const heading = paint(
    terminal,
    "bold",
    wrap(`${view.calendar.label(nowMs, "HH:mm")} · ${boardSummary(board, nowMs)}`, terminal.width),
  );
  const rows = table<BoardRow>(
    terminal,
    [
      { head: "", cell: (row) => ({ text: row === chosen ? "›" : "", style: "bold" }) },
      { head: "State", cell: ({ state }) => tonedCell({ text: state, tone: STATE_TONES[state] }) },
      { head: "For", cell: ({ since }) => formatTurn(nowMs - Date.parse(since)), right: true },
      { head: "Project", cell: ({ project }) => project ?? "", shrinksTo: 8 },
      {
        head: "Chat",
        cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
        fromWidth: 100,
        shrinksTo: 14,
      },
      { head: "Source", cell: ({ source }) => source ?? "", fromWidth: 120 },
      { head: "Why", cell: (row) => tonedCell(whyOrWhat(row)), fromWidth: 60 },
      { head: "Needs you in", cell: (row) => tonedCell(whenNeeded(row, view)), shrinksTo: 26 },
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
