import { suggestNextStep } from "../../../app/reports/next-step.js";
import { computeStats, type Stats, statsReport } from "../../../app/reports/stats.js";
import { type Grouping, isCalendarUnit } from "../../../app/scope/groupings.js";
import { withScope } from "../../../app/scope/open-scope.js";
import { buildAnswer } from "../../../app/scope/report.js";
import type { Figures } from "../../../app/scope/tally.js";
import { count } from "../../../core/numbers.js";
import { largest } from "../../../core/statistics.js";
import { ago, format } from "../../../core/time/durations.js";
import { type NumberColumn, PROJECT_COLUMN, selectColumn } from "../../shared/columns.js";
import { hours, localTime, turnLength } from "../../shared/figures.js";
import {
  activeDates,
  type CallTimes,
  GROUP_COLUMNS,
  groupingHead,
  groupName,
  PARALLEL_CHATS,
  TIME_TAKEN_COLUMNS,
  TIME_TAKEN_NOTE,
} from "../../shared/labels/time-columns.js";
import { type Action, defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { type Column, noteHiddenRows, renderTable } from "../terminal/table.js";
import { drawBar, drawSparkline, paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(statsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem stats . --period last-week": "This project, last week",
    "nem stats --by day --since 14d": "Each of the last two weeks' days",
  },
  async run(context, args) {
    const limit = readLimit(args) ?? STATS_ROWS;
    present(context, args, await statsReport.run(context, args), renderStats, limit);
  },
});

/** `nem` with no command: the figures of `nem stats`, and then what to do next. */
export function showStatsAndNextStep({ demo }: { readonly demo: boolean }): Action {
  return (context) =>
    withScope(context, { demo }, async (scope) => {
      const data = await computeStats(scope, "project");
      present(context, {}, await buildAnswer(scope, data), renderStats, STATS_ROWS);
      if (data.total.chats === 0) return;
      const [{ because, command }, terminal] = [await suggestNextStep(scope, data.total), context.terminal()];
      const typed = paint(terminal, "bold", demo ? `${command} --demo` : command);
      context.print(`\n${wrap(`${because}:`, terminal.width)}\n  ${typed}`);
    });
}

/** The rows that are shown unless more are asked for. */
export const STATS_ROWS = 12;

export function renderStats(stats: Stats, view: View): string | false {
  const { total } = stats;
  if (total.chats === 0) return false;
  const days = total.first === null ? "" : ` · ${activeDates(total, view.calendar)}`;
  const heading = wrap(`${view.label}${days} · ${count(total.chats, "chat")}`, view.terminal.width);
  return paragraphs(
    paint(view.terminal, "bold", heading),
    headline(total, view),
    recentDays(stats, view),
    groupTable(stats, view),
  );
}

function headline(total: Figures, { terminal, nowMs }: View): string {
  const last = total.last === null ? "" : `, the last ${ago(Date.parse(total.last), nowMs)}`;
  const lengths =
    total.turn_p50_s === null
      ? "no length known yet"
      : `typically ${turnLength(total.turn_p50_s)}; 1 in 10 takes over ${turnLength(total.turn_p90_s)}`;
  const { active, agent, human, clock, turns } = GROUP_COLUMNS;
  const rows = [
    [active.head, active.cell(total), `agent ${agent.cell(total)} + human ${human.cell(total)}; ${PARALLEL_CHATS}`],
    [clock.head, clock.cell(total), "with chats in parallel counted once"],
    ["Calendar", format(total.wall_s * 1000), `${count(total.sessions, "session")}${last}`],
    [turns.head, turns.cell(total), lengths],
  ];
  return renderTable(
    terminal,
    [
      { head: "", cell: ([name = ""]) => name },
      { head: "", cell: ([, text = ""]) => ({ text, style: "bold" }), right: true },
      { head: "", cell: ([, , detail = ""]) => detail, shrinksTo: 10 },
    ],
    rows,
  );
}

