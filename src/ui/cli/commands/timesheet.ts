/** `nem timesheet`: a table for each week on screen. The files that it writes are made in `shared/files/`. */

import { extname } from "node:path";
import { loadConfig } from "../../../app/config/file.js";
import { TIMESHEET_SETTINGS } from "../../../app/config/timesheet-settings.js";
import { type Timesheet, timesheetEntriesReport, timesheetReport } from "../../../app/reports/timesheet/timesheet.js";
import type { Option } from "../../../app/use-case.js";
import { groupBy, runUnmeasured } from "../../../core/collections.js";
import { printable } from "../../../core/printable.js";
import type { Calendar, Period } from "../../../core/time/calendar.js";
import { MINUTE_MS } from "../../../core/time/durations.js";
import { overlap } from "../../../core/time/time-range.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import { documentChunks } from "../../shared/files/json.js";
import {
  listFileRemarks,
  TIMESHEET_FORMAT_NAMES,
  TIMESHEET_FORMATS,
  type TimesheetFormatName,
} from "../../shared/files/timesheet-formats.js";
import { FileRefusal } from "../../shared/files/timesheet-refusal.js";
import { WEEKDAYS } from "../../shared/formatting.js";
import { explainEmptyReport } from "../../shared/labels/empty-report.js";
import {
  clientCommand,
  describeDateRange,
  describeMissingClients,
  describeTotal,
  FLAG_NAMES,
  groupIntoSheetRows,
  isEmptySheet,
  roundEntriesForDisplay,
  SHEET_COLUMNS,
  type SheetRow,
  type ShownEntry,
  settingCommand,
} from "../../shared/labels/timesheet.js";
import { defineCommand } from "../command.js";
import { isStandardOutput, openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, prepareJson, present, readLimit } from "../present.js";
import { type Cell, type Column, noteHiddenRows, renderTable } from "../terminal/table.js";
import { headline, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

const FORMATS_BY_EXTENSION: Readonly<Record<string, TimesheetFormatName>> = {
  ".csv": "csv",
  ".md": "markdown",
  ".ics": "ics",
};

/** Six weeks are enough for any whole month. */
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
    "nem timesheet Acme --compact --out acme.ics": "A few rows a day, with start times",
  },
  async run(context, args) {
    const { out } = args;
    const name = chooseFormat(args.format, out, args.json);
    const limit = readLimit(args) ?? WEEKS_SHOWN;
    const output = await openOutput(context, out);
    const write: typeof output = (chunks) =>
      runUnmeasured(["Writing", context.onProgress], "enclosing", () => output(chunks));
    const listsStretches = name ? TIMESHEET_FORMATS[name].stepMs !== undefined : args.json;
    const answer = await (listsStretches ? timesheetReport : timesheetEntriesReport).run(context, args);
    const { data: sheet, scope } = answer;
    if (args.json) return write(documentChunks(out === undefined ? prepareJson(context, answer) : sheet));
    if (!name) return present(context, args, answer, renderTimesheet, limit);

    const settings = { ...loadConfig(context.dataFolder, context.home).timesheet, ...args };
    const isEmpty = isEmptySheet(sheet);
    if (isEmpty) context.note(explainEmptyReport(scope));
    try {
      await write(TIMESHEET_FORMATS[name].write(sheet, scope, settings));
    } catch (error) {
      throw error instanceof FileRefusal ? explainRefusal(error) : error;
    }
    if (out !== undefined && !isStandardOutput(out)) context.note(`Wrote ${printable(out)}`);
    if (scope.isDemo) context.note(DEMO_LABEL);
    if (!isEmpty) context.note(listFileRemarks(sheet, name, settings, FLAG_NAMES).join("\n"));
  },
});

/** Says what to do about a file that cannot be written, in the terms of the command line. */
function explainRefusal({ problem, message }: FileRefusal): Failure {
  switch (problem.kind) {
    case "missing-settings": {
      const flags = problem.settings.map((name) => {
        const option: Option = TIMESHEET_SETTINGS[name];
        return `--${name}${option.choices ? ` (${option.choices.join(" | ")})` : ""}`;
      });
      const commands = problem.settings.map((name) => `\`${settingCommand(name)}\``);
      return new UsageError(
        `${problem.service} needs ${flags.join(", ")}, as in your account there. To set this once: ${commands.join(", ")}.`,
      );
    }
    case "bad-email":
      return new UsageError(`--email (${problem.email}) is not an email address`);
    case "missing-clients":
      return new Failure(
        `${message} Name one with \`${clientCommand(problem.projects[0])}\`, or give a client as the target.`,
      );
    case "overfull-days":
      return new Failure(`${message} Use a smaller --round, --rounding down, --no-compact or --format csv.`);
    case "long-day":
      return new Failure(`${message} Use --format csv for that day, and --since or --until for the rest.`);
  }
}

