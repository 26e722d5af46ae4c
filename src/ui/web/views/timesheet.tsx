import type { JSX } from "preact";
import type { Timesheet } from "../../../app/timesheet/timesheet.js";
import { MINUTE_MS } from "../../../core/format.js";
import { dayName } from "../../words/activity.js";
import { selectColumn } from "../../words/columns.js";
import { totalSentences } from "../../words/timesheet-amounts.js";
import type { SheetRow, ShownEntry } from "../../words/timesheet-rows.js";
import { describeDateRange, rowName, SHEET_COLUMNS, groupIntoSheetRows, roundEntriesForDisplay } from "../../words/timesheet-rows.js";
import { linkHere, linkTo, readParam } from "../address.js";
import { useReport } from "../api.js";
import { Choice } from "../parts/choice.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { Downloads } from "./downloads.js";

export function TimesheetView(): JSX.Element {
  const settings = { by: readParam("by"), count: readParam("count"), round: readParam("round") };
  const answer = useReport("timesheet", settings);
  const controls = (
    <>
      <Choice
        label="Rows"
        name="by"
        choices={[
          ["", "Project"],
          ["client", "Client"],
          ["branch", "Branch"],
        ]}
      />
      <Choice
        label="Count"
        name="count"
        value={settings.count ?? answer.data?.count ?? "attended"}
        choices={[
          ["attended", "Attended"],
          ["clock", "All clock time"],
        ]}
      />
      <Choice
        label="Round to"
        name="round"
        choices={[
          ["", "As in the config"],
          ["0m", "Nothing"],
          ...["6m", "15m", "30m"].map((step) => [step, step] as const),
        ]}
      />
    </>
  );
  const [total = "Timesheet", ...remarks] = answer.data ? totalSentences(answer.data) : [];
  return (
    <Heading
      title={total.replace(/\.$/, "")}
      note={[answer.data?.entries.length ? `${describeDateRange(answer.data.entries)}.` : "", ...remarks]
        .join(" ")
        .replace("--count clock", "counting all clock time")}
      controls={controls}
    >
      <Loaded from={answer} isEmpty={({ entries, total }) => entries.length === 0 && total.unattended_s === 0}>
        {(sheet) => (
          <>
            <div class="pair">
              <Section title="Totals" note="No minute counts twice.">
                <Totals sheet={sheet} />
              </Section>
              <Downloads settings={settings} name={`timesheet ${describeDateRange(sheet.entries)}`.replaceAll(" ", "-")} />
            </div>
            <Section title="Day by day">
              <Entries sheet={sheet} />
            </Section>
          </>
        )}
      </Loaded>
    </Heading>
  );
}

function Totals({ sheet }: { sheet: Timesheet }): JSX.Element {
  const entries = roundEntriesForDisplay(sheet, MINUTE_MS);
  const total: SheetRow = { name: "Total", entries };
  const link = (row: SheetRow): string | undefined => {
    const target = sheet.by === "client" ? row.entries[0]?.client : row.entries[0]?.project;
    return row !== total && target ? linkHere({ target }) : undefined;
  };
  const columns: Column<SheetRow>[] = [
    { head: "For", is: "main", cell: ({ name }) => name, link },
    { head: "Days", right: true, cell: (row) => new Set(row.entries.map(({ date }) => date)).size },
    SHEET_COLUMNS.total,
    SHEET_COLUMNS.hours,
  ];
  return <Table label="Totals" columns={columns} rows={groupIntoSheetRows(entries, sheet.by)} total={total} first={6} />;
}

function Entries({ sheet }: { sheet: Timesheet }): JSX.Element {
  const columns: Column<ShownEntry>[] = [
    {
      head: "Day",
      cell: ({ date }) => dayName(date),
      link: ({ date, project }) => linkTo("day", { day: date, target: project }),
    },
    {
      head: "For",
      cell: (entry) =>
        [...new Set([rowName(entry, sheet.by), sheet.by === "client" ? entry.project : ""])]
          .filter(Boolean)
          .join(" · "),
    },
    selectColumn(SHEET_COLUMNS.total, (entry: ShownEntry) => ({ entries: [entry] })),
    { head: "Description", is: "main prose", cell: ({ description }) => description },
  ];
  return <Table label="Entries" columns={columns} rows={roundEntriesForDisplay(sheet, MINUTE_MS).reverse()} first={40} />;
}
