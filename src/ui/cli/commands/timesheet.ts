import { extname } from "node:path";
import { loadConfig } from "../../../app/config/file.js";
import { type Timesheet, timesheetReport } from "../../../app/reports/timesheet/timesheet.js";
import { groupBy } from "../../../core/collections.js";
import { printable } from "../../../core/printable.js";
import type { Period } from "../../../core/time/calendar.js";
import { MINUTE_MS } from "../../../core/time/durations.js";
import { overlap } from "../../../core/time/range.js";
import { UsageError } from "../../../platform/errors.js";
import { toJson } from "../../shared/files/json.js";
import {
  listFileRemarks,
  TIMESHEET_FORMAT_NAMES,
  TIMESHEET_FORMATS,
  type TimesheetFormatName,
} from "../../shared/files/timesheet-formats.js";
import { explainEmptyReport } from "../../shared/labels/empty-report.js";
import {
  describeDateRange,
  groupIntoSheetRows,
  roundEntriesForDisplay,
  SHEET_COLUMNS,
  type SheetRow,
  type ShownEntry,
  totalSentences,
} from "../../shared/labels/timesheet.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { type Cell, type Column, noteHiddenRows, renderTable } from "../terminal/table.js";
import { paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

const BY_EXTENSION: Readonly<Record<string, TimesheetFormatName>> = { ".csv": "csv", ".md": "markdown", ".ics": "ics" };
/** Any month fits. */
const WEEKS_SHOWN = 6;

export default defineCommand(timesheetReport, {
  options: {
    format: { choices: TIMESHEET_FORMAT_NAMES, describe: "Write a file for an invoice or a time tracker" },
    out: { describe: "A file, in place of standard output. A .csv, .md or .ics needs no --format" },
    ...LIST_OPTIONS,
    ...JSON_OPTION,
  },
  examples: {
    "nem timesheet --period last-week": "Every project, day by day",
    "nem timesheet Acme --period last-month --round 15m --out acme.md": "One client's hours, for an invoice",
  },
  async run(context, args) {
    const { json, out } = args;
    if (json && args.format) throw new UsageError("--format cannot be combined with --json");
    const name = args.format ?? (json ? undefined : BY_EXTENSION[extname(out ?? "").toLowerCase()]);
    if (out !== undefined && !name && !json)
      throw new UsageError(
        `say what --out (${out}) is to hold: --format ${TIMESHEET_FORMAT_NAMES.join(", ")}, or --json`,
      );
    const [limit, write] = [readLimit(args) ?? WEEKS_SHOWN, await openOutput(context, out)];
    const answer = await timesheetReport.run(context, args);
    const { data: sheet, scope } = answer;
    if (!name)
      return out === undefined ? present(context, args, answer, renderTimesheet, limit) : write([`${toJson(sheet)}\n`]);

    const settings = { ...loadConfig(context.dataFolder, context.home).timesheet, ...args };
    const isEmpty = sheet.entries.length === 0 && sheet.total.unattended_s === 0;
    if (isEmpty) context.note(explainEmptyReport(scope));
    await write(TIMESHEET_FORMATS[name].write(sheet, scope, settings));
    if (out !== undefined && out !== "-") context.note(`Wrote ${printable(out)}`);
    if (scope.isDemo) context.note(DEMO_LABEL);
    if (!isEmpty) context.note(listFileRemarks(sheet, name, settings).join("\n"));
  },
});

type Row = SheetRow & { readonly isTotal?: true };

export function renderTimesheet(sheet: Timesheet, view: View): string | false {
  const { terminal, calendar } = view;
  if (sheet.entries.length === 0 && sheet.total.unattended_s === 0) return false;
  const entries = roundEntriesForDisplay(sheet, MINUTE_MS);
  const weeks = [
    ...groupBy(entries, ({ date }) => calendar.periodAt("week", calendar.instant(new Date(`${date}T12:00Z`))).startMs),
  ];
  const heading = [view.label, describeDateRange(entries), `${sheet.count} time, in hours and minutes`]
    .filter(Boolean)
    .join(" · ");
  return paragraphs(
    paint(terminal, "bold", wrap(heading, terminal.width)) + noteHiddenRows(view, weeks.length, "earlier week"),
    ...weeks
      .slice(-view.limit)
      .map(([startMs, own]) => weekTable(calendar.periodAt("week", startMs), rowsOf(own, sheet), view)),
    weeks.length > 1 &&
      renderTable(terminal, [nameColumn("All weeks"), totalColumn, SHEET_COLUMNS.hours], rowsOf(entries, sheet)),
    totalSentences(sheet)
      .map((sentence, index) => (index === 0 ? wrap(sentence, terminal.width) : remark(terminal, sentence)))
      .join("\n"),
  );
}

function rowsOf(entries: readonly ShownEntry[], { by }: Timesheet): Row[] {
  return [...groupIntoSheetRows(entries, by), { name: "Total", entries, isTotal: true }];
}

function cellOf({ isTotal }: Row, entries: readonly ShownEntry[]): Cell {
  return entries.length === 0
    ? { text: "·", style: "dim" }
    : { text: SHEET_COLUMNS.total.cell({ entries }), style: isTotal && "bold" };
}

function nameColumn(head: string): Column<Row> {
  return { head, cell: ({ name, isTotal }) => ({ text: name, style: isTotal && "bold" }), shrinksTo: 10 };
}

const totalColumn: Column<Row> = {
  ...SHEET_COLUMNS.total,
  cell: (row) => cellOf({ ...row, isTotal: true }, row.entries),
};

const WEEK_WIDTH = 8 * "  Mon 09".length;
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

function weekTable(week: Period, rows: readonly Row[], { calendar, range, terminal }: View): string {
  // Long names need the room of the days with no work.
  const isTight = rows.some(({ name }) => name.length > terminal.width - WEEK_WIDTH);
  const worked = new Set(rows.at(-1)?.entries.map(({ date }) => date));
  const days = calendar
    .periodsOver("day", overlap(week, range))
    .filter(({ key }) => !isTight || worked.has(key))
    .map(
      ({ key, startMs }): Column<Row> => ({
        head: `${WEEKDAYS[calendar.local(startMs).getDay()]} ${key.slice(-2)}`,
        cell: (row) =>
          cellOf(
            row,
            row.entries.filter(({ date }) => date === key),
          ),
        right: true,
      }),
    );
  return renderTable(terminal, [nameColumn(week.key), ...days, totalColumn], rows);
}
