import type { ScopeSummary } from "../../../app/scope/report.js";
import type { Timesheet } from "../../../app/timesheet/timesheet.js";
import { HOUR_MS } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { printable } from "../../../core/printable.js";
import { describeRounding } from "../../words/timesheet-amounts.js";
import type { ShownEntry } from "../../words/timesheet-rows.js";
import { describeDateRange, rowName, roundEntriesForDisplay, sumShownMs } from "../../words/timesheet-rows.js";

/** A page to attach to an invoice. Its hours add up as they are printed. */
export function markdownSheet(sheet: Timesheet, { label, range, calendar }: ScopeSummary): string {
  const entries = roundEntriesForDisplay(sheet, HOUR_MS / 100).filter(({ shownMs }) => shownMs > 0);
  const hours = (some: readonly ShownEntry[]): string => (sumShownMs(some) / HOUR_MS).toFixed(2);
  const line = (...cells: string[]): string => `| ${cells.join(" | ")} |`;
  const isBounded = Number.isFinite(range.endMs - range.startMs);
  const days = describeDateRange(isBounded ? calendar.periodsOver("day", range).map(({ key }) => ({ date: key })) : entries);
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
