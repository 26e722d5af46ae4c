/** The Timesheet view: the totals, each entry, and the files to download. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { TIMESHEET_SETTINGS } from "../../../app/config/timesheet-settings.js";
import type { Timesheet } from "../../../app/reports/timesheet/timesheet.js";
import type { Option } from "../../../app/use-case.js";
import { MINUTE_MS } from "../../../core/time/durations.js";
import { selectColumn } from "../../shared/columns.js";
import type { TimesheetFormatName } from "../../shared/files/timesheet-formats.js";
import { dayName } from "../../shared/formatting.js";
import {
  describeDateRange,
  describeTotal,
  groupIntoSheetRows,
  isEmptySheet,
  nameRow,
  roundEntriesForDisplay,
  SHEET_COLUMNS,
  type SheetRow,
  type ShownEntry,
} from "../../shared/labels/timesheet.js";
import { Choice } from "../parts/controls.js";
import { Heading, Section } from "../parts/headings.js";
import { Loaded } from "../parts/loaded.js";
import { type Column, Table } from "../parts/table.js";
import { linkHere, linkTo, type Params, readParam, readSharedParams, withParams } from "../state/address.js";
import { useReport } from "../state/reports.js";
import { type Fetched, request } from "../state/request.js";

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
  const [total = "Timesheet", ...remarks] = answer.data ? describeTotal(answer.data) : [];

  const dates = answer.data?.entries.length ? `${describeDateRange(answer.data.entries)}.` : "";
  // One remark mentions `--count clock`. It is reworded, since the app has a drop-down list for that option.
  const note = [dates, ...remarks].join(" ").replace("--count clock", "counting all clock time");
  return (
    <Heading title={total.replace(/\.$/, "")} note={note} controls={controls}>
      <Loaded from={answer} isEmpty={isEmptySheet}>
        {(sheet) => (
          <>
            <div class="pair">
              <Section title="Totals" note="No minute counts twice.">
                <Totals sheet={sheet} />
              </Section>
              <Downloads
                settings={settings}
                name={`timesheet ${describeDateRange(sheet.entries)}`.replaceAll(" ", "-")}
              />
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
  return (
    <Table label="Totals" columns={columns} rows={groupIntoSheetRows(entries, sheet.by)} total={total} first={6} />
  );
}

function Entries({ sheet }: { sheet: Timesheet }): JSX.Element {
  const columns: Column<ShownEntry>[] = [
    {
      head: "Day",
      cell: ({ date }) => dayName(date),
      link: ({ date, project }) => linkTo("day", { day: date, target: project }),
    },
    { head: "For", cell: (entry) => nameEntry(entry, sheet) },
    selectColumn(SHEET_COLUMNS.total, (entry: ShownEntry) => ({ entries: [entry] })),
    { head: "Description", is: "main prose", cell: ({ description }) => description },
  ];
  return (
    <Table label="Entries" columns={columns} rows={roundEntriesForDisplay(sheet, MINUTE_MS).reverse()} first={40} />
  );
}

/** In a sheet by client, the project is named too, unless it has the client's name. */
function nameEntry(entry: ShownEntry, { by }: Timesheet): string {
  const name = nameRow(entry, by);
  if (by !== "client" || entry.project === name) return name;
  return [name, entry.project].filter(Boolean).join(" · ");
}

const FILES = {
  csv: ["CSV", "csv"],
  markdown: ["Markdown", "md"],
  ics: ["Calendar", "ics"],
  toggl: ["Toggl", "toggl.csv"],
  clockify: ["Clockify", "clockify.csv"],
  harvest: ["Harvest", "harvest.csv"],
  timewarrior: ["Timewarrior", "json"],
} satisfies Record<TimesheetFormatName, [label: string, extension: string]>;

const TRACKER_SETTINGS = [
  "email",
  "date-format",
  "time-format",
  "duration-format",
  "first-name",
  "last-name",
  "task",
] as const;

function Downloads({ settings, name }: { settings: Params; name: string }): JSX.Element {
  const [result, setResult] = useState<Fetched<Blob>>({});
  const download = async (format: string, extension: string): Promise<void> => {
    const trackerSettings = Object.fromEntries(TRACKER_SETTINGS.map((one) => [one, localStorage.getItem(one)]));
    const url = withParams("/api/timesheet", { ...readSharedParams(), ...settings, ...trackerSettings, format });
    const answer = await request(url, (response) => response.blob());
    setResult(answer);
    if (!answer.data) return;
    const href = URL.createObjectURL(answer.data);
    Object.assign(document.createElement("a"), { href, download: `${name}.${extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), MINUTE_MS);
  };
  return (
    <Section title="Download" note="For an invoice or a time tracker.">
      <div class="controls">
        {Object.entries(FILES).map(([format, [label = "", extension = ""]]) => (
          <button key={format} type="button" onClick={() => download(format, extension)}>
            {label}
          </button>
        ))}
      </div>
      <details open={Boolean(result.error) || undefined}>
        <summary>Settings for Toggl, Clockify and Harvest</summary>
        {TRACKER_SETTINGS.map((one) => (
          <Setting key={one} name={one} option={TIMESHEET_SETTINGS[one]} />
        ))}
        <p>This browser keeps them. One that is left empty comes from the config.</p>
      </details>
      <p class={result.error ? "bad" : undefined} role="status">
        {result.error ?? result.warnings}
      </p>
    </Section>
  );
}

/** One setting of a time tracker, which is kept in the browser's storage. */
function Setting({ name, option: { choices, describe } }: { name: string; option: Option }): JSX.Element {
  const kept = localStorage.getItem(name) ?? "";
  const keep = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    localStorage.setItem(name, currentTarget.value);
  return (
    <label for={name} title={describe}>
      {name}
      {choices ? (
        <select id={name} value={kept} onChange={keep}>
          {["", ...choices].map((one) => (
            <option key={one}>{one}</option>
          ))}
        </select>
      ) : (
        <input id={name} value={kept} placeholder={describe} onInput={keep} />
      )}
    </label>
  );
}
