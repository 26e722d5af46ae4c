import type { Calendar } from "../../core/calendar.js";
import { DAY_MS } from "../../core/format.js";
import type { TimeRange } from "../../core/time-range.js";
import { overlap } from "../../core/time-range.js";
import { iso } from "../../core/units.js";
import type { Scope } from "../scope/scope.js";
import type { Figures, KeyedFigures } from "../stats/groups.js";
import { computeStats } from "../stats/stats.js";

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
