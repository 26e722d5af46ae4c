/** Lists the file formats that a timesheet can be written in, and implements the Markdown format. */

import type { TimesheetSettings } from "../../../app/config/timesheet-settings.js";
import type { Timesheet } from "../../../app/reports/timesheet/timesheet.js";
import type { ScopeSummary } from "../../../app/scope/report.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { sum } from "../../../core/statistics.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { HOUR_MS, SECOND_MS } from "../../../core/time/durations.js";
import { capitalise } from "../formatting.js";
import {
  describeDateRange,
  describeRounding,
  describeTotal,
  nameRow,
  roundEntriesForDisplay,
  type ShownEntry,
  snapToGrid,
  sumShownMs,
} from "../labels/timesheet.js";
import { csvChunks } from "./csv.js";
import { iCalendar, timewarriorJson } from "./timesheet-calendars.js";
import { type CsvTable, clockifyStepMs, clockifyTable, harvestTable, plainTable, togglTable } from "./timesheet-csv.js";

type TimesheetFormat = {
  /**
   * The format's time resolution. Only formats that list stretches with their start times have one, and `--round` does
   * not apply to those formats.
   */
  stepMs?(settings: TimesheetSettings): number;
  /** The format's start times are local, and name no time zone. */
  readonly hasLocalStarts?: true;
  /** Gives the file's text. If a setting that the service needs is missing, it throws before the first chunk. */
  write(sheet: Timesheet, scope: ScopeSummary, settings: TimesheetSettings): AsyncIterable<string> | Iterable<string>;
};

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

function asCsv(
  buildTable: (sheet: Timesheet, calendar: Calendar, settings: TimesheetSettings) => CsvTable,
): TimesheetFormat["write"] {
  return (sheet, { calendar }, settings) => {
    const { columns, rows } = buildTable(sheet, calendar, settings);
    return csvChunks(columns, rows);
  };
}

/** The messages to show after a timesheet file is written: its total, and what to check before sending it. */
export function listFileRemarks(sheet: Timesheet, name: TimesheetFormatName, settings: TimesheetSettings): string[] {
  const format = TIMESHEET_FORMATS[name];
  const stepMs = format.stepMs?.(settings);
  const remarks = describeTotal(stepMs ? withTotalOfStretches(sheet, stepMs) : sheet);
  if (stepMs && sheet.round_s)
    remarks.push(`Not rounded: ${name} lists stretches with their start times. csv, harvest and markdown are rounded.`);

  const moved = sheet.stretches.filter(({ local_start }) => local_start !== null);
  if (format.hasLocalStarts && moved.length > 0) {
    const days = [...new Set(moved.map(({ date }) => date))].join(" and ");
    remarks.push(
      `The clocks went back on ${days}. Any rows that would overlap then are moved, and keep their lengths.`,
    );
  }

  const undescribed = sheet.entries.filter(({ description, rounded_s }) => !description && rounded_s > 0).length;
  if (undescribed > 0) remarks.push(`${count(undescribed, "entry has", "entries have")} no description.`);
  if (sheet.withheld > 0) {
    const verb = sheet.withheld === 1 ? "was" : "were";
    remarks.push(`${count(sheet.withheld, "text")} that may name another client or project ${verb} left out.`);
  }
  return remarks;
}

/** Returns a copy of the sheet whose total is the sum of its stretches as the file lists them, without `--round`. */
function withTotalOfStretches(sheet: Timesheet, stepMs: number): Timesheet {
  const lengthsMs = snapToGrid(sheet.stretches, stepMs).map(({ startMs, endMs }) => endMs - startMs);
  return { ...sheet, round_s: null, total: { ...sheet.total, rounded_s: sum(lengthsMs) / 1000 } };
}

/** Writes a page to attach to an invoice. Hours are rounded so that the printed entries add up to the printed total. */
function markdownSheet(sheet: Timesheet, scope: ScopeSummary): string {
  const entries = roundEntriesForDisplay(sheet, HOUR_MS / 100).filter(({ shownMs }) => shownMs > 0);
  const lines = [
    markdownTitle(scope, entries),
    "",
    markdownRow("Date", "Project", "Hours", "Description"),
    markdownRow("---", "---", "---:", "---"),
  ];
  for (const entry of entries) {
    const project = nameRow(entry, entry.branch ? "branch" : "project");
    lines.push(markdownRow(entry.date, escapeMarkdown(project), sumHours([entry]), escapeMarkdown(entry.description)));
  }
  lines.push(markdownRow("**Total**", "", `**${sumHours(entries)}**`, ""));

  const rows = groupBy(entries, (entry) => nameRow(entry, sheet.by));
  if (rows.size > 1) {
    lines.push("", markdownRow(capitalise(sheet.by), "Hours"), markdownRow("---", "---:"));
    for (const [name, rowEntries] of rows) lines.push(markdownRow(escapeMarkdown(name), sumHours(rowEntries)));
  }
  if (sheet.round_s) {
    const exactHours = (sheet.total.duration_s / 3600).toFixed(2);
    lines.push(
      "",
      `Each day's time on a project is rounded ${describeRounding(sheet)}. Unrounded, it is ${exactHours} hours.`,
    );
  }
  return `${lines.join("\n")}\n`;
}

/** The title has the dates that were asked for or, where the range is open, those of the entries. */
function markdownTitle({ label, range, calendar }: ScopeSummary, entries: readonly ShownEntry[]): string {
  const isBounded = Number.isFinite(range.endMs - range.startMs);
  const days = isBounded ? calendar.periodsOver("day", range).map(({ key }) => ({ date: key })) : entries;
  const dates = describeDateRange(days);
  const title = `# Timesheet: ${escapeMarkdown(label)}`;
  return dates ? `${title}, ${dates}` : title;
}

function markdownRow(...cells: string[]): string {
  return `| ${cells.join(" | ")} |`;
}

function sumHours(entries: readonly ShownEntry[]): string {
  return (sumShownMs(entries) / HOUR_MS).toFixed(2);
}

/** Escapes Markdown's punctuation, and breaks up the addresses that a viewer would turn into links by itself. */
function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>|~&$@]|:(?=\/\/)|(?<=www)\./g, "\\$&");
}
