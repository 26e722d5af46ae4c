/** Any other chat, as rows of a chat, a role and a time. */

import { type DecimalMark, readNumber } from "../../core/numbers.js";
import { TABLE_SOURCE } from "../../core/thread-traits.js";
import { Calendar } from "../../core/time/calendar.js";
import type { DateOrder } from "../../core/time/parse-time.js";
import { Failure } from "../../platform/errors.js";
import type { Format } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import type { Source } from "../source.js";
import { TableChats } from "./chats.js";
import { DecimalMarkDetector } from "./decimal-mark.js";
import { findLayout, RowReader, SPLIT, type TableRecord } from "./delimited.js";
import { type Columns, eventOfRole, listMissingColumns, matchColumns, quoteCell, readRow } from "./row.js";
import { DateOrderDetector, isInRepeatedHour, readCellTime } from "./times.js";

const transcript: Format = {
  name: TABLE_SOURCE,
  version: 3,
  isReadWhole: true,
  holdsManyChats: true,
  usesHints: true,
  openText(head, file) {
    const layout = findLayout(head);
    if (!layout) return undefined;
    return new RowReader(layout, (row, line) => {
      file.line = line;
      tableIn(file).read(row);
    });
  },
  claims: (record) => listMissingColumns(Object.keys(record)).length === 0,
  read: (record, file) => tableIn(file).read(record),
  skipLine: (file) => tableIn(file).bad.add(`${whereIn(file)}: it is not a JSON object`),
  finish: (file) => tableIn(file).finish(),
};

const tables = new WeakMap<Reading, Table>();

function tableIn(file: Reading): Table {
  const known = tables.get(file);
  if (known) return known;
  const table = new Table(file);
  tables.set(file, table);
  return table;
}

class Table {
  readonly bad = new Faults();
  private readonly unread = new Faults();
  private readonly repeatedHour = new Faults();
  private readonly strangers = new Map<string, string>();
  private readonly chats = new TableChats();
  private readonly dates = new DateOrderDetector();
  private readonly order: DateOrder | undefined;
  private readonly numbers = new DecimalMarkDetector();
  /** The first pass takes it for a point, as nem's own export has it. */
  private readonly mark: DecimalMark;
  private headings = "";
  private columns: Columns = {};
  private calendar = new Calendar("UTC");

  constructor(private readonly file: Reading) {
    file.hints = { ...file.hints, zone: file.hints.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone };
    this.order = file.hints.dateOrder ?? (file.memory.dateOrder as DateOrder | undefined);
    this.mark = file.memory.decimalMark === "," ? "," : ".";
  }

  read(record: TableRecord): void {
    this.follow(Object.keys(record));
    const where = whereIn(this.file);
    const split = record[SPLIT];
    const readCell = (cell: string): number | undefined => {
      this.numbers.observe(where, cell, split?.delimiter);
      return readNumber(cell, this.mark);
    };
    const row = readRow(record, this.columns, readCell, (cell) => this.unread.add(`${where}: ${cell}`));
    const { chat, role, typed } = row;
    // Files that were joined repeat their header.
    if (role === this.columns.role?.trim().toLowerCase()) {
      this.chats.startNextTable();
      return;
    }
    const atMs = readCellTime(typed, this.calendar, this.order);
    if (!this.order) this.dates.observe(where, typed, atMs === "ambiguous");
    const lacking = chat === "" ? "chat" : role === "" ? "role" : typed === "" ? "timestamp" : undefined;
    if (lacking || typeof atMs !== "number") {
      this.bad.add(`${where}: ${lacking ? `it has no ${lacking}` : `${quoteCell(typed)} ${atMs}`}`);
      return;
    }
    if (split?.hasSurplus && row.stated?.turn) {
      this.bad.add(`${where}: it has more cells than the header, so its numbers may be in the wrong columns`);
      return;
    }
    if (isInRepeatedHour(typed, atMs, this.calendar, this.order))
      this.repeatedHour.add(`${where}: ${quoteCell(typed)}`);
    const data = eventOfRole(role);
    if (!data && !this.strangers.has(role) && this.strangers.size < MOST_NAMED)
      this.strangers.set(role, `${quoteCell(role)} (first on ${where})`);
    this.chats.add(row, atMs, data);
  }

  finish(): void {
    const { file, bad, unread, repeatedHour, strangers } = this;
    tables.delete(file);
    const order = this.dates.needed();
    const mark = this.numbers.settle();
    file.memory.dateOrder = order;
    file.memory.decimalMark = mark;
    file.isToBeRepeated = order !== undefined || mark !== this.mark;
    if (file.isToBeRepeated) return;
    this.chats.giveTo(file);
    file.badRows = bad.count;
    if (bad.count > 0 && this.chats.isEmpty) throw new Failure(`no row could be read. ${bad}`);
    if (bad.count > 0) file.remarks.push(`skipped ${bad}`);
    if (unread.count > 0) file.remarks.push(`could not read, and left unknown, ${unread}`);
    if (repeatedHour.count > 0)
      file.remarks.push(
        `may be an hour off, as the clocks went back and it gives no offset such as +01:00, ${repeatedHour}`,
      );
    if (strangers.size > 0)
      file.remarks.push(`counted as neither user nor assistant: the role ${[...strangers.values()].join(", ")}`);
  }

  /** In JSON Lines, each row has headings of its own. */
  private follow(headings: readonly string[]): void {
    if (this.headings === headings.join()) return;
    this.headings = headings.join();
    this.columns = matchColumns(headings);
    this.calendar = new Calendar(/utc/i.test(this.columns.timestamp ?? "") ? "UTC" : this.file.hints.zone);
  }
}

const MOST_NAMED = 5;

/** Counts all, and names the first few. */
class Faults {
  count = 0;
  private readonly first: string[] = [];

  add(fault: string): void {
    if (this.count++ < MOST_NAMED) this.first.push(fault);
  }

  toString(): string {
    return this.first.join("; ") + (this.count > MOST_NAMED ? `; and ${this.count - MOST_NAMED} more` : "");
  }
}

function whereIn({ line, item }: Reading): string {
  return item > 0 ? `item ${item}` : `line ${line}`;
}

export const table: Source = {
  name: TABLE_SOURCE,
  label: "A table",
  gives: [],
  verified: "run",
  places: () => [],
  formats: [transcript],
};