function recentDays({ recent_days, total }: Stats, { terminal, calendar }: View): string | false {
  const firstDay = localTime(calendar, total.first, "yyyy-MM-dd");
  const days = recent_days.filter(({ key }) => key >= firstDay).slice(-Math.max(7, terminal.width - 50));
  const values = days.map(({ active_s }) => active_s);
  if (days.length < 2 || largest(values) === 0) return false;
  const line = paint(terminal, "cyan", drawSparkline(values, largest(values)));
  const busiest = `busiest ${days[values.indexOf(largest(values))]?.key.slice(5)}: ${hours(largest(values))}`;
  return `${days[0]?.key} ${line} ${days.at(-1)?.key}  ${paint(terminal, "dim", busiest)}`;
}

type Row = Stats["groups"][number];

/** The columns that say what each row of a grouping is. */
export function keyColumns(
  by: Grouping,
  view: View,
  leastWidth: number,
): Column<Pick<Row, "key" | "project" | "title">>[] {
  const nameOf = (key: string | null): string =>
    by === "chat" && key !== null ? view.shortId(key) : groupName(by, key);
  return [
    {
      head: groupingHead(by),
      cell: ({ key, project }) =>
        nameOf(project && key?.startsWith(`${project}:`) ? key.slice(project.length + 1) : key),
      shrinksTo: by === "chat" ? 36 : leastWidth,
    },
    { ...PROJECT_COLUMN, shrinksTo: 8 },
    {
      head: by === "pr" ? "Branch" : "Title",
      cell: ({ key, title }) => (by === "chat" && key ? view.titles.get(key) : title) ?? "",
      shrinksTo: 10,
    },
  ];
}

/** The figures of a grouping's rows. They are ranked by `time`, which the bar shows too. */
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

/** A tool's row holds the figures of its calls under the keys that other rows use for turns. */
function toolTime({ turns, agent_s, turn_p50_s, turn_p90_s }: Row): CallTimes {
  return { calls: turns, total_s: agent_s, p50_s: turn_p50_s, p90_s: turn_p90_s };
}

const TOOL_LAYOUT: Layout = {
  time: { ...selectColumn(TIME_TAKEN_COLUMNS.total, toolTime), value: (row) => toolTime(row).total_s },
  figures: [TIME_TAKEN_COLUMNS.count, TIME_TAKEN_COLUMNS.typical, TIME_TAKEN_COLUMNS.long].map((column) =>
    selectColumn(column, toolTime),
  ),
  leastBarWidth: 20,
  note: TIME_TAKEN_NOTE,
};

function hasLongNames(by: Grouping): boolean {
  return by === "chat" || by === "branch" || by === "commit" || by === "pr";
}

function layoutFor(by: Grouping): Layout {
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

function groupTable({ by, groups }: Stats, view: View): string {
  const { terminal, limit } = view;
  const { time, figures, leastBarWidth, note } = layoutFor(by);
  const timeOf = (group: Row): number => time.value(group) ?? 0;
  const rows = isCalendarUnit(by)
    ? groups.slice(-limit)
    : groups.toSorted((a, b) => timeOf(b) - timeOf(a)).slice(0, limit);
  const most = largest(rows.map(timeOf));
  const barWidth = Math.min(30, Math.max(leastBarWidth, terminal.width - 110));
  const columns: Column<Row>[] = [
    ...keyColumns(by, view, by === "branch" ? 36 : 12),
    time,
    {
      head: "",
      cell: (group) => ({ text: drawBar(timeOf(group), most, barWidth), style: "cyan" }),
      fromWidth: hasLongNames(by) && by !== "chat" ? 120 : 80,
    },
    ...figures,
  ];
  const more = noteHiddenRows(
    view,
    groups.length,
    isCalendarUnit(by) ? `earlier ${by}` : "more",
    isCalendarUnit(by) ? undefined : "more",
  );
  return renderTable(terminal, columns, rows) + more + (note ? `\n${remark(terminal, note)}` : "");
}
