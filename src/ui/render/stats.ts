import { type Grouping, isUnit } from "../../app/stats/groupings.js";
import type { Figures, KeyedFigures } from "../../app/stats/groups.js";
import type { Stats } from "../../app/stats/stats.js";
import { ago, count, format, grouped } from "../../core/format.js";
import { capitalised, hours, localTime, turnLength } from "../words/figures.js";
import { bar, largest, sparkline } from "./charts.js";
import { type Column, rest, table } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

/** The rows that are shown unless more are asked for. */
export const STATS_ROWS = 12;

export function renderStats(stats: Stats, view: View): string | false {
  const { total } = stats;
  if (total.chats === 0) return false;
  const [first, last] = [total.first, total.last].map((at) => localTime(view.calendar, at, "yyyy-MM-dd"));
  const days = total.first === null ? "" : ` · ${first === last ? first : `${first} to ${last}`}`;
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
  const rows = [
    ["Active", hours(total.active_s), `agent ${hours(total.agent_s)} + human ${hours(total.human_s)}`],
    ["Clock", hours(total.clock_s), "with chats in parallel counted once"],
    ["Calendar", format(total.wall_s * 1000), `${count(total.sessions, "session")}${last}`],
    ["Turns", grouped(total.turns), lengths],
  ];
  return table(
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
  const line = paint(terminal, "cyan", sparkline(values, largest(values)));
  const busiest = `busiest ${days[values.indexOf(largest(values))]?.key.slice(5)}: ${hours(largest(values))}`;
  return `${days[0]?.key} ${line} ${days.at(-1)?.key}  ${paint(terminal, "dim", busiest)}`;
}

const NOTES: Partial<Record<Grouping, string>> = {
  phase: "Typical and long (1 in 10) are the time left in a finished turn after it first enters the phase.",
  tool: "Typical and long (1 in 10) are for one call. A known wait for approval is no part of it.",
};
export const UNKEYED: Partial<Record<Grouping, string>> = {
  phase: "(before any phase)",
  tool: "(model, waits)",
  client: "(no client)",
  commit: "(no commit)",
  pr: "(none)",
};

type Row = Stats["groups"][number];

/** The columns that say what each row of a grouping is. */
export function keyColumns(
  by: Grouping,
  view: View,
  leastWidth: number,
): Column<Pick<Row, "key" | "project" | "title">>[] {
  const nameOf = (key: string | null): string =>
    key === null ? (UNKEYED[by] ?? "(unknown)") : by === "chat" ? view.shortId(key) : key;
  return [
    {
      head: by === "pr" ? "PR" : capitalised(by),
      cell: ({ key, project }) =>
        nameOf(project && key?.startsWith(`${project}:`) ? key.slice(project.length + 1) : key),
      shrinksTo: by === "chat" ? 36 : leastWidth,
    },
    { head: "Project", cell: ({ project }) => project ?? "", shrinksTo: 8 },
    {
      head: by === "pr" ? "Branch" : "Title",
      cell: ({ key, title }) => (by === "chat" && key ? view.titles.get(key) : title) ?? "",
      shrinksTo: 10,
    },
  ];
}

function groupTable({ by, groups }: Stats, view: View): string {
  const { terminal, limit } = view;
  const note = NOTES[by];
  const timeOf = (group: KeyedFigures): number => (note ? group.agent_s : group.active_s);
  const rows = isUnit(by) ? groups.slice(-limit) : groups.toSorted((a, b) => timeOf(b) - timeOf(a)).slice(0, limit);
  const most = largest(rows.map(timeOf));
  const number = (head: string, cell: (group: KeyedFigures) => string, fromWidth = 0): Column<Row> => ({
    head,
    cell,
    right: true,
    fromWidth,
  });
  const isWide = by === "chat" || by === "branch" || by === "commit" || by === "pr";
  const barWidth = Math.min(30, Math.max(note ? 20 : 8, terminal.width - 110));
  const columns: Column<Row>[] = [
    ...keyColumns(by, view, by === "branch" ? 36 : 12),
    number(note ? "Agent" : "Active", (group) => hours(timeOf(group))),
    {
      head: "",
      cell: (group) => ({ text: bar(timeOf(group), most, barWidth), style: "cyan" }),
      fromWidth: isWide && by !== "chat" ? 120 : 80,
    },
    ...(note
      ? []
      : [
          number("Agent", ({ agent_s }) => hours(agent_s), isWide ? 110 : 70),
          number("Human", ({ human_s }) => hours(human_s), isWide ? 110 : 70),
          number("Clock", ({ clock_s }) => hours(clock_s), by === "chat" ? Infinity : 100),
          number("Sessions", ({ sessions }) => grouped(sessions), 110),
        ]),
    number(by === "tool" ? "Calls" : "Turns", (group) => grouped(by === "phase" ? group.finished_turns : group.turns)),
    number("Typical", ({ turn_p50_s }) => turnLength(turn_p50_s)),
    number("Long", ({ turn_p90_s }) => turnLength(turn_p90_s)),
  ];
  const more = rest(view, groups.length, isUnit(by) ? `earlier ${by}` : "more", isUnit(by) ? undefined : "more");
  return table(terminal, columns, rows) + more + (note ? `\n${remark(terminal, note)}` : "");
}
