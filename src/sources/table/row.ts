import type { EventData, Stated } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import { SECOND_MS } from "../../core/time/durations.js";

const ROLES: readonly (readonly [RegExp, EventData])[] = [
  [/^(?:user|human|me|you|person|customer|prompt)$/, { kind: "prompt" }],
  [/^(?:assistant|ai|bot|chatbot|model|agent|llm|gpt|chatgpt|claude|gemini|copilot)$/, { kind: "reply" }],
  [/^(?:tool|function)(?:[ _-]?(?:use|call|result|output))?$/, { kind: "result" }],
  [/^(?:system|developer)$/, { kind: "note" }],
];

export type Row = {
  readonly chat: string;
  readonly role: string;
  /** Its time, as it stands in the table. */
  readonly typed: string;
  readonly project: string;
  readonly stated: Stated | undefined;
};

/** `onUnread` is told of each optional cell that holds something else than it should. */
export function readRow(
  record: Fields,
  columns: Columns,
  readNumber: Cells["number"],
  onUnread: (cell: string) => void,
): Row {
  const cell = (heading: string | undefined): string => {
    const value = heading === undefined ? undefined : record[heading];
    const typed = typeof value === "number" ? String(value) : (name(value) ?? "");
    // An export puts an apostrophe before what a spreadsheet would run as a formula.
    return typed.trim().replace(/^'(?=[=+\-@\uff1d\uff0b\uff0d\uff20])/, "");
  };
  return {
    chat: cell(columns.chat),
    role: cell(columns.role).normalize("NFKC").toLowerCase().replace(/[.:]$/, ""),
    typed: columns.date ? `${cell(columns.date)} ${cell(columns.clock)}`.trim() : cell(columns.timestamp),
    project: cell(columns.path) || cell(columns.project),
    stated:
      columns.gap || columns.trigger
        ? readStated({
            text: (column) => cell(columns[column]),
            number: readNumber,
            reportUnread: (column) => onUnread(`${columns[column] ?? column} ${quoteCell(cell(columns[column]))}`),
          })
        : undefined,
  };
}

/** Undefined for a role that nem does not know. */
export function eventOfRole(role: string): EventData | undefined {
  return ROLES.find(([pattern]) => pattern.test(role))?.[1];
}

/** A message is stored with its file, so it quotes too little to hold a prompt from a shifted column. */
export function quoteCell(cell: string): string {
  return `"${cell.length > 32 ? `${cell.slice(0, 12)}…` : cell}"`;
}

const TRIGGERS = ["prompt", "answer", "automatic"] as const;
const OUTCOMES = ["done", "asked", "interrupted", "error", "unfinished"] as const;
const GAPS = ["agent", "human", "none"] as const;

/** One row's cells. */
export type Cells = {
  text(column: Column): string;
  /** Reads a number by the table's decimal mark. */
  number(typed: string): number | undefined;
  /** Takes note of a cell that holds something else than it should, and is taken as empty. */
  reportUnread(column: Column): void;
};

/** What a row of nem's own export says beyond its role. Another table's column of the same name says nothing. */
export function readStated(cells: Cells): Stated | undefined {
  const checked = <Value>(column: Column, value: Value | undefined): Value | undefined => {
    if (value === undefined && cells.text(column) !== "") cells.reportUnread(column);
    return value;
  };
  const oneOf = <Word extends string>(words: readonly Word[], column: Column): Word | undefined =>
    words.find((word) => word === cells.text(column).toLowerCase());
  const gap = oneOf(GAPS, "gap");
  const trigger = oneOf(TRIGGERS, "trigger");
  const outcome = trigger && oneOf(OUTCOMES, "outcome");
  if (trigger && !outcome) cells.reportUnread("outcome");
  if (gap) checked("trigger", trigger);
  if (!trigger || !outcome) return gap && { gap };
  const turn = {
    trigger,
    outcome,
    lengthMs: checked("duration", readLengthMs(cells, "duration")),
    isFinished: !/^(?:0(?:[.,]0+)?|false|no?)$/i.test(cells.text("finished")),
    model: name(cells.text("model")),
    branch: name(cells.text("branch")),
    calls: checked("calls", readCount(cells, "calls")),
    blockedMs: checked("blocked", readLengthMs(cells, "blocked")),
  };
  return { gap, turn };
}

function readLengthMs(cells: Cells, column: Column): number | undefined {
  const seconds = cells.number(cells.text(column).replace(/\s*s(?:ec(?:onds?)?)?$/i, ""));
  return seconds === undefined ? undefined : Math.round(seconds * SECOND_MS);
}

/** A count has no fraction, so `1.200` can only be a thousand. `2.000` is left to the table's decimal mark. */
function readCount(cells: Cells, column: Column): number | undefined {
  const count = cells.number(cells.text(column).replace(/^([1-9]\d{0,2})[.,](?!000)(\d{3})$/, "$1$2"));
  return Number.isInteger(count) ? count : undefined;
}

/** A column's usual names, the best first. Case, spaces and punctuation do not count. */
const NAMES = {
  chat: "chat chatid conversationid conversation sessionid session threadid thread",
  role: "role sender speaker author authorrole from",
  timestamp: "timestamp createdat createtime datetime sentat time ts created date",
  date: "date day",
  clock: "time",
  project: "project projectname repository repo",
  path: "projectpath cwd",
  // The rest are those of `nem export --kind events`.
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

export type Column = keyof typeof NAMES;
const COLUMNS = Object.keys(NAMES).filter((name): name is Column => name in NAMES);
export type Columns = Partial<Record<Column, string>>;

export const REQUIRED_COLUMNS = ["chat", "role", "timestamp"] as const;

/** Which of these headings is which column. `date` and `clock` are set only where the time is split over two. */
export function matchColumns(headings: readonly string[]): Columns {
  // A heading may carry a unit or a zone: "Timestamp (UTC)".
  const plain = headings.map((heading) =>
    heading
      .slice(0, 80)
      .toLowerCase()
      .replace(/\(.*\)|utc\W*$|[^a-z]/g, ""),
  );
  const find = (column: Column): string | undefined =>
    NAMES[column]
      .split(" ")
      .map((name) => headings[plain.indexOf(name)])
      .find((heading) => heading !== undefined);
  const [timestamp, date, clock] = [find("timestamp"), find("date"), find("clock")];
  const split = date !== undefined && timestamp === clock ? { date, clock } : {};
  return {
    ...Object.fromEntries(COLUMNS.map((column) => [column, find(column)])),
    date: undefined,
    clock: undefined,
    ...split,
  };
}

export function listMissingColumns(headings: readonly string[]): string[] {
  const columns = headings.length > 1 ? matchColumns(headings) : {};
  return REQUIRED_COLUMNS.filter((column) => columns[column] === undefined);
}
