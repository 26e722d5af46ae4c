import type { Timesheet } from "../../../app/timesheet/timesheet.js";
import type { Period } from "../../../core/calendar.js";
import { MINUTE_MS } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { overlap } from "../../../core/time-range.js";
import { totalSentences } from "../../words/timesheet-amounts.js";
import type { SheetRow, ShownEntry } from "../../words/timesheet-rows.js";
import { describeDateRange, SHEET_COLUMNS, groupIntoSheetRows, roundEntriesForDisplay } from "../../words/timesheet-rows.js";
import type { Cell, Column } from "../table.js";
import { noteHiddenRows, renderTable } from "../table.js";
import { paint, paragraphs, remark, wrap } from "../text.js";
import type { View } from "../view.js";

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
