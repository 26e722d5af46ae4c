/** The page's sections on when the work happened. */

import type { Activity } from "../../../app/overview/activity.js";
import type { Comparison } from "../../../app/overview/comparison.js";
import type { LanePiece } from "../../../app/overview/lanes.js";
import { count } from "../../../core/format.js";
import { groupBy } from "../../../core/group-by.js";
import { sum } from "../../../core/quantiles.js";
import { activityChart, calendarChart } from "../../charts/activity.js";
import { DAY_LEGEND, dayChart, FOLD_NOTE } from "../../charts/day.js";
import {
  bucketName,
  bucketTable,
  change,
  comparisonSentence,
  dayName,
  HEADLINES,
  headlineFigure,
  projectChanges,
} from "../../words/activity.js";
import { hours } from "../../words/figures.js";
import type { View } from "../view.js";
import { wideFigure } from "./charts.js";
import { type Content, type Html, html } from "./markup.js";
import { legend, pair, section, table } from "./parts.js";

export function activitySections(activity: Activity, { calendar }: View): Content {
  const [{ series, rows }, { unit }] = [bucketTable(activity), activity];
  const cells = (all: readonly number[]): string[] =>
    [...all, sum(all)].map((seconds) => (seconds > 0 ? hours(seconds) : ""));
  const totals = series.map((_, index) => sum(rows.map(({ series_s }) => series_s[index] ?? 0)));
  return [
    section(
      `Active time by ${unit} and project`,
      "Chats in parallel each count.",
      legend(series.map(({ name, colour }) => [name, colour])),
      wideFigure(activityChart(activity)),
    ),
    table(
      ["", ...series.map(({ name }) => name), "Total"],
      [
        ...rows.filter(({ active_s }) => active_s > 0).map((row) => [bucketName(row, unit), ...cells(row.series_s)]),
        ["Total", ...cells(totals)],
      ],
    ),
    unit !== "day" &&
      section(
        "Calendar",
        "The stronger a day, the more active time it had.",
        wideFigure(calendarChart(activity, calendar.weekStartsOn)),
      ),
  ];
}

const MOST_PROJECTS = 8;

export function comparisonSection(comparison: Comparison, { calendar }: View): Html {
  const [{ current, before }, head] = [comparison, ["This period", "Before", "Change"]];
  const measures = HEADLINES.map((one) => [
    one.name,
    headlineFigure(one, current.figures),
    headlineFigure(one, before.figures),
    change(one.of(current.figures), one.of(before.figures)),
  ]);
  const projects = projectChanges(comparison).map(({ project, now_s, before_s }) => [
    project,
    hours(now_s),
    hours(before_s),
    change(now_s, before_s),
  ]);
  const more =
    projects.length > MOST_PROJECTS && html`<p>And ${count(projects.length - MOST_PROJECTS, "more project")}.</p>`;
  return section(
    comparison.is_latest_week ? "The latest week against the one before" : "Against the period before",
    comparisonSentence(comparison, calendar),
    before.figures.chats > 0 &&
      pair(
        table(["", ...head], measures),
        html`<div>${table(["Active in", ...head], projects.slice(0, MOST_PROJECTS))}${more}</div>`,
      ),
  );
}

export function daySections(lanes: readonly LanePiece[]): Content {
  const days = [...groupBy(lanes, ({ day }) => day)].reverse();
  return (
    days.length > 0 && [
      section(
        "The latest active days, chat by chat",
        `Chats that ran in parallel lie under each other. ${FOLD_NOTE}`,
        legend(DAY_LEGEND),
      ),
      days.map(([day, pieces]) => html`<div class="day"><h3>${dayName(day)}</h3>${wideFigure(dayChart(pieces))}</div>`),
    ]
  );
}
