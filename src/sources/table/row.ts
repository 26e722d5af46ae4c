/** Matches a table's headings to the columns that nem knows, and reads one row's cells by them. */

import type { EventData, Stated } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import { SECOND_MS } from "../../core/time/durations.js";

/** Each column's usual headings, the best first. Case, spaces and punctuation do not count. */
const HEADINGS = {
  chat: "chat chatid conversationid conversation sessionid session threadid thread",
  role: "role sender speaker author authorrole from",
  timestamp: "timestamp createdat createtime datetime sentat time ts created date",
  date: "date day",
  clock: "time",
  project: "project projectname repository repo",
  path: "projectpath cwd",
  // The remaining columns are those of `nem export --kind events`.
  gap: "countsas",
  trigger: "trigger",
  outcome: "outcome",
  duration: "durations",
  finished: "finished",
  model: "model",
  branch: "branch",
  calls: "toolcalls",
  blocked: "blockeds",
} as const;

type Column = keyof typeof HEADINGS;

/** The heading under which one table has each column. */
export type Columns = Partial<Record<Column, string>>;

export type Row = {
  readonly chat: string;
  readonly role: string;
  /** The row's time, as it is written in the table. */
  readonly timeText: string;
  readonly project: string;
  readonly stated: Stated | undefined;
};

/** A cell that a message can cite. `where` is its position, such as "line 3". */
export type ExampleCell = { readonly where: string; readonly text: string };

/** One row's cells. */
type Cells = {
  text(column: Column): string;
  /** Reads a number by the table's decimal mark. */
  number(text: string): number | undefined;
  /** Reports an optional cell whose value is invalid. The cell then counts as empty. */
  reportUnread(column: Column): void;
};

const COLUMNS = Object.keys(HEADINGS).filter((column): column is Column => column in HEADINGS);

export const REQUIRED_COLUMNS = ["chat", "role", "timestamp"] as const;

const ROLES: readonly (readonly [RegExp, EventData])[] = [
  [/^(?:user|human|me|you|person|customer|prompt)$/, { kind: "prompt" }],
  [/^(?:assistant|ai|bot|chatbot|model|agent|llm|gpt|chatgpt|claude|gemini|copilot)$/, { kind: "reply" }],
  [/^(?:tool|function)(?:[ _-]?(?:use|call|result|output))?$/, { kind: "result" }],
  [/^(?:system|developer)$/, { kind: "note" }],
];

const TRIGGERS = ["prompt", "answer", "automatic"] as const;
const OUTCOMES = ["done", "asked", "interrupted", "error", "unfinished"] as const;
const GAPS = ["agent", "human", "none"] as const;

/** The apostrophe that an export puts before text which a spreadsheet would run as a formula. */
const FORMULA_GUARD = /^'(?=[=+\-@\uff1d\uff0b\uff0d\uff20])/;

/** Finds each column among the headings. `date` and `clock` are set only where the time is split over two columns. */
export function matchColumns(headings: readonly string[]): Columns {
  const plainHeadings = headings.map(simplifyHeading);
  const columns: Columns = {};
  for (const column of COLUMNS) {
    const best = HEADINGS[column].split(" ").find((usual) => plainHeadings.includes(usual));
    columns[column] = best === undefined ? undefined : headings[plainHeadings.indexOf(best)];
  }
  // "time" beside "date" is only the time of day, unless a better heading has the whole timestamp.
  const isTimeSplit = columns.date !== undefined && columns.timestamp === columns.clock;
  return isTimeSplit ? columns : { ...columns, date: undefined, clock: undefined };
}

/** Keeps only a heading's letters, without a unit or a zone such as that of "Timestamp (UTC)". */
function simplifyHeading(heading: string): string {
  return heading
    .slice(0, 80)
    .toLowerCase()
    .replace(/\(.*\)|utc\W*$|[^a-z]/g, "");
}

export function listMissingColumns(headings: readonly string[]): string[] {
  const columns = headings.length > 1 ? matchColumns(headings) : {};
  return REQUIRED_COLUMNS.filter((column) => columns[column] === undefined);
}

