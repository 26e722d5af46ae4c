import type { ScopeSummary } from "../../../app/scope/report.js";
import type { TimesheetSettings } from "../../../app/timesheet/settings.js";
import type { Timesheet } from "../../../app/timesheet/timesheet.js";
import type { Calendar } from "../../../core/calendar.js";
import { csvChunks } from "../csv.js";
import { iCalendar, timewarriorJson } from "./calendars.js";
import { markdownSheet } from "./markdown.js";
import type { Table } from "./services.js";
import { clockifyTable, harvestTable, plainTable, togglTable } from "./services.js";

type Format = {
  /** It lists stretches with their start times, and so cannot be rounded. */
  readonly isExact?: true;
  /** It throws before it gives anything, if the service needs what it has not been told. */
  write(sheet: Timesheet, scope: ScopeSummary, settings: TimesheetSettings): AsyncIterable<string> | Iterable<string>;
};

function asCsv(tableOf: (sheet: Timesheet, calendar: Calendar, settings: TimesheetSettings) => Table): Format["write"] {
  return (sheet, { calendar }, settings) => {
    const { columns, rows } = tableOf(sheet, calendar, settings);
    return csvChunks(columns, rows);
  };
}

export const FORMAT_NAMES = ["csv", "toggl", "clockify", "harvest", "timewarrior", "ics", "markdown"] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export const FORMATS: Readonly<Record<FormatName, Format>> = {
  csv: { write: asCsv(plainTable) },
  toggl: { isExact: true, write: asCsv(togglTable) },
  clockify: { isExact: true, write: asCsv(clockifyTable) },
  harvest: { write: asCsv(harvestTable) },
  timewarrior: { isExact: true, write: (sheet) => [timewarriorJson(sheet)] },
  ics: { isExact: true, write: (sheet, { nowMs }) => [iCalendar(sheet, nowMs)] },
  markdown: { write: (sheet, { label }) => [markdownSheet(sheet, label)] },
};
