import {
  type Timeline,
  type TimelineDay,
  type TimelineSession,
  type TimelineTurn,
  timelineReport,
} from "../../../app/reports/timeline.js";
import type { Outcome } from "../../../core/events.js";
import { largest, sum } from "../../../core/statistics.js";
import { line } from "../../../core/time/durations.js";
import { fromSpanFigures } from "../../../core/time/figures.js";
import { PROJECT_COLUMN, SOURCE_COLUMN, STARTED_COLUMN } from "../../shared/columns.js";
import { hours, localTime, turnLength } from "../../shared/figures.js";
import { GROUP_COLUMNS, TURN_COLUMNS } from "../../shared/labels/time-columns.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { renderLatestStalls } from "../terminal/stalls.js";
import { noteHiddenRows, renderTable, timeColumn } from "../terminal/table.js";
import { drawBar, drawSparkline, paint, paragraphs, type Style, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(timelineReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem timeline api --since 7d": "A project's week, hour by hour",
    "nem timeline 3f2a9c1e": "One chat's turns",
  },
  async run(context, args) {
    const [limit, answer] = [readLimit(args), await timelineReport.run(context, args)];
    present(context, args, answer, renderTimeline, limit ?? (answer.scope.isOneChat ? 30 : 12));
  },
});

export function renderTimeline({ total, days, sessions, turns, stalls }: Timeline, view: View): string | false {
  if (sessions.length + stalls.length === 0) return false;
  const { terminal } = view;
  const [only] = turns.length > 0 ? sessions : [];
  const label = [view.label, only?.project, only?.title].filter(Boolean).join(" · ");
  return paragraphs(
    `${paint(terminal, "bold", wrap(label, terminal.width))}\n${wrap(line(fromSpanFigures(total), view.nowMs), terminal.width)}`,
    days.length > 0 && dayChart(days, view),
    turns.length > 0 ? turnTable(turns, view) : sessions.length > 0 && sessionTable(sessions, view),
    renderLatestStalls(stalls, view),
  );
}

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const DAY_LABEL = "Mon 2026-03-09  ".length;
const DAY_TOTAL = "  10h10m".length;

/** A row for each active day. A full block is a whole cell of work; chats in parallel cannot raise it further. */
function dayChart(days: readonly TimelineDay[], view: View): string {
  const { terminal } = view;
  const perHour = [4, 2].find((cells) => DAY_LABEL + 24 * cells + DAY_TOTAL <= terminal.width) ?? 1;
  const quarters = 4 / perHour;
  const axis = Array.from({ length: 8 }, (_, tick) => `${tick * 3}`.padStart(2, "0").padEnd(3 * perHour)).join("");
  const rows = days.slice(-view.limit).map(({ key, active_s, quarters_s }) => {
    const cells = Array.from({ length: 24 * perHour }, (_, at) =>
      sum(quarters_s.slice(at * quarters, (at + 1) * quarters)),
    );
    const chart = drawSparkline(cells, quarters * 900).replace(/·+|[^·]+/g, (run) =>
      paint(terminal, run.startsWith("·") ? "dim" : "cyan", run),
    );
    return `${WEEKDAYS[new Date(key).getUTCDay()]} ${key}  ${chart}${hours(active_s).padStart(DAY_TOTAL)}`;
  });
  const head = paint(terminal, "dim", `${" ".repeat(DAY_LABEL)}${axis}${"Active".padStart(DAY_TOTAL)}`);
  return [head, ...rows].join("\n") + noteHiddenRows(view, days.length, "earlier day");
}

function sessionTable(sessions: readonly TimelineSession[], view: View): string {
  const rows = sessions.slice(-view.limit);
  const hasOneProject = sessions.every(({ project }) => project === view.label);
  const drawn = renderTable<TimelineSession>(
    view.terminal,
    [
      { head: "Session", cell: ({ first }) => localTime(view.calendar, first) },
      GROUP_COLUMNS.active,
      { head: "Chat", cell: ({ chat }) => ({ text: view.shortId(chat), style: "dim" }), shrinksTo: 14 },
      { ...SOURCE_COLUMN, fromWidth: 120 },
      ...(hasOneProject ? [] : [{ ...PROJECT_COLUMN, shrinksTo: 8 }]),
      { head: "Branch", cell: ({ branch }) => branch ?? "", shrinksTo: 6 },
      { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 14 },
    ],
    rows,
  );
  return drawn + noteHiddenRows(view, sessions.length, "earlier session");
}

const OUTCOME_STYLES: Readonly<Record<Outcome, Style>> = {
  done: "green",
  asked: "cyan",
  interrupted: "yellow",
  unfinished: "yellow",
  error: "red",
};

function turnTable(turns: readonly TimelineTurn[], view: View): string {
  const rows = turns.slice(-view.limit);
  const longest = largest(rows.map(({ duration_s }) => duration_s ?? 0));
  const barWidth = Math.min(60, Math.max(5, view.terminal.width - 69));
  const drawn = renderTable<TimelineTurn>(
    view.terminal,
    [
      timeColumn(STARTED_COLUMN, view.calendar, "MM-dd HH:mm"),
      TURN_COLUMNS.startToEnd,
      {
        head: "",
        cell: ({ duration_s, outcome }) => ({
          text: drawBar(duration_s ?? 0, longest, barWidth),
          style: OUTCOME_STYLES[outcome],
        }),
      },
      { head: "Outcome", cell: ({ trigger, outcome }) => (trigger === "automatic" ? `${outcome} (auto)` : outcome) },
      { head: "Slowest tool", cell: ({ slowest_tool }) => slowest_tool ?? "", shrinksTo: 12 },
      {
        head: "",
        cell: ({ slowest_tool_s }) => (slowest_tool_s === null ? "" : turnLength(slowest_tool_s)),
        right: true,
      },
    ],
    rows,
  );
  return drawn + noteHiddenRows(view, turns.length, "earlier turn");
}
