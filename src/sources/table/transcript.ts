/** Any other chat, as rows of a chat, a role and a time. */

import { Calendar } from "../../core/calendar.js";
import type { EventData, Stated } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import { keyOf } from "../../core/hash.js";
import { TABLE_THREAD } from "../../core/threads.js";
import { type DateOrder, orderShownBy } from "../../core/typed-time.js";
import { Failure } from "../../platform/errors.js";
import type { Reading } from "../reading/reading.js";
import type { Format } from "../source.js";
import { type Columns, columnsOf, missingColumns } from "./columns.js";
import { statedIn } from "./stated.js";
import { cellTime } from "./times.js";

const ROLES: readonly (readonly [RegExp, EventData])[] = [
  [/^(?:user|human|me|you|person|customer|prompt)$/, { kind: "prompt" }],
  [/^(?:assistant|ai|bot|chatbot|model|agent|llm|gpt|chatgpt|claude|gemini|copilot)$/, { kind: "reply" }],
  [/^(?:tool|function)(?:[ _-]?(?:use|call|result|output))?$/, { kind: "result" }],
  [/^(?:system|developer)$/, { kind: "note" }],
];

type Row = {
  where: string;
  chat: string;
  role: string;
  typed: string;
  project: string;
  isUtc: boolean;
  stated: Stated | undefined;
};

/** The order of day and month may be settled by the last row, so no row is read before then. */
type Pending = { rows: Row[]; bad: string[]; unread: string[]; headings: string; columns: Columns };
const pendingOf = new WeakMap<Reading, Pending>();

const NOTE = { kind: "note" } as const;
const MOST_NAMED = 5;

export const transcript: Format = {
  name: "table",
  version: 1,
  isReadWhole: true,

  claims: (record) => missingColumns(Object.keys(record)).length === 0,

  read(record, file) {
    const pending = pendingIn(file);
    const headings = Object.keys(record);
    if (pending.headings !== headings.join())
      Object.assign(pending, { headings: headings.join(), columns: columnsOf(headings) });
    const row = rowOf(record, pending, whereIn(file));
    // Files that were joined repeat their header.
    if (row.role !== pending.columns.role?.trim().toLowerCase()) pending.rows.push(row);
  },

  skipLine: (file) => void pendingIn(file).bad.push(`${whereIn(file)}: it is not a JSON object`),

  finish(file) {
    const { rows, bad, unread } = pendingIn(file);
    file.hints = { ...file.hints, zone: file.hints.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone };
    const order = file.hints.dateOrder ?? orderOf(rows);
    const [local, utc] = [new Calendar(file.hints.zone), new Calendar("UTC")];
    const times = rows.map(({ typed, isUtc }) => cellTime(typed, isUtc ? utc : local, order));
    const unsettled = rows[times.indexOf("ambiguous")];
    if (unsettled) {
      throw new Failure(
        `${unsettled.where}: ${shown(unsettled.typed)} could be day-first or month-first. ` +
          "Import it with --date-order day-first or --date-order month-first.",
      );
    }
    const strangers = new Map<string, string>();
    const repeats = new Map<number, number>();
    for (const [index, { where, chat, role, typed, project, stated }] of rows.entries()) {
      const atMs = times[index];
      const lacking = chat === "" ? "chat" : role === "" ? "role" : typed === "" ? "timestamp" : undefined;
      if (lacking || typeof atMs !== "number") {
        bad.push(`${where}: ${lacking ? `it has no ${lacking}` : `${shown(typed)} ${atMs}`}`);
        continue;
      }
      const data = ROLES.find(([pattern]) => pattern.test(role))?.[1];
      if (!data && !strangers.has(role)) strangers.set(role, `${shown(role)} (first on ${where})`);
      const key = keyOf(`${chat} ${data?.kind} ${atMs}`);
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
      const thread = file.thread(chat, TABLE_THREAD);
      thread.metadata.cwd ??= name(project);
      thread.add(keyOf(String(key), repeats.get(key)), atMs, stated ? { ...(data ?? NOTE), stated } : (data ?? NOTE));
    }
    file.badRows = bad.length;
    if (bad.length > 0 && repeats.size === 0) throw new Failure(`no row could be read. ${listed(bad)}`);
    if (bad.length > 0) file.remarks.push(`skipped ${listed(bad)}`);
    if (unread.length > 0) file.remarks.push(`could not read, and left unknown, ${listed(unread)}`);
    if (strangers.size > 0) {
      file.remarks.push(
        `counted as neither user nor assistant: the role ${[...strangers.values()].slice(0, MOST_NAMED).join(", ")}`,
      );
    }
  },
};

function listed(faults: readonly string[]): string {
  return (
    faults.slice(0, MOST_NAMED).join("; ") +
    (faults.length > MOST_NAMED ? `; and ${faults.length - MOST_NAMED} more` : "")
  );
}

function pendingIn(file: Reading): Pending {
  const pending = pendingOf.get(file) ?? { rows: [], bad: [], unread: [], headings: "", columns: {} };
  pendingOf.set(file, pending);
  return pending;
}

function whereIn({ line, item }: Reading): string {
  return item > 0 ? `item ${item}` : `line ${line}`;
}

function rowOf(record: Fields, { columns, unread }: Pending, where: string): Row {
  const cell = (heading: string | undefined): string => {
    const value = heading === undefined ? undefined : record[heading];
    const typed = typeof value === "number" ? String(value) : (name(value) ?? "");
    // An export puts an apostrophe before what a spreadsheet would run as a formula.
    return typed.trim().replace(/^'(?=[=+\-@\uff1d\uff0b\uff0d\uff20])/, "");
  };
  return {
    where,
    chat: cell(columns.chat),
    role: cell(columns.role).normalize("NFKC").toLowerCase().replace(/[.:]$/, ""),
    typed: columns.date ? `${cell(columns.date)} ${cell(columns.clock)}`.trim() : cell(columns.timestamp),
    project: cell(columns.path) || cell(columns.project),
    stated:
      columns.gap || columns.trigger
        ? statedIn(
            (column) => cell(columns[column]),
            (column) => unread.push(`${where}: ${columns[column] ?? column} ${shown(cell(columns[column]))}`),
          )
        : undefined,
    isUtc: /utc/i.test(columns.timestamp ?? ""),
  };
}

function orderOf(rows: readonly Row[]): DateOrder | undefined {
  const [dayFirst, monthFirst] = ["day-first", "month-first"].map((order) =>
    rows.find(({ typed }) => orderShownBy(typed) === order),
  );
  if (dayFirst && monthFirst) {
    throw new Failure(
      `${dayFirst.where} has the day first (${shown(dayFirst.typed)}), and ${monthFirst.where} the month ` +
        `(${shown(monthFirst.typed)}). Mend one, or choose with --date-order.`,
    );
  }
  return dayFirst ? "day-first" : monthFirst && "month-first";
}

/** A message is stored with its file, so it quotes too little to hold a prompt from a shifted column. */
function shown(cell: string): string {
  return `"${cell.length > 32 ? `${cell.slice(0, 12)}…` : cell}"`;
}
