import type { TimesheetEntry, Timesheet } from "../../app/timesheet/timesheet.js";
import { groupBy } from "../../core/group-by.js";
import { sum } from "../../core/quantiles.js";
import { roundTogether, shareOut } from "../../core/timesheet/rounding.js";
import { numberColumn } from "./columns.js";
import { clockLength } from "./timesheet-amounts.js";

export function rowName({ client, project, branch }: TimesheetEntry, by: Timesheet["by"]): string {
  if (by === "client") return client ?? "(no client)";
  return by === "branch" ? `${project}: ${branch ?? "(no branch)"}` : project;
}

export type ShownEntry = TimesheetEntry & { readonly shownMs: number };

/** The entries in whole steps, so that they add up to their rows, and those to the total, as they are printed. */
export function roundEntriesForDisplay({ entries, by }: Timesheet, stepMs: number): ShownEntry[] {
  const lengthsMs = (some: readonly TimesheetEntry[]): number[] => some.map(({ rounded_s }) => Math.round(rounded_s * 1000));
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
