/** `nem stats`: how long the work took. */

import { type Stats, statsReport } from "../../../app/reports/stats.js";
import { type Grouping, isCalendarUnit } from "../../../app/scope/groupings.js";
import type { Figures } from "../../../app/scope/tally.js";
import { count } from "../../../core/numbers.js";
import { largest } from "../../../core/statistics.js";
import { ago, formatDuration } from "../../../core/time/durations.js";
import { type NumberColumn, selectColumn } from "../../shared/columns.js";
import { localTime, totalLength, turnLength } from "../../shared/formatting.js";
import {
  activeDates,
  type CallTimes,
  GROUP_COLUMNS,
  PARALLEL_CHATS,
  TIME_TAKEN_COLUMNS,
  TIME_TAKEN_NOTE,
} from "../../shared/labels/time-columns.js";
import { roundActiveTimes, splitActiveTime } from "../../shared/rounded-parts.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { keyColumns, noteHiddenGroups } from "../terminal/groups.js";
import { type Column, renderTable } from "../terminal/table.js";
import { drawBar, drawSparkline, headline, paint, paragraphs, remark } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

/** How far the first column may shrink on a narrow screen. Branches often differ only near their ends. */
const LEAST_KEY_WIDTH = { branch: 36, other: 12 };

export const DEFAULT_ROWS = 12;

export default defineCommand(statsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem stats . --period last-week": "This project, last week",
    "nem stats --by day --since 14d": "Each of the last two weeks' days",
  },
  async run(context, args) {
    const limit = readLimit(args) ?? DEFAULT_ROWS;
    present(context, args, await statsReport.run(context, args), renderStats, limit);
  },
});

export function renderStats(stats: Stats, view: View): string | false {
  const { total } = stats;
  if (total.chats === 0) return false;
  const days = total.first === null ? "" : ` · ${activeDates(total, view.calendar)}`;

  return paragraphs(
    headline(view.terminal, `${view.label}${days} · ${count(total.chats, "chat")}`),
    renderTotals(splitActiveTime(total), view),
    renderRecentDays(stats, view),
    renderGroups(stats, view),
  );
}

function renderTotals(total: Figures, { terminal, nowMs }: View): string {
  const last = total.last === null ? "" : `, the last ${ago(Date.parse(total.last), nowMs)}`;
  const lengths =
    total.turn_p50_s === null
      ? "no length known yet"
      : `typically ${turnLength(total.turn_p50_s)}; 1 in 10 takes over ${turnLength(total.turn_p90_s)}`;
  const { active, agent, human, clock, turns } = GROUP_COLUMNS;
  const rows = [
    {
      name: active.head,
      figure: active.cell(total),
      detail: `agent ${agent.cell(total)} + human ${human.cell(total)}; ${PARALLEL_CHATS}`,
    },
    { name: clock.head, figure: clock.cell(total), detail: "with chats in parallel counted once" },
    {
      name: "Calendar",
      figure: formatDuration(total.wall_s * 1000),
      detail: `${count(total.sessions, "session")}${last}`,
    },
    { name: turns.head, figure: turns.cell(total), detail: lengths },
  ];
  const columns: Column<(typeof rows)[number]>[] = [
    { head: "", cell: ({ name }) => name },
    { head: "", cell: ({ figure }) => ({ text: figure, style: "bold" }), right: true },
    { head: "", cell: ({ detail }) => detail, shrinksTo: 10 },
  ];
  return renderTable(terminal, columns, rows);
}

/** A sparkline of as many of the latest days as fit. */
function renderRecentDays({ recent_days, total, by, groups }: Stats, { terminal, calendar }: View): string | false {
  const firstDay = localTime(calendar, total.first, "yyyy-MM-dd");
  const days = recent_days.filter(({ key }) => key >= firstDay).slice(-Math.max(7, terminal.width - 50));
  const values = days.map(({ active_s }) => active_s);
  const mostS = largest(values);
  if (days.length < 2 || mostS === 0) return false;
  const line = paint(terminal, "cyan", drawSparkline(values, mostS));
  const busiestDay = days[values.indexOf(mostS)]?.key;
  // A table of days may round this one up, so that its rows add up, and the two must agree.
  const row = by === "day" ? roundActiveTimes(groups).find(({ key }) => key === busiestDay) : undefined;
  const busiest = `busiest ${busiestDay?.slice("yyyy-".length)}: ${totalLength(row?.active_s ?? mostS)}`;
  return `${days[0]?.key} ${line} ${days.at(-1)?.key}  ${paint(terminal, "dim", busiest)}`;
}

