/** Active time as the rows of a table, and a period against the one before. */

import type { ActivityOverTime, Bucket, ComparedPeriod, PeriodComparison } from "../../../app/reports/activity.js";
import { count, percent } from "../../../core/numbers.js";
import { sum } from "../../../core/statistics.js";
import type { Calendar, CalendarUnit } from "../../../core/time/calendar.js";
import { COLOURED_PROJECTS, projectColour, REST } from "../colours.js";
import { localTime, UNKNOWN } from "../figures.js";

const [WEEKDAYS, MONTHS] = [
  "Sun Mon Tue Wed Thu Fri Sat".split(" "),
  "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" "),
];

/** `Mon 9 Mar`, for `2026-03-09`. */
export function dayName(day: string, parts: "weekday" | "date" | "month" = "weekday"): string {
  const date = new Date(day);
  const month = MONTHS[date.getUTCMonth()];
  if (parts === "month") return `${month} ${date.getUTCFullYear()}`;
  return `${parts === "weekday" ? `${WEEKDAYS[date.getUTCDay()]} ` : ""}${date.getUTCDate()} ${month}`;
}

export function bucketName({ first_day, last_day }: Bucket, unit: CalendarUnit): string {
  if (unit === "month") return dayName(first_day, "month");
  return first_day === last_day ? dayName(first_day) : `${dayName(first_day, "date")} – ${dayName(last_day, "date")}`;
}

/** A project that has a colour, or with a `project` of null, all others. */
export type Series = { readonly project: string | null; readonly name: string; readonly colour: string };

export type BucketRow = Bucket & { readonly active_s: number; readonly series_s: readonly number[] };

export function buildBucketTable({ projects, days, buckets }: ActivityOverTime): {
  series: Series[];
  rows: BucketRow[];
} {
  const named = projects.slice(0, COLOURED_PROJECTS);
  const series: Series[] = named.map(({ key }) => ({
    project: key,
    name: key ?? "",
    colour: projectColour(key, named),
  }));
  if (projects.length > named.length)
    series.push({ project: null, name: count(projects.length - named.length, "other"), colour: REST });
  const seriesOf = (project: string): Series | undefined =>
    series.find((one) => one.project === project) ?? series.at(-1);
  const rows = buckets.map((bucket) => {
    const own = days.filter(({ day }) => day >= bucket.first_day && day <= bucket.last_day);
    const series_s = series.map((one) =>
      sum(own.map(({ project, active_s }) => (seriesOf(project) === one ? active_s : 0))),
    );
    return { ...bucket, active_s: sum(series_s), series_s };
  });
  return { series, rows };
}

export function formatChange(now: number | null, before: number | null): string {
  return now === null || !before ? UNKNOWN : `${now >= before ? "+" : "−"}${percent(Math.abs(now / before - 1))}`;
}

export function comparisonSentence(
  { current, before, is_partial, history_starts }: PeriodComparison,
  calendar: Calendar,
): string {
  const named = ({ from, to }: ComparedPeriod): string => {
    const [first_day = "", last_day = ""] = [Date.parse(from), Date.parse(to) - 1].map(
      (atMs) => calendar.periodAt("day", atMs).key,
    );
    return bucketName({ first_day, last_day }, "day");
  };
  if (before.figures.chats === 0) return `There was no activity in ${named(before)} to compare with.`;
  return `${named(current)} against ${named(before)}${is_partial ? `, each up to ${localTime(calendar, current.to, "HH:mm")} on its last day` : ""}.${history_starts ? ` The history only starts on ${dayName(localTime(calendar, history_starts, "yyyy-MM-dd"), "date")}.` : ""}`;
}

export type ProjectChange = { readonly project: string; readonly now_s: number; readonly before_s: number };

export function listProjectChanges({ current, before }: PeriodComparison): ProjectChange[] {
  const activeIn = ({ projects }: ComparedPeriod, project: string): number =>
    projects.find(({ key }) => key === project)?.active_s ?? 0;
  return [...new Set([...current.projects, ...before.projects].map(({ key }) => key ?? ""))].map((project) => ({
    project,
    now_s: activeIn(current, project),
    before_s: activeIn(before, project),
  }));
}
