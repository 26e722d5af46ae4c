import type { Timesheet, TimesheetEntry, TimesheetStretch } from "../../../app/reports/timesheet/timesheet.js";
import { groupBy } from "../../../core/collections.js";
import { sum } from "../../../core/statistics.js";
import { format, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import type { TimeRange } from "../../../core/time/range.js";
import { roundTogether, shareOut } from "../../../core/timesheet/rounding.js";
import { numberColumn } from "../columns.js";

export function rowName({ client, project, branch }: TimesheetEntry, by: Timesheet["by"]): string {
  if (by === "client") return client ?? "(no client)";
  return by === "branch" ? `${project}: ${branch ?? "(no branch)"}` : project;
}

export type ShownEntry = TimesheetEntry & { readonly shownMs: number };

/** The entries in whole steps, so that they add up to their rows, and those to the total, as they are printed. */
export function roundEntriesForDisplay({ entries, by }: Timesheet, stepMs: number): ShownEntry[] {
  const lengthsMs = (some: readonly TimesheetEntry[]): number[] =>
    some.map(({ rounded_s }) => Math.round(rounded_s * 1000));
  const rows = [...groupBy(entries, (entry) => rowName(entry, by)).values()];
  const totalsMs = roundTogether(
    rows.map((own) => sum(lengthsMs(own))),
    stepMs,
  );
  const shownMs = new Map(
    rows.flatMap((own, row) =>
      shareOut(lengthsMs(own), stepMs, totalsMs[row] ?? 0).map((ms, index) => [own[index], ms] as const),
    ),
  );
  return entries.map((entry) => ({ ...entry, shownMs: shownMs.get(entry) ?? 0 }));
}

export function sumShownMs(entries: readonly ShownEntry[]): number {
  return sum(entries.map(({ shownMs }) => shownMs));
}

export type SheetRow = { readonly name: string; readonly entries: readonly ShownEntry[] };

/** A row for each project, client or branch, the longest first. */
export function groupIntoSheetRows(entries: readonly ShownEntry[], by: Timesheet["by"]): SheetRow[] {
  return [...groupBy(entries, (entry) => rowName(entry, by))]
    .map(([name, own]) => ({ name, entries: own }))
    .sort((a, b) => sumShownMs(b.entries) - sumShownMs(a.entries));
}

/** The time of some entries, in hours and minutes and in decimal hours. */
export const SHEET_COLUMNS = {
  total: numberColumn<Pick<SheetRow, "entries">>("Total", ({ entries }) => sumShownMs(entries), clockLength),
  hours: numberColumn<{ readonly entries: readonly TimesheetEntry[] }>(
    "Hours",
    ({ entries }) => sum(entries.map(({ rounded_s }) => rounded_s)) / 3600,
    (hours) => hours.toFixed(2),
  ),
};

/** `2026-03-02 to 2026-03-06`, one day, or nothing. */
export function describeDateRange(entries: readonly { readonly date: string }[]): string {
  return [...new Set([entries[0]?.date, entries.at(-1)?.date])].filter(Boolean).join(" to ");
}

/** Four places keep a column's sum within seconds of the total. */
export function decimalHours(seconds: number): number {
  return Number((seconds / 3600).toFixed(4));
}

export function clockLength(lengthMs: number, style: "h:mm" | "hh:mm:ss" = "h:mm"): string {
  const two = (amount: number): string => String(Math.floor(amount)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(lengthMs / HOUR_MS), two((lengthMs % HOUR_MS) / MINUTE_MS)];
  return style === "h:mm"
    ? `${hours}:${minutes}`
    : `${two(hours)}:${minutes}:${two((lengthMs % MINUTE_MS) / SECOND_MS)}`;
}

/** For a format that knows nothing finer than a step. Both ends move alike, so neighbours still meet and never overlap. */
export function snapToGrid(stretches: readonly TimesheetStretch[], stepMs: number): (TimesheetStretch & TimeRange)[] {
  const snapped = (time: string): number => Math.round(Date.parse(time) / stepMs) * stepMs;
  return stretches
    .map((stretch) => ({ ...stretch, startMs: snapped(stretch.started_at), endMs: snapped(stretch.ended_at) }))
    .filter(({ startMs, endMs }) => endMs > startMs);
}

/** `up to 15m`, `to the nearest 15m`. */
export function describeRounding({ rounding, round_s }: Timesheet): string {
  return `${rounding === "nearest" ? "to the nearest" : `${rounding} to`} ${format((round_s ?? 0) * 1000)}`;
}

/** The total, and then what it leaves out. */
export function totalSentences(sheet: Timesheet): string[] {
  const { duration_s, rounded_s, unattended_s } = sheet.total;
  const length = (seconds: number): string => clockLength(Math.round(seconds / 60) * MINUTE_MS);
  const rounded = sheet.round_s
    ? `, from ${length(duration_s)} with each day's entries rounded ${describeRounding(sheet)}`
    : "";
  const [alone, idle] = [length(unattended_s), format(sheet.idle_s * 1000)];
  const unattended =
    unattended_s === 0
      ? "Agents did no unattended work beside this."
      : sheet.count === "clock"
        ? `Agents worked ${alone} of that unattended.`
        : `Agents worked another ${alone} unattended (idle after ${idle}): --count clock adds it.`;
  return [
    `Total ${length(rounded_s)} (${(rounded_s / 3600).toFixed(2)} h)${rounded}.`,
    unattended,
    "Time away from agents, such as meetings or editing by hand, is not seen.",
  ];
}