type Row = Stats["groups"][number];

/**
 * The columns of the table for one `--by` grouping. The bar shows `time`, and rows are ranked by it unless they are
 * days, weeks or months.
 */
type Layout = {
  readonly time: NumberColumn<Row>;
  readonly figures: readonly Column<Row>[];
  readonly leastBarWidth: number;
  readonly note?: string;
};

const PHASE_LAYOUT: Layout = {
  time: GROUP_COLUMNS.agent,
  figures: [GROUP_COLUMNS.finishedTurns, GROUP_COLUMNS.typical, GROUP_COLUMNS.long],
  leastBarWidth: 20,
  note: "Typical and long (1 in 10) are the time left in a finished turn after it first enters the phase.",
};

/**
 * With `--by tool`, a row's turn fields describe calls instead: `turns` is the number of calls, and so on. This renames
 * the fields to match.
 */
function toCallTimes({ turns, agent_s, turn_p50_s, turn_p90_s }: Row): CallTimes {
  return { calls: turns, total_s: agent_s, p50_s: turn_p50_s, p90_s: turn_p90_s };
}

const TOOL_LAYOUT: Layout = {
  time: { ...selectColumn(TIME_TAKEN_COLUMNS.total, toCallTimes), value: (row) => toCallTimes(row).total_s },
  figures: [TIME_TAKEN_COLUMNS.count, TIME_TAKEN_COLUMNS.typical, TIME_TAKEN_COLUMNS.long].map((column) =>
    selectColumn(column, toCallTimes),
  ),
  leastBarWidth: 20,
  note: TIME_TAKEN_NOTE,
};

function hasLongNames(by: Grouping): boolean {
  return by === "chat" || by === "branch" || by === "commit" || by === "pr";
}

function chooseLayout(by: Grouping): Layout {
  if (by === "phase") return PHASE_LAYOUT;
  if (by === "tool") return TOOL_LAYOUT;
  const splitFromWidth = hasLongNames(by) ? 110 : 70;
  return {
    time: GROUP_COLUMNS.active,
    figures: [
      { ...GROUP_COLUMNS.agent, fromWidth: splitFromWidth },
      { ...GROUP_COLUMNS.human, fromWidth: splitFromWidth },
      { ...GROUP_COLUMNS.clock, fromWidth: by === "chat" ? Infinity : 100 },
      { ...GROUP_COLUMNS.sessions, fromWidth: 110 },
      GROUP_COLUMNS.turns,
      GROUP_COLUMNS.typical,
      GROUP_COLUMNS.long,
    ],
    leastBarWidth: 8,
  };
}

function renderGroups({ by, groups }: Stats, view: View): string {
  const { terminal, limit } = view;
  const { time, figures, leastBarWidth, note } = chooseLayout(by);
  const getTime = (group: Row): number => time.value(group) ?? 0;
  const ordered = isCalendarUnit(by) ? groups : groups.toSorted((a, b) => getTime(b) - getTime(a));
  const rounded = time === GROUP_COLUMNS.active ? roundActiveTimes(ordered) : ordered;
  const rows = isCalendarUnit(by) ? rounded.slice(-limit) : rounded.slice(0, limit);
  const most = largest(rows.map(getTime));
  const barWidth = Math.min(30, Math.max(leastBarWidth, terminal.width - 110));
  const columns: Column<Row>[] = [
    ...keyColumns(by, view, LEAST_KEY_WIDTH[by === "branch" ? "branch" : "other"]),
    time,
    {
      head: "",
      cell: (group) => ({ text: drawBar(getTime(group), most, barWidth), style: "cyan" }),
      fromWidth: hasLongNames(by) && by !== "chat" ? 120 : 80,
    },
    ...figures,
  ];
  const more = noteHiddenGroups(view, by, groups.length);
  return renderTable(terminal, columns, rows) + more + (note ? `\n${remark(terminal, note)}` : "");
}
