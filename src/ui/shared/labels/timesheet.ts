/** A timesheet's rows, amounts and sentences, for every screen and file that shows one. */

import type { TimesheetSettings } from "../../../app/config/timesheet-settings.js";
import type { RowLabel, TimesheetEntry } from "../../../app/reports/timesheet/entries.js";
import type { TimesheetStretch } from "../../../app/reports/timesheet/stretches.js";
import type { Timesheet } from "../../../app/reports/timesheet/timesheet.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable, quoteForShell } from "../../../core/printable.js";
import { sum } from "../../../core/statistics.js";
import { formatDuration, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import type { TimeRange } from "../../../core/time/time-range.js";
import { roundTogether, shareOut } from "../../../core/timesheet/rounding.js";
import { numberColumn } from "../columns.js";
import { formatDateRange } from "../formatting.js";

export function nameRow(entry: TimesheetEntry, by: Timesheet["by"]): string {
  const { client, project, branch } = entry;
  if (by === "client") return client ?? "(no client)";
  return by === "branch" && project !== null ? `${project}: ${branch ?? "(no branch)"}` : nameProject(entry);
}

/** Where a row must have a project, a client's own tracked time goes under the client's name. */
export function nameProject({ project, client }: Pick<RowLabel, "project" | "client">): string {
  return project ?? client ?? "";
}

/** An entry with the lengths that are printed for it, as a time and as decimal hours. See `roundEntriesForDisplay`. */
export type ShownEntry = TimesheetEntry & { readonly shownMs: number; readonly decimalMs: number };

/**
 * Rounds each entry to a multiple of `stepMs`, so that the printed entries add up to their row's printed total, and the
 * rows to the sheet's total. Rounding each entry independently would give sums that look wrong. An entry that the
 * sheet's own rounding takes to nothing is left out, and `describeTotal` accounts for it.
 */
export function roundEntriesForDisplay(sheet: Timesheet, stepMs: number): ShownEntry[] {
  const shownMs = shareOutEntries(sheet, stepMs);
  const decimalMs = shareOutEntries(sheet, HOUR_MS / 100);
  const billed = sheet.entries.filter((entry) => !roundsToNothing(entry));
  return billed.map((entry) => ({
    ...entry,
    shownMs: shownMs.get(entry) ?? 0,
    decimalMs: decimalMs.get(entry) ?? 0,
  }));
}

function roundsToNothing({ rounded_s }: TimesheetEntry): boolean {
  return rounded_s === 0;
}

function shareOutEntries({ entries, by }: Timesheet, stepMs: number): Map<TimesheetEntry, number> {
  const toMs = ({ rounded_s }: TimesheetEntry): number => Math.round(rounded_s * 1000);
  const rows = [...groupBy(entries, (entry) => nameRow(entry, by)).values()];
  const exactTotalsMs = rows.map((row) => sum(row.map(toMs)));
  const rowTotalsMs = roundTogether(exactTotalsMs, stepMs);
  const shownMs = new Map<TimesheetEntry, number>();
  for (const [rowIndex, row] of rows.entries()) {
    const sharesMs = shareOut(row.map(toMs), stepMs, rowTotalsMs[rowIndex] ?? 0);
    for (const [index, entry] of row.entries()) shownMs.set(entry, sharesMs[index] ?? 0);
  }
  return shownMs;
}

export function sumShownMs(entries: readonly ShownEntry[]): number {
  return sum(entries.map(({ shownMs }) => shownMs));
}

export type SheetRow = { readonly name: string; readonly entries: readonly ShownEntry[] };

/** A row for each project, client or branch, the longest first. */
export function groupIntoSheetRows(entries: readonly ShownEntry[], by: Timesheet["by"]): SheetRow[] {
  return [...groupBy(entries, (entry) => nameRow(entry, by))]
    .map(([name, rowEntries]) => ({ name, entries: rowEntries }))
    .sort((a, b) => sumShownMs(b.entries) - sumShownMs(a.entries));
}

/** The time of some entries, in hours and minutes and in decimal hours. */
export const SHEET_COLUMNS = {
  total: numberColumn<Pick<SheetRow, "entries">>("Total", ({ entries }) => sumShownMs(entries), formatClockLength),
  hours: numberColumn<Pick<SheetRow, "entries">>(
    "Hours",
    ({ entries }) => sum(entries.map(({ decimalMs }) => decimalMs)) / HOUR_MS,
    (hours) => hours.toFixed(2),
  ),
};

/** The dates of the first and the last entry. Empty if there is no entry. */
export function describeDateRange(entries: readonly { readonly date: string }[]): string {
  return formatDateRange(entries[0]?.date ?? "", entries.at(-1)?.date ?? "");
}

/** Whether the sheet has no entries and no unattended time. */
export function isEmptySheet({ entries, total }: Timesheet): boolean {
  return entries.length === 0 && total.unattended_s === 0;
}

/** Hours to four decimal places, which keep a column's sum within seconds of the total. */
export function toDecimalHours(seconds: number): number {
  return Number((seconds / 3600).toFixed(4));
}

/** Writes a length of time as a clock shows it: `1:05`, or `01:05:30`. */
export function formatClockLength(lengthMs: number, style: "h:mm" | "hh:mm:ss" = "h:mm"): string {
  const hours = Math.floor(lengthMs / HOUR_MS);
  const minutes = twoDigits((lengthMs % HOUR_MS) / MINUTE_MS);
  if (style === "h:mm") return `${hours}:${minutes}`;
  return `${twoDigits(hours)}:${minutes}:${twoDigits((lengthMs % MINUTE_MS) / SECOND_MS)}`;
}

function twoDigits(amount: number): string {
  return String(Math.floor(amount)).padStart(2, "0");
}

/**
 * Rounds each stretch's start and end to `stepMs`, a file format's resolution, and drops stretches that become empty.
 * Starts and ends are rounded in the same way, so adjacent stretches never overlap.
 */
export function* snapToGrid(
  stretches: readonly TimesheetStretch[],
  stepMs: number,
): Generator<TimeRange & { readonly stretch: TimesheetStretch }> {
  const snap = (time: string): number => Math.round(Date.parse(time) / stepMs) * stepMs;
  for (const stretch of stretches) {
    const startMs = snap(stretch.started_at);
    const endMs = snap(stretch.ended_at);
    if (endMs > startMs) yield { startMs, endMs, stretch };
  }
}

/** Says how a sheet is rounded: `up to 15m`, or `to the nearest 15m`. */
export function describeRounding({ rounding, round_s }: Timesheet): string {
  return `${rounding === "nearest" ? "to the nearest" : `${rounding} to`} ${formatDuration((round_s ?? 0) * 1000)}`;
}

/** How a surface names its own controls, for the sentences that point to one. Each is the subject of a sentence. */
export type ControlNames = { readonly countClock: string; readonly compact: string };

export const FLAG_NAMES: ControlNames = { countClock: "--count clock", compact: "--compact" };

/** A sentence with the total, and then sentences on what the total holds and leaves out. */
export function describeTotal(sheet: Timesheet, controls: Pick<ControlNames, "countClock">): string[] {
  const { duration_s, rounded_s } = sheet.total;
  let total = `Total ${formatToMinute(rounded_s)} (${(rounded_s / 3600).toFixed(2)} h)`;
  if (sheet.round_s)
    total += `, from ${formatToMinute(duration_s)} with each day's entries rounded ${describeRounding(sheet)}`;
  const remarks = [describeRoundedAway(sheet), describeUnattended(sheet, controls.countClock), describeTracked(sheet)];
  return [`${total}.`, ...remarks.filter((remark) => remark !== undefined)];
}

function describeRoundedAway({ entries, round_s }: Timesheet): string | undefined {
  const leftOut = entries.filter(roundsToNothing);
  if (!round_s || leftOut.length === 0) return undefined;
  const totalS = sum(leftOut.map(({ duration_s }) => duration_s));
  const length = totalS < 60 ? "under a minute" : formatToMinute(totalS);
  return leftOut.length === 1
    ? `1 entry (${length}) rounds to nothing, and is left out.`
    : `${count(leftOut.length, "entry", "entries")} (${length} in all) round to nothing, and are left out.`;
}

function describeTracked({ total: { tracked_s, off_s } }: Timesheet): string {
  const tracked =
    tracked_s > 0
      ? `The total includes ${formatToMinute(tracked_s)} of tracked time.`
      : "Meetings and work by hand count once you add them with `nem track`.";
  return off_s > 0 ? `${tracked} ${formatToMinute(off_s)} is marked off, and is on no sheet.` : tracked;
}

function describeUnattended(sheet: Timesheet, countClock: string): string {
  if (sheet.total.unattended_s === 0) return "No time is left out for agents working unattended.";
  const unattended = formatToMinute(sheet.total.unattended_s);
  if (sheet.count === "clock") return `Agents worked ${unattended} of that unattended.`;
  return `Agents worked another ${unattended} unattended (idle after ${formatDuration(sheet.idle_s * 1000)}): ${countClock} adds it.`;
}

function formatToMinute(seconds: number): string {
  return formatClockLength(Math.round(seconds / 60) * MINUTE_MS);
}

const MOST_PROJECTS_NAMED = 5;
const LONGEST_PROJECT_NAME = 60;

/** Says which projects have no client. `clientCommand` gives the line to show after it. */
export function describeMissingClients(projects: readonly string[]): string {
  const shorten = (name: string): string =>
    name.length > LONGEST_PROJECT_NAME ? `${[...name].slice(0, LONGEST_PROJECT_NAME).join("")}…` : name;
  const named = projects.slice(0, MOST_PROJECTS_NAMED).map(printable).map(shorten).join(", ");
  const more = projects.length > MOST_PROJECTS_NAMED ? ` and ${projects.length - MOST_PROJECTS_NAMED} more` : "";
  return `${named}${more} ${projects.length === 1 ? "has" : "have"} no client. To name a client, list all of its projects:`;
}

// Command lines for a user to copy. A word in capitals is a blank to fill in.

/** The command that gives a project to a client. */
export function clientCommand(project = "PROJECT"): string {
  return `nem config clients.NAME ${toOperand(project)}`;
}

/** The command that stores one of the timesheet's settings. */
export function settingCommand(name: keyof TimesheetSettings, value = "VALUE"): string {
  return `nem config ${name.replace("-", "_")} ${toOperand(value)}`;
}

/** The command that adds a meeting to a project's or a client's sheet: today's, unless a date is given. */
export function trackCommand(target = "PROJECT", date?: string): string {
  const word = quoteForShell(printable(target));
  // A name that starts with a dash would be taken for a flag.
  const operand = target.startsWith("-") ? `--target=${word}` : word;
  return `nem track ${operand} --from ${date ? `${date}T` : ""}14:00 --for 1h --note Meeting`;
}

/** A value for `nem config`, which a shell takes as text and nem does not take for a flag. */
function toOperand(word: string): string {
  return `${word.startsWith("-") ? "-- " : ""}${quoteForShell(printable(word))}`;
}
