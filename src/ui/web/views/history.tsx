import type { ComponentChildren, JSX } from "preact";
import type { Bucket } from "../../../app/overview/activity.js";
import type { ComparedPeriod, Comparison } from "../../../app/overview/comparison.js";
import { count, DAY_MS } from "../../../core/format.js";
import { activityChart, calendarChart } from "../../charts/activity.js";
import type { BucketRow, ProjectChange } from "../../words/activity.js";
import { bucketName, bucketTable, change, comparisonSentence, projectChanges } from "../../words/activity.js";
import { capitalised, hours, UNKNOWN } from "../../words/figures.js";
import { useAbout } from "../about.js";
import type { Params } from "../address.js";
import { daysRange, linkHere, linkTo, param } from "../address.js";
import { useReport } from "../api.js";
import { Choice } from "../parts/choice.js";
import { Figure, Legend } from "../parts/figure.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { Tiles } from "../parts/tiles.js";

const CALENDAR_FROM_DAYS = 35;

function bucketLink({ first_day, last_day }: Bucket, params: Params = {}): string {
  return first_day === last_day
    ? linkTo("day", { day: first_day, ...params })
    : linkTo("history", { ...daysRange(first_day, last_day), ...params });
}

export function HistoryView(): JSX.Element {
  const { label, week_starts_on } = useAbout();
  return (
    <Loaded from={useReport("activity", { by: param("by") })} isEmpty={({ total }) => total.first === null}>
      {(activity) => {
        const { total, comparison, unit, buckets } = activity;
        const [{ series, rows }, first, last] = [
          bucketTable(activity),
          buckets[0]?.first_day ?? "",
          buckets.at(-1)?.last_day ?? "",
        ];
        const columns: Column<BucketRow>[] = [
          {
            head: capitalised(unit),
            is: "text",
            cell: (row) => <a href={bucketLink(row)}>{bucketName(row, unit)}</a>,
          },
          ...series.map(
            ({ name, project, colour }, index): Column<BucketRow> => ({
              head: name,
              colour,
              cell: (row) =>
                row.series_s[index] ? (
                  <a class="plain" href={bucketLink(row, project ? { target: project } : {})}>
                    {hours(row.series_s[index])}
                  </a>
                ) : (
                  ""
                ),
            }),
          ),
          {
            head: "Total",
            cell: (row) => (
              <a class="plain" href={bucketLink(row)}>
                <b>{hours(row.active_s)}</b>
              </a>
            ),
          },
        ];
        return (
          <Heading
            isName
            title={label}
            note={`${[...new Set([first, last])].join(" to ")} · ${count(total.chats, "chat")}`}
          >
            <Tiles
              figures={total}
              before={comparison?.is_latest_week || comparison?.history_starts ? undefined : comparison?.before.figures}
            />
            <Section
              title={`Active time by ${unit}`}
              note="Chats in parallel each count. Choose a bar to see what is behind it."
              controls={
                <Choice
                  label="Bars"
                  name="by"
                  value={unit}
                  choices={[
                    ["day", "Days"],
                    ["week", "Weeks"],
                    ["month", "Months"],
                  ]}
                />
              }
            >
              <Legend of={series.map(({ name, colour }) => [name, colour])} />
              <Figure chart={activityChart(activity, bucketLink)} />
            </Section>
            {Date.parse(last) - Date.parse(first) >= CALENDAR_FROM_DAYS * DAY_MS && (
              <Section title="Calendar" note="The stronger a day, the more active time it had.">
                <Figure chart={calendarChart(activity, week_starts_on, bucketLink)} />
              </Section>
            )}
            <div class="pair">
              <Section title={`Each ${unit}`}>
                <Table
                  label="Active time"
                  columns={columns}
                  rows={rows.filter(({ active_s }) => active_s > 0).reverse()}
                  first={7}
                />
              </Section>
              {comparison && <Changes comparison={comparison} />}
            </div>
          </Heading>
        );
      }}
    </Loaded>
  );
}

function Changes({ comparison }: { comparison: Comparison }): JSX.Element {
  const { current, before } = comparison;
  const behind = ({ from, to }: ComparedPeriod, project: string, seconds: number): ComponentChildren =>
    seconds > 0 ? (
      <a class="plain" href={linkTo("chats", { ...daysRange(from, to), ...(project && { target: project }) })}>
        {hours(seconds)}
      </a>
    ) : (
      UNKNOWN
    );
  const columns: Column<ProjectChange>[] = [
    {
      head: "Project",
      is: "main",
      cell: ({ project }) => (project ? <a href={linkHere({ target: project })}>{project}</a> : "Total"),
    },
    { head: "Now", cell: ({ project, now_s }) => behind(current, project, now_s) },
    { head: "Before", cell: ({ project, before_s }) => behind(before, project, before_s) },
    { head: "Change", cell: ({ now_s, before_s }) => change(now_s, before_s) },
  ];
  const total = { project: "", now_s: current.figures.active_s, before_s: before.figures.active_s };
  return (
    <Section
      title={comparison.is_latest_week ? "The latest week against the one before" : "Against the period before"}
      note={comparisonSentence(comparison, useAbout().calendar)}
    >
      <Table label="Changes" columns={columns} rows={projectChanges(comparison)} total={total} first={7} />
    </Section>
  );
}
