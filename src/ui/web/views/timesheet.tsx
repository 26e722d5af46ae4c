import type { JSX } from "preact";
import type { Timesheet } from "../../../app/timesheet/timesheet.js";
import { MINUTE_MS } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { dayName } from "../../words/activity.js";
import { clockLength, totalSentences } from "../../words/timesheet-amounts.js";
import type { Shown } from "../../words/timesheet-rows.js";
import { datesOf, rowName, shownEntries, shownMsOf } from "../../words/timesheet-rows.js";
import { linkHere, linkTo, param } from "../address.js";
import { useReport } from "../api.js";
import { Choice } from "../parts/choice.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { Downloads } from "./downloads.js";

export function TimesheetView(): JSX.Element {
  const settings = { by: param("by"), count: param("count"), round: param("round") };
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
      note={[answer.data?.entries.length ? `${datesOf(answer.data.entries)}.` : "", ...remarks]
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
              <Downloads settings={settings} name={`timesheet ${datesOf(sheet.entries)}`.replaceAll(" ", "-")} />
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
  const entries = shownEntries(sheet, MINUTE_MS);
  const rows = [...groupBy(entries, (entry) => rowName(entry, sheet.by))].sort(
    ([, a], [, b]) => shownMsOf(b) - shownMsOf(a),
  );
  const targetOf = ([first]: readonly Shown[]): string | null | undefined =>
    sheet.by === "client" ? first?.client : first?.project;
  const columns: Column<(typeof rows)[number]>[] = [
    {
      head: "For",
      is: "main",
      cell: ([name, own]) =>
        own !== entries && targetOf(own) ? <a href={linkHere({ target: targetOf(own) })}>{name}</a> : name,
    },
    { head: "Days", cell: ([, own]) => new Set(own.map(({ date }) => date)).size },
    { head: "Hours", cell: ([, own]) => clockLength(shownMsOf(own)) },
  ];
  return <Table label="Totals" columns={columns} rows={rows} total={["Total", entries]} first={6} />;
}

function Entries({ sheet }: { sheet: Timesheet }): JSX.Element {
  const columns: Column<Shown>[] = [
    {
      head: "Day",
      is: "text",
      cell: ({ date, project }) => <a href={linkTo("day", { day: date, target: project })}>{dayName(date)}</a>,
    },
    {
      head: "For",
      is: "text",
      cell: (entry) =>
        [...new Set([rowName(entry, sheet.by), sheet.by === "client" ? entry.project : ""])]
          .filter(Boolean)
          .join(" · "),
    },
    { head: "Hours", cell: ({ shownMs }) => clockLength(shownMs) },
    { head: "Description", is: "main prose", cell: ({ description }) => description },
  ];
  return <Table label="Entries" columns={columns} rows={shownEntries(sheet, MINUTE_MS).reverse()} first={40} />;
}