/**
 * Reads one row. `onUnread` is called with the heading and the quoted text of each optional cell whose value is
 * invalid.
 */
export function readRow(
  record: Fields,
  columns: Columns,
  readNumber: Cells["number"],
  onUnread: (cell: string) => void,
): Row {
  const cell = (column: Column): string => readCell(record, columns[column]);
  let stated: Stated | undefined;
  if (columns.gap || columns.trigger) {
    const reportUnread = (column: Column): void => onUnread(`${columns[column] ?? column} ${quoteCell(cell(column))}`);
    stated = readStated({ text: cell, number: readNumber, reportUnread });
  }
  return {
    chat: cell("chat"),
    role: cell("role").normalize("NFKC").toLowerCase().replace(/[.:]$/, ""),
    timeText: columns.date ? `${cell("date")} ${cell("clock")}`.trim() : cell("timestamp"),
    project: cell("path") || cell("project"),
    stated,
  };
}

function readCell(record: Fields, heading: string | undefined): string {
  if (heading === undefined) return "";
  const value = record[heading];
  const text = typeof value === "number" ? String(value) : (name(value) ?? "");
  return text.trim().replace(FORMULA_GUARD, "");
}

/** The event that a row of this role stands for. Undefined for a role that nem does not know. */
export function findEventForRole(role: string): EventData | undefined {
  return ROLES.find(([pattern]) => pattern.test(role))?.[1];
}

/**
 * Quotes a cell for a message. Messages are stored, so a long cell is cut: it may be a prompt from a shifted column.
 */
export function quoteCell(cell: string): string {
  const shown = cell.length > 32 ? `${cell.slice(0, 12)}…` : cell;
  return `"${shown}"`;
}

/**
 * Reads the extra columns of nem's own export. Undefined if their values are not an export's, as in another table that
 * happens to have the same headings.
 */
function readStated(cells: Cells): Stated | undefined {
  const gap = readWord(cells, "gap", GAPS);
  const trigger = readWord(cells, "trigger", TRIGGERS);
  if (!trigger) {
    if (!gap) return undefined;
    // A valid gap shows that the row is an export's, so its trigger should be empty or valid too.
    reportIfUnread(cells, "trigger", trigger);
    return { gap };
  }
  const outcome = readWord(cells, "outcome", OUTCOMES);
  if (!outcome) {
    cells.reportUnread("outcome");
    return gap ? { gap } : undefined;
  }
  const turn = {
    trigger,
    outcome,
    lengthMs: readLengthMs(cells, "duration"),
    isFinished: !/^(?:0(?:[.,]0+)?|false|no?)$/i.test(cells.text("finished")),
    model: name(cells.text("model")),
    branch: name(cells.text("branch")),
    calls: readCount(cells, "calls"),
    blockedMs: readLengthMs(cells, "blocked"),
  };
  return { gap, turn };
}

function readWord<Word extends string>(cells: Cells, column: Column, words: readonly Word[]): Word | undefined {
  const text = cells.text(column).toLowerCase();
  return words.find((word) => word === text);
}

/** Reads seconds, which may be followed by their unit. */
function readLengthMs(cells: Cells, column: Column): number | undefined {
  const seconds = cells.number(cells.text(column).replace(/\s*s(?:ec(?:onds?)?)?$/i, ""));
  reportIfUnread(cells, column, seconds);
  return seconds === undefined ? undefined : Math.round(seconds * SECOND_MS);
}

/**
 * Reads a whole number. A count has no fraction, so `1.200` can only mean 1200. `2.000` could be 2 or 2000, and is read
 * by the table's decimal mark.
 */
function readCount(cells: Cells, column: Column): number | undefined {
  const number = cells.number(cells.text(column).replace(/^([1-9]\d{0,2})[.,](?!000)(\d{3})$/, "$1$2"));
  const count = Number.isInteger(number) ? number : undefined;
  reportIfUnread(cells, column, count);
  return count;
}

/** Reports a cell that is not empty, and yet gave no value. */
function reportIfUnread(cells: Cells, column: Column, value: unknown): void {
  if (value === undefined && cells.text(column) !== "") cells.reportUnread(column);
}
