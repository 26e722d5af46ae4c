import type { Calibration } from "../../../app/calibration/calibration.js";
import type { ProjectDay } from "../../../app/overview/activity.js";
import type { Histogram, Overview, Period } from "../../../app/overview/overview.js";
import type { Stalls } from "../../../app/runs/stalls.js";
import type { Figures, KeyedFigures } from "../../../app/stats/groups.js";
import { count, DAY_MS, grouped, percent } from "../../../core/format.js";
import { sum } from "../../../core/quantiles.js";
import { verdictSentence } from "../calibration.js";
import { hours, localTime, turnLength, UNKNOWN } from "../figures.js";
import { lossOf, notChecked, stallName, stallTotals } from "../stalls.js";
import { UNKEYED } from "../stats.js";
import type { View } from "../view.js";
import {
  AGENT,
  daysChart,
  HUMAN,
  histogramChart,
  lanesChart,
  MOST_DAYS,
  REST,
  reliabilityChart,
  type Share,
  sharesChart,
} from "./charts.js";
import { type Content, Html, html } from "./markup.js";
import { SERIES, STYLE } from "./style.js";

/** `notice` is a line above everything, and `emptiness` says why there is nothing to show, if there is not. */
export function renderPage(report: Overview, view: View, notice: string | undefined, emptiness: string): string {
  const { total } = report;
  const [first, last] = [total.first, total.last].map((at) => localTime(view.calendar, at, "yyyy-MM-dd"));
  const summary = `${first === last ? first : `${first} to ${last}`} · ${count(total.chats, "chat")} · ${count(total.sessions, "session")}`;
  const body =
    total.chats === 0
      ? [
          html`<pre>${emptiness.split("\n").map((line) => html`${line}\n`)}</pre>`,
          report.stalls.stalls.length > 0 && stallSection(report.stalls, view),
        ]
      : [html`<p>${summary}</p>`, headline(total), sections(report, view)];
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>nem: ${view.label}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<main>${notice && html`<p>${notice}</p>`}<h1>${view.label}</h1>${body}</main>
<footer><p>Active time is the agent's work plus your time between its turns, with long gaps capped. Clock time counts chats
in parallel once. Times are in ${view.calendar.zone ?? "the system's zone"}. Made by nem on ${view.calendar.label(view.nowMs)}.</p></footer>
</body>
</html>
`.markup;
}

function section(title: string, caption: string, ...content: readonly Content[]): Html {
  return html`<section><h2>${title}</h2><p>${caption}</p>${content}</section>\n`;
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): Html {
  const cells = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<table><tr>${head.map((cell) => html`<th>${cell}</th>`)}</tr>${cells}</table>`;
}

function legend(entries: readonly (readonly [name: string, colour: string])[]): Html {
  return html`<ul class="legend">${entries.map(([name, colour]) => html`<li><i style="background:${colour}"></i>${name}</li>`)}</ul>`;
}

const MEASURES: readonly (readonly [
  name: string,
  of: (figures: Figures) => number | null,
  shown: (value: number) => string,
])[] = [
  ["Active", ({ active_s }) => active_s, hours],
  ["Agent", ({ agent_s }) => agent_s, hours],
  ["Human", ({ human_s }) => human_s, hours],
  ["Clock", ({ clock_s }) => clock_s, hours],
  ["Turns", ({ turns }) => turns, grouped],
  ["Typical turn", ({ turn_p50_s }) => turn_p50_s, turnLength],
];

function measured([, of, shown]: (typeof MEASURES)[number], figures: Figures): string {
  const value = of(figures);
  return value === null ? UNKNOWN : shown(value);
}

function headline(total: Figures): Html {
  return html`<dl class="figures">${MEASURES.map((measure) => html`<div><dt>${measure[0]}</dt><dd>${measured(measure, total)}</dd></div>`)}</dl>`;
}

function sections(report: Overview, view: View): Content {
  const { comparison, lanes, phases, tools, turn_lengths, waits } = report;
  const pair = (...both: readonly Content[]): Html => html`<div class="pair">${both}</div>`;
  const spread = ({ p50_s, p90_s }: Histogram): string =>
    `Typically ${turnLength(p50_s)}; 1 in 10 over ${turnLength(p90_s)}.`;
  return [
    comparison && comparisonSection(comparison, view),
    report.days.length > 0 && daysSection(report),
    lanes.length > 0 &&
      section(
        "The latest active days, hour by hour",
        "Each row is a day. Chats that ran in parallel lie under each other.",
        legend([
          ["agent working", AGENT],
          ["human time", HUMAN],
        ]),
        lanesChart(lanes),
      ),
    pair(
      turn_lengths.p50_s === null
        ? section("How long turns take", "No turn has finished yet.")
        : section(
            "How long turns take",
            `${count(sum(turn_lengths.counts), "turn")}. ${spread(turn_lengths)}`,
            histogramChart(turn_lengths, "turns", AGENT),
          ),
      waits.p50_s === null
        ? section("How long agents waited for you", "No turn was followed by another in the same session.")
        : section(
            "How long agents waited for you",
            `${hours(waits.total_s)} in all. ${spread(waits)}`,
            histogramChart(waits, "waits", HUMAN),
          ),
    ),
    pair(shareSection("phase", phases), shareSection("tool", tools)),
    forecastSection(report.calibration),
    stallSection(report.stalls, view),
  ];
}

