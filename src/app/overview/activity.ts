/** How much work there was on each day, and how that compares with the period before. */

import type { CalendarUnit } from "../../core/calendar.js";
import { DAY_MS } from "../../core/format.js";
import { cutByCalendar } from "../../core/intervals.js";
import type { TimeRange } from "../../core/time-range.js";
import { overlap } from "../../core/time-range.js";
import { seconds } from "../../core/units.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { streamWork } from "../scope/work.js";
import type { Figures, KeyedFigures } from "../stats/groups.js";
import { computeStats } from "../stats/stats.js";
import type { PeriodComparison } from "./comparison.js";
import { compareWithPeriodBefore } from "./comparison.js";

type ProjectDay = { readonly day: string; readonly project: string; readonly active_s: number };

/** A day, a week or a month, cut to the days of the report. */
export type Bucket = { readonly first_day: string; readonly last_day: string };

export type ActivityOverTime = {
  readonly total: Figures;
  readonly projects: readonly KeyedFigures[];
  readonly comparison: PeriodComparison | null;
  readonly days: readonly ProjectDay[];
  readonly unit: CalendarUnit;
  /** The whole range up to today, with no gaps. Where it is open, it ends with the work. */
  readonly buckets: readonly Bucket[];
};

export const activityReport = defineReport({
  name: "activity",
  summary: "Active time by day and project, against the period before",
  options: { by: { choices: ["day", "week", "month"], describe: "By default, what gives a readable number of bars" } },
  read: (scope, { by }) => computeActivity(scope, by),
});

const MOST_BUCKETS = 70;
/** A range that reaches further than this before the first work starts with the work. */
const LONGEST_LEAD_MS = 366 * DAY_MS;

export async function computeActivity(scope: Scope, by?: CalendarUnit): Promise<ActivityOverTime> {
  const { total, groups } = await computeStats(scope, "project");
  const { range, calendar, nowMs } = scope;
  const [firstMs, lastMs] = [Date.parse(total.first ?? ""), Date.parse(total.last ?? "")];
  const shown = {
    startMs: firstMs - range.startMs < LONGEST_LEAD_MS ? range.startMs : firstMs,
    endMs: Math.min(range.endMs, Math.max(lastMs + 1, Number.isFinite(range.startMs) ? nowMs : 0)),
  };
  const periodsOf = (unit: CalendarUnit): TimeRange[] => (total.first === null ? [] : calendar.periodsOver(unit, shown));
  const unit = by ?? (["day", "week"] as const).find((one) => periodsOf(one).length <= MOST_BUCKETS) ?? "month";
  const dayOf = (atMs: number): string => calendar.periodAt("day", atMs).key;
  return {
    total,
    projects: groups,
    comparison: await compareWithPeriodBefore(scope, total),
    days: await projectDays(scope),
    unit,
    buckets: periodsOf(unit)
      .map((period) => overlap(period, shown))
      .map(({ startMs, endMs }) => ({ first_day: dayOf(startMs), last_day: dayOf(endMs - 1) })),
  };
}

async function projectDays(scope: Scope): Promise<ProjectDay[]> {
  const activeMs = new Map<string, Map<string, number>>();
  for await (const { pieces } of streamWork(scope, { task: "Adding up days" })) {
    for (const { interval, project } of pieces) {
      if (interval.endMs === interval.startMs) continue;
      for (const [{ key }, { startMs, endMs }] of cutByCalendar(interval, scope.calendar)) {
        const byProject = activeMs.get(key) ?? new Map<string, number>();
        activeMs.set(key, byProject.set(project.name, (byProject.get(project.name) ?? 0) + endMs - startMs));
      }
    }
  }
  return [...activeMs.keys()]
    .sort()
    .flatMap((day) => [...(activeMs.get(day) ?? [])].map(([project, ms]) => ({ day, project, active_s: seconds(ms) })));
}