/** The file format that the options ask for. Undefined for the screen, and for JSON. */
function chooseFormat(
  format: TimesheetFormatName | undefined,
  out: string | undefined,
  json: boolean | undefined,
): TimesheetFormatName | undefined {
  if (json && format) throw new UsageError("--format cannot be combined with --json");
  if (json || format || out === undefined) return format;
  const implied = FORMATS_BY_EXTENSION[extname(out).toLowerCase()];
  if (!implied)
    throw new UsageError(
      `say what --out (${out}) is to hold: --format ${TIMESHEET_FORMAT_NAMES.join(", ")}, or --json`,
    );
  return implied;
}

type Row = SheetRow & { readonly isTotal?: true };

function renderTimesheet(sheet: Timesheet, view: View): string | false {
  const { terminal, calendar } = view;
  if (isEmptySheet(sheet)) return false;
  const entries = roundEntriesForDisplay(sheet, MINUTE_MS);
  const findWeekStartMs = ({ date }: ShownEntry): number =>
    calendar.periodAt("week", calendar.instant(new Date(`${date}T12:00Z`))).startMs;
  const weeks = [...groupBy(entries, findWeekStartMs)];
  const heading = [view.label, describeDateRange(sheet.entries), `${sheet.count} time, in hours and minutes`]
    .filter(Boolean)
    .join(" · ");
  const weekTables = weeks
    .slice(-view.limit)
    .map(([startMs, weekEntries]) =>
      renderWeek(calendar.periodAt("week", startMs), listRowsWithTotal(weekEntries, sheet), view),
    );
  const [total = "", ...caveats] = describeTotal(sheet, FLAG_NAMES);
  return paragraphs(
    headline(terminal, heading) + noteHiddenRows(view, weeks.length, "earlier week"),
    ...weekTables,
    weeks.length > 1 &&
      renderTable(
        terminal,
        [nameColumn("All weeks"), TOTAL_COLUMN, SHEET_COLUMNS.hours],
        listRowsWithTotal(entries, sheet),
      ),
    [wrap(total, terminal.width), ...caveats.map((caveat) => remark(terminal, caveat))].join("\n"),
    sheet.without_client.length > 0 && renderMissingClients(sheet.without_client, view),
  );
}

/** The command has a line to itself, so that it can be copied. A name that is too long for that is left to fill in. */
function renderMissingClients(projects: readonly string[], { terminal }: View): string {
  const line = projects.map((project) => `  ${clientCommand(project)}`).find(({ length }) => length <= terminal.width);
  return `${remark(terminal, describeMissingClients(projects))}\n${line ?? `  ${clientCommand()}`}`;
}

function listRowsWithTotal(entries: readonly ShownEntry[], { by }: Timesheet): Row[] {
  return [...groupIntoSheetRows(entries, by), { name: "Total", entries, isTotal: true }];
}

function makeTimeCell({ isTotal }: Row, entries: readonly ShownEntry[]): Cell {
  return entries.length === 0
    ? { text: "·", style: "dim" }
    : { text: SHEET_COLUMNS.total.cell({ entries }), style: isTotal && "bold" };
}

function nameColumn(head: string): Column<Row> {
  return { head, cell: ({ name, isTotal }) => ({ text: name, style: isTotal && "bold" }), shrinksTo: 10 };
}

const TOTAL_COLUMN: Column<Row> = {
  ...SHEET_COLUMNS.total,
  cell: (row) => makeTimeCell({ ...row, isTotal: true }, row.entries),
};

/** The width, in characters, of the seven day columns and the Total column. */
const WEEK_WIDTH = 8 * "  Mon 09".length;

function renderWeek(week: Period, rows: readonly Row[], { calendar, range, terminal }: View): string {
  // Where long names leave too little room, the days without work are left out.
  const isTight = rows.some(({ name }) => name.length > terminal.width - WEEK_WIDTH);
  const workedDays = new Set(rows.flatMap(({ entries }) => entries.map(({ date }) => date)));
  const days = calendar.periodsOver("day", overlap(week, range)).filter(({ key }) => !isTight || workedDays.has(key));
  const dayColumns = days.map((day) => dayColumn(day, calendar));
  return renderTable(terminal, [nameColumn(week.key), ...dayColumns, TOTAL_COLUMN], rows);
}

function dayColumn({ key, startMs }: Period, calendar: Calendar): Column<Row> {
  return {
    head: `${WEEKDAYS[calendar.local(startMs).getDay()]} ${key.slice(-2)}`,
    cell(row) {
      const dayEntries = row.entries.filter(({ date }) => date === key);
      return makeTimeCell(row, dayEntries);
    },
    right: true,
  };
}