function comparisonSection(
  { current, before, is_latest_week }: NonNullable<Overview["comparison"]>,
  { calendar }: View,
): Html {
  const named = ({ from, to }: Period): string => {
    const [first, last] = [Date.parse(from), Date.parse(to) - 1].map((atMs) =>
      calendar.label(atMs, "yyyy\u2011MM\u2011dd"),
    );
    return first === last ? `${first}` : `${first} to ${last}`;
  };
  const change = ([, of]: (typeof MEASURES)[number]): string => {
    const [now, then] = [of(current.figures), of(before.figures)];
    return now === null || !then ? UNKNOWN : `${now >= then ? "+" : "−"}${percent(Math.abs(now / then - 1))}`;
  };
  const title = is_latest_week ? "The latest week against the one before" : "Against the period before";
  if (before.figures.chats === 0) return section(title, `There was no activity from ${named(before)} to compare with.`);
  return section(
    title,
    `${named(current)}, against ${named(before)}.`,
    table(
      ["", "This period", "Before", "Change"],
      MEASURES.map((one) => [one[0], measured(one, current.figures), measured(one, before.figures), change(one)]),
    ),
  );
}

function daysSection({ days, projects }: Overview): Html {
  const names = projects.slice(0, SERIES.length).map(({ key }) => key ?? "");
  const others = `${count(projects.length - names.length, "other project")}`;
  const fromMs = Date.parse(days.at(-1)?.day ?? "") - MOST_DAYS * DAY_MS;
  const shown = days.filter(({ day }) => Date.parse(day) > fromMs);
  const rest = new Map<string, number>();
  for (const { day, project, active_s } of shown)
    if (!names.includes(project)) rest.set(day, (rest.get(day) ?? 0) + active_s);
  const stacked: ProjectDay[] = [
    ...names.flatMap((name) => shown.filter(({ project }) => project === name)),
    ...[...rest].map(([day, active_s]) => ({ day, project: others, active_s })),
  ];
  const colourOf = (project: string): string => SERIES[names.indexOf(project)] ?? REST;
  const entries = projects
    .slice(0, SERIES.length)
    .map(({ key, active_s }) => [`${key} ${hours(active_s)}`, colourOf(key ?? "")] as const);
  return section(
    "Active time per day, by project",
    `${shown.length < days.length ? `The last ${MOST_DAYS} days. ` : ""}Chats in parallel each count.`,
    legend(projects.length > names.length ? [...entries, [others, REST]] : entries),
    daysChart(stacked, colourOf),
  );
}

const MOST_SHARES = 8;

function shareSection(by: "phase" | "tool", groups: readonly KeyedFigures[]): Html {
  const all = groups.filter(({ agent_s }) => agent_s > 0).sort((a, b) => b.agent_s - a.agent_s);
  const shares = all
    .slice(0, MOST_SHARES)
    .map(({ key, agent_s }): Share => ({ name: key ?? UNKEYED[by] ?? "", time_s: agent_s, isRest: key === null }));
  const cut = all.slice(MOST_SHARES);
  if (cut.length > 0)
    shares.push({ name: `(${cut.length} more)`, time_s: sum(cut.map(({ agent_s }) => agent_s)), isRest: true });
  const title = `The agent's time, by ${by}`;
  const caption =
    by === "phase" ? "A phase is read from the latest tool calls." : "A wait for permission lies inside its call.";
  return shares.length > 0 ? section(title, caption, sharesChart(title, shares)) : section(title, "None was recorded.");
}

function forecastSection(report: Calibration): Html {
  const scores = [
    { ...report.start, key: "At the start" },
    { ...report.mid_turn, key: "Mid-turn" },
  ].filter(({ forecasts }) => forecasts > 0);
  const rows = scores.map(({ key, forecasts, coverage, error_factor, skill }) => [
    key,
    grouped(forecasts),
    percent(coverage ?? 0),
    `×${error_factor?.toFixed(1)}`,
    skill === null ? UNKNOWN : percent(skill),
  ]);
  const key =
    "On the dashed line, a promise comes true as often as it says. Error: half of the turns were within this factor of the typical time. Skill: the gain over plain quantiles of your past turns.";
  return section(
    "The forecasts' track record",
    verdictSentence(report),
    rows.length > 0 &&
      html`<div class="pair"><div>${reliabilityChart(report)}</div><div>${table(["", "Forecasts", "Held", "Error", "Skill"], rows)}<br><p>${key}</p></div></div>`,
  );
}

const MOST_STALLS = 8;

function stallSection(report: Stalls, { calendar, shortId }: View): Html {
  const entries = report.stalls.slice(0, MOST_STALLS).map((stall) => {
    const when = stall.at === null ? "time unknown" : localTime(calendar, stall.at);
    const facts = [when, stall.name, stall.project, stall.title ?? (stall.chat && shortId(stall.chat)), lossOf(stall)]
      .filter(Boolean)
      .join(" · ");
    return html`<div class="stall"><b>${stallName(stall)}</b> (${stall.confidence}) · ${facts}<p>${stall.evidence}</p></div>`;
  });
  const totals = stallTotals(report);
  const more = entries.length > 0 && html`<p><code>nem stalls</code> lists them all, and says what to do.</p>`;
  return section(
    "Unattended runs that died",
    `${totals.charAt(0).toUpperCase()}${totals.slice(1)}. ${notChecked(report.coverage)}`.trim(),
    entries,
    more,
  );
}
