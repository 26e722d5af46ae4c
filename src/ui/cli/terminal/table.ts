import Table from "cli-table3";
import { inBatches } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import type { Calendar } from "../../../core/time/calendar.js";
import type { InstantColumn, SharedColumn } from "../../shared/columns.js";
import type { Tone, Toned } from "../../shared/figures.js";
import { localTime } from "../../shared/figures.js";
import { paint, remark, type Style, type Terminal } from "./text.js";

export type Cell = string | { readonly text: string; readonly style: Style | undefined };

export type Column<Row> = Omit<SharedColumn<Row>, "cell"> & {
  readonly cell: (row: Row) => Cell;
  /** The column may be cut down to this width when the terminal is narrow. */
  readonly shrinksTo?: number;
  /** The column appears only in a terminal at least this wide. */
  readonly fromWidth?: number;
};

const GAP = "  ";
const EDGES =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const CHARS = { ...Object.fromEntries(EDGES.split(" ").map((edge) => [edge, ""])), middle: GAP };

/** A borderless table that fits the terminal. Columns with nothing in them are left out. */
export function renderTable<Row>(terminal: Terminal, all: readonly Column<Row>[], rows: readonly Row[]): string {
  const textOf = (cell: Cell): string => printable(typeof cell === "string" ? cell : cell.text);
  const columns = all
    .filter(({ fromWidth = 0 }) => terminal.width >= fromWidth)
    .map((column) => ({ ...column, cells: rows.map((row) => styledCell(column, row)) }))
    .filter(({ cells }) => cells.some((cell) => textOf(cell) !== ""));
  const colWidths = columns.map(({ head, cells }) =>
    cells.reduce((widest, cell) => Math.max(widest, widthOf(textOf(cell))), head.length),
  );
  let excess = colWidths.reduce((total, width) => total + width + GAP.length, -GAP.length) - terminal.width;
  for (; excess > 0; excess--) {
    const slack = columns.map(({ shrinksTo = Infinity }, index) => (colWidths[index] ?? 0) - shrinksTo);
    const widest = slack.indexOf(Math.max(...slack));
    if (!((slack[widest] ?? 0) > 0)) break;
    colWidths[widest] = (colWidths[widest] ?? 0) - 1;
  }

  const painted = (cell: Cell): string =>
    typeof cell === "string" || !cell.style ? textOf(cell) : paint(terminal, cell.style, textOf(cell));
  const body = rows.map((_, index) => columns.map(({ cells }) => painted(cells[index] ?? "")));
  if (columns.some(({ head }) => head))
    body.unshift(columns.map(({ head }) => paint(terminal, "dim", printable(head))));
  const colAligns = columns.map(({ right }) => (right ? "right" : "left"));
  const style = { head: [], border: [], "padding-left": 0, "padding-right": 0, compact: true };
  const lines: string[] = [];
  // cli-table3's layout takes quadratic time, and with fixed widths the pieces line up.
  for (const some of inBatches(body, 50)) {
    const piece = new Table({ chars: CHARS, colWidths, colAligns, style });
    piece.push(...some);
    lines.push(piece.toString().replace(/ +$/gm, ""));
  }
  return lines.join("\n");
}

function styledCell<Row>(column: Column<Row>, row: Row): Cell {
  const cell = column.cell(row);
  return typeof cell === "string" && column.tone ? tonedCell({ text: cell, tone: column.tone(row) }) : cell;
}

export function timeColumn<Row>(
  { head, instant }: InstantColumn<Row>,
  calendar: Calendar,
  pattern?: string,
): Column<Row> {
  return { head, cell: (row) => localTime(calendar, instant(row), pattern) };
}

/** cli-table3 measures wide characters, and gives out only the width of a whole table. */
function widthOf(text: string): number {
  if (/^[ -~·×│▁-▏]*$/.test(text)) return text.length;
  const probe = new Table({ chars: CHARS, style: { border: [], "padding-left": 0, "padding-right": 0 } });
  probe.push([text]);
  probe.toString();
  return probe.options.colWidths[0] ?? text.length;
}

/** The line under a list that was cut, with its line break. Empty if nothing was. */
export function noteHiddenRows(
  { terminal, limit }: { readonly terminal: Terminal; readonly limit: number },
  rows: number,
  noun: string,
  plural?: string,
): string {
  return rows > limit ? `\n${remark(terminal, `… and ${count(rows - limit, noun, plural)}: add --all`)}` : "";
}

const STYLES: Readonly<Record<Tone, Style>> = {
  good: "green",
  doubtful: "yellow",
  bad: "red",
  busy: "cyan",
  quiet: "dim",
};

export function tonedCell({ text, tone }: Toned): Cell {
  return { text, style: tone && STYLES[tone] };
}
