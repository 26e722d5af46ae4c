/** Draws the board of `nem watch`, once or as a frame of the live screen. */

import { recordLabel } from "../../../../app/eta-record.js";
import type { Board, BoardLimit, BoardRow } from "../../../../app/live/board.js";
import { printable } from "../../../../core/printable.js";
import { formatTurn } from "../../../../core/time/durations.js";
import type { LimitWords } from "../../../shared/labels/board.js";
import {
  boardSummary,
  describeLimit,
  describePlace,
  describeReasonOrPhase,
  describeWhenNeeded,
  MAY_ASK_NOTE,
  mayAskSooner,
  stateLabel,
} from "../../../shared/labels/board.js";
import { renderLatestStalls } from "../../terminal/stalls.js";
import { type Column, noteHiddenRows, renderTable, tonedCell } from "../../terminal/table.js";
import { headline, paint, paragraphs, remark, wrap } from "../../terminal/text.js";
import type { View } from "../../terminal/view.js";

/** In a terminal with fewer columns than this, a row's branch and pane go on a line of their own. */
const PLACE_COLUMNS_FROM_WIDTH = 110;

const INDENT = "    ";

/** A row has no room for `MAY_ASK_NOTE` at 80 columns, so its window gets this mark, and the table a footnote. */
const MAY_ASK_MARK = "*";

/** The layout options of the live screen. A board that is printed once has none. */
type LiveLayout = {
  /** The row with the cursor. The command that resumes a chat is shown only for this row. */
  readonly chosen: BoardRow | undefined;
  /** Whether the screen is so short that each row gets only one line. */
  readonly isCompact: boolean;
};

export function renderBoard(board: Board, view: View, live?: LiveLayout): string {
  const { chats, stalls, limits } = board;
  const { terminal, nowMs } = view;
  const heading = `${view.calendar.label(nowMs, "HH:mm")} · ${boardSummary(board, nowMs)}`;
  return paragraphs(
    headline(terminal, heading),
    chats.length > 0 &&
      renderRows(chats.slice(0, view.limit), view, live) + noteHiddenRows(view, chats.length, "more", "more"),
    live?.chosen && renderChosen(live.chosen, view, live.isCompact),
    renderLatestStalls(stalls, view),
    limits.length > 0 && renderLimits(limits, view),
  );
}

function renderRows(rows: readonly BoardRow[], view: View, live: LiveLayout | undefined): string {
  const { terminal } = view;
  const [head, ...lines] = renderTable(terminal, listColumns(view, live?.chosen), rows).split("\n");
  const body = rows.flatMap((row, index) => {
    // The resume command is shown only for a chat that the user may have closed. A chat that is running, or has a
    // terminal pane, is still open somewhere.
    const mayBeClosed = !live && row.state === "ready" && row.pane === null;
    return [
      lines[index],
      ...(live?.isCompact ? [] : renderPlaceLine(row, view, INDENT)),
      ...(mayBeClosed ? renderResumeLine(row, view, INDENT) : []),
    ];
  });
  const footnotes = rows.some(mayAskSooner)
    ? [remark(terminal, `${MAY_ASK_MARK} ${MAY_ASK_NOTE}, for a permission`)]
    : [];
  return [head, ...body, ...footnotes].join("\n");
}

/** Shows, under the table, the chosen row's lines that the table has no room for. */
function renderChosen(row: BoardRow, view: View, isCompact: boolean): string {
  return [...(isCompact ? renderPlaceLine(row, view, "") : []), ...renderResumeLine(row, view, "")].join("\n");
}

function renderPlaceLine(row: BoardRow, { terminal }: View, indent: string): string[] {
  const place = terminal.width < PLACE_COLUMNS_FROM_WIDTH ? describePlace(row) : "";
  return place ? [paint(terminal, "dim", wrap(place, terminal.width, indent))] : [];
}

function listColumns(view: View, chosen: BoardRow | undefined): Column<BoardRow>[] {
  return [
    { head: "", cell: (row) => ({ text: row === chosen ? "›" : "", style: "bold" }) },
    { head: "State", cell: (row) => tonedCell(stateLabel(row)) },
    { head: "For", cell: ({ since }) => formatTurn(view.nowMs - Date.parse(since)), right: true },
    { head: "Project", cell: ({ project }) => project ?? "", shrinksTo: 8 },
    { head: "Branch", cell: ({ branch }) => branch ?? "", fromWidth: PLACE_COLUMNS_FROM_WIDTH, shrinksTo: 10 },
    { head: "Pane", cell: ({ pane }) => pane ?? "", fromWidth: PLACE_COLUMNS_FROM_WIDTH },
    {
      head: "Chat",
      cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
      fromWidth: 130,
      shrinksTo: 14,
    },
    { head: "Source", cell: ({ source }) => source ?? "", fromWidth: 150 },
    { head: "Why", cell: (row) => tonedCell(describeReasonOrPhase(row)), fromWidth: 60, shrinksTo: 14 },
    { head: "Needs you in", cell: (row) => tonedCell(describeWhenNeeded(row, view, MAY_ASK_MARK)), shrinksTo: 26 },
    {
      head: "Title",
      cell: ({ chat_name, chat, file }) => chat_name ?? (chat ? view.shortId(chat) : recordLabel(file ?? "")),
      // What a chat wants matters more than its name, whose first words are enough to tell it apart.
      shrinksTo: 6,
      shrinksFirst: true,
    },
  ];
}

/**
 * Renders the command that resumes a chat. It is meant to be copied, so it is never truncated. A long one is broken
 * only after `&&`, where a shell continues on the next line.
 */
function renderResumeLine({ resume }: BoardRow, { terminal }: View, indent: string): string[] {
  if (resume === null) return [];
  const isTooLong = indent.length + resume.length > terminal.width;
  const halves = isTooLong ? /^(.* &&) (.*)$/s.exec(resume) : null;
  const lines = halves?.[2] ? halves.slice(1) : [resume];
  return lines.map((line) => paint(terminal, "dim", indent + printable(line)));
}

function renderLimits(limits: readonly BoardLimit[], view: View): string {
  return renderTable<LimitWords>(
    view.terminal,
    [
      { head: "Usage limit", cell: ({ name }) => name, shrinksTo: 11 },
      { head: "Per", cell: ({ window }) => window, right: true },
      { head: "Used", cell: ({ used }) => tonedCell(used), right: true },
      { head: "Resets", cell: ({ resets }) => resets },
      { head: "As of", cell: ({ seen }) => seen },
    ],
    limits.map((limit) => describeLimit(limit, view)),
  );
}
