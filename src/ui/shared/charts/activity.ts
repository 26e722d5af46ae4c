import * as Plot from "@observablehq/plot";
import type { ActivityOverTime, Bucket } from "../../../app/reports/activity.js";
import { groupBy } from "../../../core/collections.js";
import { printable } from "../../../core/printable.js";
import { largest, sum } from "../../../core/statistics.js";
import { DAY_MS } from "../../../core/time/durations.js";
import { ACCENT, GRID } from "../colours.js";
import { hours } from "../figures.js";
import { bucketName, buildBucketTable, dayName } from "../labels/activity.js";
import type { Chart } from "./chart.js";
import { durationTicks } from "./chart.js";

type LinkOf = (bucket: Bucket) => string;

/** A stacked bar for each day, week or month. */
export function activityChart(activity: ActivityOverTime, linkOf?: LinkOf): Chart {
  const [{ series, rows }, { unit }] = [buildBucketTable(activity), activity];
  const parts = series.flatMap(({ name, colour }, index) =>
    rows.flatMap((row) => (row.series_s[index] ? { row, name, colour, active_s: row.series_s[index] ?? 0 } : [])),
  );
  const ticks = durationTicks(largest(rows.map(({ active_s }) => active_s)), 5);
  return {
    label: `Active time in each ${unit}, by project`,
    options(width) {
      const every = Math.ceil((rows.length * 76) / (width - 50));
      const room = Math.max(0, width - 50 - rows.length * 110);
      return {
        height: 250,
        marginLeft: 46,
        marginRight: 28 + room,
        marginTop: 22,
        x: {
          type: "band",
          domain: rows.map(({ first_day }) => first_day),
          ticks: rows.filter((_, index) => index % every === 0).map(({ first_day }) => first_day),
          tickFormat: (day: string) => dayName(day, unit === "day" ? "weekday" : unit === "week" ? "date" : "month"),
          tickSize: 3,
          padding: 0.2,
          round: false,
          label: null,
        },
        y: { ticks, tickFormat: (s: number) => (s === 0 ? "0" : hours(s)), tickSize: 0, label: null },
        marks: [
          Plot.gridY(ticks, GRID),
          Plot.barY(parts, {
            x: ({ row }) => row.first_day,
            y: "active_s",
            fill: "colour",
            title: ({ row, name, active_s }) => printable(`${bucketName(row, unit)} · ${name} · ${hours(active_s)}`),
            href: linkOf && (({ row }) => linkOf(row)),
          }),
          rows.length * 48 < width
            ? Plot.text(
                rows.filter(({ active_s }) => active_s > 0),
                { x: "first_day", y: "active_s", text: ({ active_s }) => hours(active_s), dy: -8 },
              )
            : null,
          Plot.ruleY([0]),
        ],
        color: { type: "identity" },
      };
    },
  };
}

const CELL_PX = 17;

/** A square for each day, in as many of the latest weeks as fit. */
export function calendarChart({ days, buckets }: ActivityOverTime, weekStartsOn: number, linkOf?: LinkOf): Chart {
  const activeS = new Map(
    [...groupBy(days, ({ day }) => day)].map(([day, own]) => [day, sum(own.map(({ active_s }) => active_s))]),
  );
  const [firstMs, lastMs] = [Date.parse(buckets[0]?.first_day ?? ""), Date.parse(buckets.at(-1)?.last_day ?? "")];
  const lead = (new Date(firstMs).getUTCDay() - weekStartsOn + 7) % 7;
  const all = Array.from({ length: (lastMs - firstMs) / DAY_MS + 1 }, (_, index) => {
    const day = new Date(firstMs + index * DAY_MS).toISOString().slice(0, 10);
    return { day, week: Math.floor((index + lead) / 7), weekday: (index + lead) % 7, active_s: activeS.get(day) ?? 0 };
  });
  const mostS = largest([...activeS.values()]);
  return {
    label: "Active time on each day",
    options(width) {
      const weeks = Math.min((all.at(-1)?.week ?? 0) + 1, Math.floor((width - 60) / (CELL_PX * 0.6)));
      const cells = all.filter(({ week }) => week > (all.at(-1)?.week ?? 0) - weeks);
      const sidePx = Math.min(1.4 * CELL_PX, (width - 60) / weeks);
      const at = { x: "week", y: "weekday", inset: 1, rx: 3 };
      return {
        height: 7 * sidePx + 22,
        marginTop: 20,
        marginBottom: 2,
        marginLeft: 34,
        marginRight: width - 34 - weeks * sidePx,
        padding: 0,
        round: false,
        x: { type: "band", axis: null },
        y: {
          domain: [0, 1, 2, 3, 4, 5, 6],
          ticks: [0, 2, 4],
          tickSize: 0,
          label: null,
          tickFormat: (weekday: number) =>
            dayName(new Date(firstMs + (weekday - lead) * DAY_MS).toISOString()).slice(0, 3),
        },
        opacity: { type: "identity" },
        marks: [
          Plot.cell(cells, { ...at, fill: "var(--card)" }),
          Plot.cell(
            cells.filter(({ active_s }) => active_s > 0),
            {
              ...at,
              fill: ACCENT,
              fillOpacity: ({ active_s }) => 0.12 + 0.78 * Math.sqrt(active_s / mostS),
              title: ({ day, active_s }) => `${dayName(day)} · ${hours(active_s)}`,
              href: linkOf && (({ day }) => linkOf({ first_day: day, last_day: day })),
            },
          ),
          Plot.text(
            cells.filter(({ day }) => day.endsWith("-01")),
            {
              x: "week",
              text: ({ day }) => dayName(day, "month").slice(0, day.endsWith("01-01") ? 8 : 3),
              frameAnchor: "top",
              dy: -15,
            },
          ),
        ],
      };
    },
  };
}
