/** Everything on the page. It is put together from the reports that the terminal shows. */

import { quantilesOf, sum } from "../../core/quantiles.js";
import type { TimeRange } from "../../core/time-range.js";
import { iso, seconds } from "../../core/units.js";
import { turnsByChat } from "../../store/queries.js";
import { type Calibration, calibration } from "../calibration/calibration.js";
import { type Stalls, stalls } from "../runs/stalls.js";
import { defineReport } from "../scope/report.js";
import { chatsIn, countsTurn, idsOf, type Scope } from "../scope/scope.js";
import { BREAKDOWNS, breakDown } from "../stats/breakdown.js";
import type { Figures, KeyedFigures } from "../stats/groups.js";
import { Group, Groups } from "../stats/groups.js";
import { stats } from "../stats/stats.js";
import { type Activity, activity } from "./activity.js";

export type Period = { readonly from: string; readonly to: string; readonly figures: Figures };

/** How many durations fall in each of `BIN_EDGES_S`'s bins, and what they add up to. */
export type Histogram = {
  readonly counts: readonly number[];
  readonly total_s: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
};

export type Overview = Activity & {
  readonly total: Figures;
  readonly projects: readonly KeyedFigures[];
  /** The range and the one before it. With no start given, it is the last week of activity. */
  readonly comparison: { readonly current: Period; readonly before: Period; readonly is_latest_week: boolean } | null;
  readonly turn_lengths: Histogram;
  /** From the end of a finished turn to the next prompt or answer in that chat. */
  readonly waits: Histogram;
  readonly phases: readonly KeyedFigures[];
  readonly tools: readonly KeyedFigures[];
  readonly calibration: Calibration;
  readonly stalls: Stalls;
};

export const overviewReport = defineReport({
  name: "report",
  summary: "Write one self-contained HTML page",
  options: {},
  read: overview,
});

/** Each bin's lower edge. They roughly double, since turns run from seconds to hours. */
export const BIN_EDGES_S = [0, 5, 15, 30, 60, 120, 300, 600, 1200, 3600];

async function overview(scope: Scope): Promise<Overview> {
  const { total, groups } = await stats(scope, "project");
  return {
    total,
    projects: groups,
    comparison: await comparisonOf(scope, total),
    ...(await activity(scope)),
    ...(await histograms(scope)),
    phases: await rowsBy(scope, "phase"),
    tools: await rowsBy(scope, "tool"),
    calibration: await calibration(scope),
    stalls: await stalls(scope),
  };
}

async function rowsBy(scope: Scope, by: keyof typeof BREAKDOWNS): Promise<KeyedFigures[]> {
  const groups = new Groups(() => new Group());
  await breakDown(scope, BREAKDOWNS[by], groups);
  return groups.figures();
}

async function comparisonOf(scope: Scope, total: Figures): Promise<Overview["comparison"]> {
  if (total.last === null) return null;
  const { range, calendar, nowMs } = scope;
  const week = calendar.daysUpTo(Date.parse(total.last), 7);
  const current = Number.isFinite(range.startMs)
    ? { ...range, endMs: Number.isFinite(range.endMs) ? range.endMs : Math.max(nowMs, Date.parse(total.last) + 1) }
    : { startMs: week[0]?.startMs ?? 0, endMs: Math.min(range.endMs, week.at(-1)?.endMs ?? 0) };
  const periodOf = async (within: TimeRange): Promise<Period> => ({
    from: iso(within.startMs),
    to: iso(within.endMs),
    figures: (await stats({ ...scope, range: within }, "source")).total,
  });
  return {
    current: await periodOf(current),
    before: await periodOf(before(current, scope)),
    is_latest_week: !Number.isFinite(range.startMs),
  };
}

/** Months differ in length, and so do days when the clocks change. */
function before({ startMs, endMs }: TimeRange, { calendar }: Scope): TimeRange {
  const unit = (["month", "week", "day"] as const).find((one) => {
    const period = calendar.periodAt(one, startMs);
    return period.startMs === startMs && period.endMs === endMs;
  });
  return unit ? calendar.periodAt(unit, startMs - 1) : { startMs: 2 * startMs - endMs, endMs: startMs };
}

async function histograms(scope: Scope): Promise<Pick<Overview, "turn_lengths" | "waits">> {
  const columns = ["started_at_ms", "ended_at_ms", "finished", "trigger"] as const;
  const [lengthsMs, waitsMs]: [number[], number[]] = [[], []];
  for (const [chat, turns] of await turnsByChat(scope.store.db, idsOf(chatsIn(scope)), columns)) {
    for (const [index, { started_at_ms, ended_at_ms, finished }] of turns.entries()) {
      if (!finished || !countsTurn(scope, chat, index, started_at_ms)) continue;
      lengthsMs.push(ended_at_ms - started_at_ms);
      const next = turns[index + 1];
      const waitMs = next && next.trigger !== "automatic" ? Math.max(0, next.started_at_ms - ended_at_ms) : Infinity;
      // After a longer gap the person had left, and the agent was not being kept waiting.
      if (waitMs <= scope.caps.sessionGapMs) waitsMs.push(waitMs);
    }
  }
  return { turn_lengths: histogramOf(lengthsMs), waits: histogramOf(waitsMs) };
}

function histogramOf(durationsMs: readonly number[]): Histogram {
  const quantiles = quantilesOf(durationsMs);
  const bins = durationsMs.map((ms) => BIN_EDGES_S.findLastIndex((edge) => seconds(ms) >= edge));
  return {
    counts: BIN_EDGES_S.map((_, bin) => bins.filter((one) => one === bin).length),
    total_s: seconds(sum(durationsMs)),
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
  };
}
