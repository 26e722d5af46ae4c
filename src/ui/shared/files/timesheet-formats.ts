import type { TimesheetSettings } from "../../../app/config/timesheet-settings.js";
import type { Timesheet } from "../../../app/reports/timesheet/timesheet.js";
import type { ScopeSummary } from "../../../app/scope/report.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { sum } from "../../../core/statistics.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { HOUR_MS, SECOND_MS } from "../../../core/time/durations.js";
import {
  describeDateRange,
  describeRounding,
  roundEntriesForDisplay,
  rowName,
  type ShownEntry,
  snapToGrid,
  sumShownMs,
  totalSentences,
} from "../labels/timesheet.js";
import { csvChunks } from "./csv.js";
import { iCalendar, timewarriorJson } from "./timesheet-calendars.js";
import { type CsvTable, clockifyStepMs, clockifyTable, harvestTable, plainTable, togglTable } from "./timesheet-csv.js";

type TimesheetFormat = {
  /** For a format that lists stretches, and so cannot be rounded: the finest time that it holds. */
  stepMs?(settings: TimesheetSettings): number;
  /** Its start times name no zone. */
  readonly hasLocalStarts?: true;
  /** It throws before it gives anything, if the service needs what it has not been told. */
  write(sheet: Timesheet, scope: ScopeSummary, settings: TimesheetSettings): AsyncIterable<string> | Iterable<string>;
};

function asCsv(
  tableOf: (sheet: Timesheet, calendar: Calendar, settings: TimesheetSettings) => CsvTable,
): TimesheetFormat["write"] {
  return (sheet, { calendar }, settings) => {
    const { columns, rows } = tableOf(sheet, calendar, settings);
    return csvChunks(columns, rows);
  };
}

export const TIMESHEET_FORMAT_NAMES = [
  "csv",
  "toggl",
  "clockify",
  "harvest",
  "timewarrior",
  "ics",
  "markdown",
] as const;
export type TimesheetFormatName = (typeof TIMESHEET_FORMAT_NAMES)[number];

export const TIMESHEET_FORMATS: Readonly<Record<TimesheetFormatName, TimesheetFormat>> = {
  csv: { write: asCsv(plainTable) },
  toggl: { stepMs: () => SECOND_MS, hasLocalStarts: true, write: asCsv(togglTable) },
  clockify: { stepMs: clockifyStepMs, hasLocalStarts: true, write: asCsv(clockifyTable) },
  harvest: { write: asCsv(harvestTable) },
  timewarrior: { stepMs: () => SECOND_MS, write: (sheet) => [timewarriorJson(sheet)] },
  ics: { stepMs: () => SECOND_MS, write: (sheet, { nowMs }) => [iCalendar(sheet, nowMs)] },
  markdown: { write: (sheet, scope) => [markdownSheet(sheet, scope)] },
};

/** What a file holds, and what to look at before it is sent. */
export function listFileRemarks(sheet: Timesheet, name: TimesheetFormatName, settings: TimesheetSettings): string[] {
  const stepMs = TIMESHEET_FORMATS[name].stepMs?.(settings);
  const listedS =
    stepMs && sum(snapToGrid(sheet.stretches, stepMs).map(({ startMs, endMs }) => endMs - startMs)) / 1000;
  const written =
    listedS === undefined ? sheet : { ...sheet, round_s: null, total: { ...sheet.total, rounded_s: listedS } };
  const blank = sheet.entries.filter(({ description, rounded_s }) => !description && rounded_s > 0).length;
  const longDays = new Set(sheet.stretches.flatMap(({ date, local_start }) => (local_start === null ? [] : date)));
  return [
    ...totalSentences(written),
    stepMs &&
      sheet.round_s &&
      `Not rounded: ${name} lists stretches with their start times. csv, harvest and markdown are rounded.`,
    TIMESHEET_FORMATS[name].hasLocalStarts &&
      longDays.size > 0 &&
      `The clocks went back on ${[...longDays].join(" and ")}. Any rows that would overlap then are moved, and keep their lengths.`,
    blank > 0 && `${count(blank, "entry has", "entries have")} no description.`,
    sheet.withheld > 0 &&
      `${count(sheet.withheld, "text")} that may name another client or project ${sheet.withheld === 1 ? "was" : "were"} left out.`,
  ].filter((remark) => typeof remark === "string");
}

/** A page to attach to an invoice. Its hours add up as they are printed. */
export function markdownSheet(sheet: Timesheet, { label, range, calendar }: ScopeSummary): string {
  const entries = roundEntriesForDisplay(sheet, HOUR_MS / 100).filter(({ shownMs }) => shownMs > 0);
  const hours = (some: readonly ShownEntry[]): string => (sumShownMs(some) / HOUR_MS).toFixed(2);
  const line = (...cells: string[]): string => `| ${cells.join(" | ")} |`;
  const isBounded = Number.isFinite(range.endMs - range.startMs);
  const days = describeDateRange(
    isBounded ? calendar.periodsOver("day", range).map(({ key }) => ({ date: key })) : entries,
  );
  const rows = groupBy(entries, (entry) => rowName(entry, sheet.by));
  const totals = [...rows].map(([name, own]) => line(escaped(name), hours(own)));
  return [
    `# Timesheet: ${escaped(label)}${days && `, ${days}`}`,
    "",
    line("Date", "Project", "Hours", "Description"),
    line("---", "---", "---:", "---"),
    ...entries.map((entry) =>
      line(
        entry.date,
        escaped(rowName(entry, entry.branch ? "branch" : "project")),
        hours([entry]),
        escaped(entry.description),
      ),
    ),
    line("**Total**", "", `**${hours(entries)}**`, ""),
    ...(rows.size > 1
      ? [
          "",
          line(
            sheet.by.replace(/./, (first) => first.toUpperCase()),
            "Hours",
          ),
          line("---", "---:"),
          ...totals,
        ]
      : []),
    ...(sheet.round_s
      ? [
          "",
          `Each day's time on a project is rounded ${describeRounding(sheet)}. Unrounded, it is ${(sheet.total.duration_s / 3600).toFixed(2)} hours.`,
        ]
      : []),
    "",
  ].join("\n");
}

/** Also what a renderer would turn into a link by itself. */
function escaped(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>|~&$@]|:(?=\/\/)|(?<=www)\./g, "\\$&");
}
