import type { Calibration } from "../../../app/calibration/calibration.js";
import type { Overview } from "../../../app/overview/overview.js";
import type { ListedTurn } from "../../../app/rows/turns.js";
import type { Stalls } from "../../../app/runs/stalls.js";
import type { Figures, KeyedFigures } from "../../../app/stats/groups.js";
import { count, grouped } from "../../../core/format.js";
import type { Histogram } from "../../../core/histogram.js";
import { sum } from "../../../core/quantiles.js";
import { AGENT, HUMAN, REST } from "../../charts/colours.js";
import { histogramChart } from "../../charts/histogram.js";
import { reliabilityChart } from "../../charts/reliability.js";
import type { Bar } from "../../charts/shares.js";
import { barsChart, causesChart } from "../../charts/shares.js";
import { THEME } from "../../charts/theme.js";
import { HEADLINES, headlineFigure } from "../../words/activity.js";
import { AGENT_TIME_NOTE, notesOn, sharesOf } from "../../words/causes.js";
import { capitalised, hours, localTime, turnLength, UNKNOWN } from "../../words/figures.js";
import { SCORE_COLUMNS, SCORE_KEY, verdictSentence } from "../../words/forecasts.js";
import { lossOf, notChecked, stallName, stallTotals } from "../../words/runs.js";
import { UNKEYED } from "../stats.js";
import type { View } from "../view.js";
import { activitySections, comparisonSection, daySections } from "./activity.js";
import { halfFigure } from "./charts.js";
import { type Content, Html, html } from "./markup.js";
import { pair, section, table } from "./parts.js";
import { STYLE } from "./style.js";

/** `notice` is a line above everything, and `emptiness` says why there is nothing to show, if there is not. */
export function renderPage(report: Overview, view: View, notice: string | undefined, emptiness: string): string {
  const { total } = report;
  const [first, last] = [total.first, total.last].map((at) => localTime(view.calendar, at, "yyyy-MM-dd"));
  const summary = `${first === last ? first : `${first} to ${last}`} · ${count(total.chats, "chat")} · ${count(total.sessions, "session")} · times in ${view.calendar.zoneName}`;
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
<style>${new Html(THEME + STYLE)}</style>
</head>
<body>
<main>${notice && html`<p>${notice}</p>`}<h1>${view.label}</h1>${body}</main>
<footer><p>Active time is the agent's work plus your time between its turns, with long gaps capped. Clock time counts chats
in parallel once. Made by nem on ${view.calendar.label(view.nowMs)}.</p></footer>
</body>
</html>
`.markup;
}

function headline(total: Figures): Html {
  return html`<dl class="figures">${HEADLINES.map((one) => html`<div><dt>${one.name}</dt><dd>${headlineFigure(one, total)}</dd><dd class="meaning">${one.meaning}</dd></div>`)}</dl>`;
}

function sections(report: Overview, view: View): Content {
  const { total, comparison, causes, tools, phases, turn_lengths, waits } = report;
  const spread = ({ p50_s, p90_s, counts }: Histogram): string =>
    `Typically ${turnLength(p50_s)}${sum(counts) >= 10 ? `; 1 in 10 over ${turnLength(p90_s)}` : ""}.`;
  const finished = `The ${grouped(total.finished_turns)} of ${count(total.turns, "turn")} that finished${total.finished_turns < total.turns ? ". The others were interrupted, failed, fell silent or have no known end" : ""}.`;
  return [
    report.days.length > 0 && activitySections(report, view),
    comparison && comparisonSection(comparison, view),
    daySections(report.lanes),
    pair(
      causes.agent_s > 0 &&
        section(
          "Where the agent's time went",
          notesOn({ ...causes, hooks_outside_s: 0 }),
          halfFigure(causesChart(causes)),
        ),
      shareSection("tool", tools),
    ),
    report.longest_turns.length > 0 && longestSection(report.longest_turns, view),
    pair(
      turn_lengths.p50_s === null
        ? section("How long turns take", "No turn has finished yet.")
        : section(
            "How long turns take",
            `${finished} ${spread(turn_lengths)}`,
            halfFigure(histogramChart(turn_lengths, "turns", AGENT)),
          ),
      waits.p50_s === null
        ? section("How long agents waited for you", "No turn was followed by another in the same session.")
        : section(
            "How long agents waited for you",
            `From a turn's end to your next message: ${hours(waits.total_s)} in all. Human time counts only the start of a long wait. ${spread(waits)}`,
            halfFigure(histogramChart(waits, "waits", HUMAN)),
          ),
    ),
    pair(shareSection("phase", phases)),
    forecastSection(report.calibration),
    stallSection(report.stalls, view),
  ];
}

function longestSection(turns: readonly ListedTurn[], { calendar, shortId }: View): Html {
  const rows = turns.map(({ project, title, chat, started_at, duration_s, causes }) => {
    const [most] = sharesOf(causes);
    return [
      [project, title, shortId(chat)].filter(Boolean).join(" · "),
      localTime(calendar, started_at),
      turnLength(duration_s),
      turnLength(causes.agent_s),
      most ? `${most.label} ${most.time}` : UNKNOWN,
    ];
  });
  return section(
    "The longest turns",
    AGENT_TIME_NOTE,
    table(["Chat", "Started", "Start to end", "Agent", "Main cause"], rows),
  );
}

const MOST_SHARES = 8;

function shareSection(by: "phase" | "tool", groups: readonly KeyedFigures[]): Html | false {
  const all = groups
    .filter(({ agent_s, key }) => agent_s > 0 && (key !== null || by === "phase"))
    .sort((a, b) => b.agent_s - a.agent_s);
  const bar = (name: string, value: number, colour: string): Bar => ({ name, value, colour, text: hours(value) });
  const bars = all
    .slice(0, MOST_SHARES)
    .map(({ key, agent_s }) => bar(key ?? UNKEYED[by] ?? "", agent_s, key === null ? REST : AGENT));
  const cut = all.slice(MOST_SHARES);
  if (cut.length > 0) bars.push(bar(`(${cut.length} more)`, sum(cut.map(({ agent_s }) => agent_s)), REST));
  const title = `The agent's time, by ${by}`;
  const caption =
    by === "phase" ? "A phase is read from the latest tool calls." : "A known wait for approval is no part of a call.";
  return bars.length > 0 && section(title, caption, halfFigure(barsChart(title, bars)));
}

function forecastSection(report: Calibration): Html {
  const rows = Object.entries({ "At the start": report.start, "Mid-turn": report.mid_turn })
    .filter(([, { forecasts }]) => forecasts > 0)
    .map(([name, score]) => [name, ...SCORE_COLUMNS.map(([, cell]) => cell(score))]);
  return section(
    "The forecasts' track record",
    `${verdictSentence(report)}${rows.length > 0 ? ` Only finished turns are scored, and not your first ${report.fewest.to_forecast}.` : ""}`,
    rows.length > 0 &&
      pair(
        halfFigure(reliabilityChart(report)),
        html`<div>${table(["", ...SCORE_COLUMNS.map(([head]) => head)], rows)}<br><p>${SCORE_KEY}</p></div>`,
      ),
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
    `${capitalised(totals)}. ${notChecked(report.coverage)}`.trim(),
    entries,
    more,
  );
}
