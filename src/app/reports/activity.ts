/** How much work there was on each day, and how that compares with the period before. */

import type { Calendar, CalendarUnit } from "../../core/time/calendar.js";
import { DAY_MS } from "../../core/time/durations.js";
import { iso, seconds } from "../../core/time/figures.js";
import { cutByCalendar } from "../../core/time/intervals.js";
import { overlap, type TimeRange } from "../../core/time/range.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import type { Figures, KeyedFigures } from "../scope/tally.js";
import { streamWork } from "../scope/work.js";
import { computeStats } from "./stats.js";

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
  const periodsOf = (unit: CalendarUnit): TimeRange[] =>
    total.first === null ? [] : calendar.periodsOver(unit, shown);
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

export type ComparedPeriod = {
  readonly from: string;
  readonly to: string;
  readonly figures: Figures;
  readonly projects: readonly KeyedFigures[];
};

/** The range and the one before it. With no start given, it is the last week of activity. */
export type PeriodComparison = {
  readonly current: ComparedPeriod;
  readonly before: ComparedPeriod;
  readonly is_latest_week: boolean;
  /** The range is not over, so both periods end at the same point of their course. */
  readonly is_partial: boolean;
  /** The first work that nem knows of, if that is on a later day than the period before begins. */
  readonly history_starts: string | null;
};

export async function compareWithPeriodBefore(scope: Scope, total: Figures): Promise<PeriodComparison | null> {
  if (total.last === null) return null;
  const { range, calendar } = scope;
  const [lastMs, isLatestWeek] = [Date.parse(total.last), !Number.isFinite(range.startMs)];
  const [week, untilMs] = [calendar.daysUpTo(lastMs, 7), Math.max(scope.nowMs, lastMs + 1)];
  const whole = isLatestWeek
    ? { startMs: week[0]?.startMs ?? 0, endMs: week.at(-1)?.endMs ?? 0 }
    : { ...range, endMs: Number.isFinite(range.endMs) ? range.endMs : untilMs };
  const current = { ...whole, endMs: Math.min(whole.endMs, range.endMs, untilMs) };
  const previous = before(whole, calendar);
  const isPartial = current.endMs < whole.endMs;
  const periodOf = async (within: TimeRange): Promise<ComparedPeriod> => {
    const { total: figures, groups: projects } = await computeStats({ ...scope, range: within }, "project");
    return { from: iso(within.startMs), to: iso(within.endMs), figures, projects };
  };
  const firstMs = scope.history.chats.reduce((least, { first_ms }) => Math.min(least, first_ms ?? least), lastMs);
  const sameLength = { ...previous, endMs: previous.startMs + current.endMs - current.startMs };
  return {
    current: await periodOf(current),
    before: await periodOf(isPartial ? overlap(sameLength, previous) : previous),
    is_latest_week: isLatestWeek,
    is_partial: isPartial,
    history_starts: firstMs - previous.startMs > DAY_MS ? iso(firstMs) : null,
  };
}

/** Months differ in length, and so do days when the clocks change. A range from midnight is set against one from midnight. */
function before({ startMs, endMs }: TimeRange, calendar: Calendar): TimeRange {
  const unit = (["month", "week", "day"] as const).find((one) => {
    const period = calendar.periodAt(one, startMs);
    return period.startMs === startMs && period.endMs === endMs;
  });
  if (unit) return calendar.periodAt(unit, startMs - 1);
  const lengthMs = endMs - startMs;
  const lastDay = calendar.periodAt("day", endMs - 1);
  const days = Math.round((lastDay.endMs - startMs) / DAY_MS);
  if (calendar.periodAt("day", startMs).startMs !== startMs) return { startMs: startMs - lengthMs, endMs: startMs };
  const fromMs = calendar.periodAt("day", startMs - (days - 0.5) * DAY_MS).startMs;
  return { startMs: fromMs, endMs: endMs === lastDay.endMs ? startMs : Math.min(startMs, fromMs + lengthMs) };
}
