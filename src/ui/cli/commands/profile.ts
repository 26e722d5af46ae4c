import { type Profile, profileReport, type TimeTaken } from "../../../app/reports/profile/profile.js";
import { isCalendarUnit } from "../../../app/scope/groupings.js";
import type { CauseSplit } from "../../../core/causes/causes.js";
import { count } from "../../../core/numbers.js";
import { largest } from "../../../core/statistics.js";
import { type SharedColumn, STARTED_COLUMN } from "../../shared/columns.js";
import { formatShare, hours, turnLength } from "../../shared/figures.js";
import {
  CAUSE_LABELS,
  type CauseShare,
  describeCauseCaveats,
  listCauseShares,
  NO_ADVICE,
} from "../../shared/labels/causes.js";
import { GROUP_COLUMNS, TIME_TAKEN_COLUMNS, TIME_TAKEN_NOTE, TURN_COLUMNS } from "../../shared/labels/time-columns.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { type Column, noteHiddenRows, renderTable, timeColumn } from "../terminal/table.js";
import { drawBar, paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";
import { keyColumns } from "./stats.js";

export default defineCommand(profileReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem profile . --since 30d": "This project's last month",
    "nem profile 3f2a9c1e": "Each turn of one chat",
  },
  async run(context, args) {
    const [limit, answer] = [readLimit(args), await profileReport.run(context, args)];
    present(context, args, answer, renderProfile, limit ?? (answer.scope.isOneChat ? 30 : args.by ? 12 : 5));
  },
});

export function renderProfile(profile: Profile, view: View): string | false {
  const [{ total, commands, tools, hooks, subagents }, { terminal }] = [profile, view];
  if (total.agent_s === 0) return false;
  const heading = `${view.label} · ${hours(total.agent_s)} of agent time · ${count(total.turns, "turn")}`;
  return paragraphs(
    paint(terminal, "bold", wrap(heading, terminal.width)),
    causeBars(total, view),
    view.isOneChat && profile.by === "project" ? turnTable(profile, view) : groupTable(profile, view),
    slowestPeriod(profile, view),
    slowest("Command", commands, ({ command }) => command, view),
    slowest("Tool", tools, ({ tool }) => tool, view),
    slowest("Hook", hooks, ({ hook }) => hook, view),
    slowest("Subagent", subagents, ({ subagent }) => subagent, view),
    tools.length > 0 && remark(terminal, TIME_TAKEN_NOTE),
    adviceList(profile, view),
  );
}

function causeBars(total: Profile["total"], { terminal }: View): string {
  const shares = listCauseShares(total);
  const [most, width] = [largest(shares.map(({ share }) => share)), Math.max(5, Math.min(40, terminal.width - 38))];
  const columns: Column<CauseShare>[] = [
    { head: "", cell: ({ label }) => label },
    { head: "", cell: ({ time }) => ({ text: time, style: "bold" }), right: true },
    { head: "", cell: ({ share }) => formatShare(share), right: true },
    { head: "", cell: ({ share }) => ({ text: drawBar(share, most, width), style: "cyan" }) },
  ];
  const notes = describeCauseCaveats(total);
  return [renderTable(terminal, columns, shares), notes && remark(terminal, notes)].filter(Boolean).join("\n");
}

/** The smaller causes have columns of their own only in a wide terminal. */
function splitColumns(
  rows: readonly CauseSplit[],
  { terminal }: View,
  shown: (seconds: number) => string,
): Column<CauseSplit>[] {
  const used = CAUSE_LABELS.filter(([key]) => rows.some((row) => row[key] >= 0.5));
  const own = terminal.width >= 110 || used.length <= 5 ? used : used.slice(0, 4);
  const column = (
    head: string,
    of: (row: CauseSplit) => number,
    isBound?: (row: CauseSplit) => boolean,
  ): Column<CauseSplit> => ({
    head,
    cell: (row) => (of(row) < 0.5 ? "" : `${isBound?.(row) ? "≥" : ""}${shown(of(row))}`),
    right: true,
  });
  return [
    ...own.map(([key, head]) =>
      column(
        head,
        (row) => row[key],
        (row) => key === "approval_s" && row.approval_inferred_s > 0,
      ),
    ),
    column("Other", (row) => own.reduce((left, [key]) => left - row[key], own === used ? 0 : row.agent_s)),
  ];
}

function groupTable({ by, groups }: Profile, view: View): string | false {
  if (groups.length < 2 && by === "project") return false;
  const rows = isCalendarUnit(by) ? groups.slice(-view.limit) : groups.slice(0, view.limit);
  const more = isCalendarUnit(by)
    ? noteHiddenRows(view, groups.length, `earlier ${by}`)
    : noteHiddenRows(view, groups.length, "more", "more");
  return (
    renderTable<Profile["groups"][number]>(
      view.terminal,
      [...keyColumns(by, view, 14), GROUP_COLUMNS.agent, ...splitColumns(rows, view, hours)],
      rows,
    ) + more
  );
}

/** Days are listed in their order, and the slowest may be among those left off. */
function slowestPeriod({ by, groups }: Profile, { terminal }: View): string | false {
  const [most] = groups.toSorted((a, b) => b.agent_s - a.agent_s);
  if (!isCalendarUnit(by) || groups.length < 2 || !most) return false;
  const [cause] = listCauseShares(most).toSorted((a, b) => b.share - a.share);
  const text = `The ${by} with most agent time is ${most.key}: ${hours(most.agent_s)}. Its largest cause is ${cause?.label.toLowerCase()}, with ${cause?.time}.`;
  return wrap(text, terminal.width);
}

function turnTable({ turns, total }: Profile, view: View): string {
  const rows = turns.slice(-view.limit);
  const columns: Column<Profile["turns"][number]>[] = [
    timeColumn(STARTED_COLUMN, view.calendar),
    TURN_COLUMNS.agent,
    ...splitColumns(rows, view, turnLength),
  ];
  const isCut = Math.abs(turns.reduce((sum, { agent_s }) => sum + agent_s, 0) - total.agent_s) >= 1;
  const edgeNote = isCut
    ? `\n${remark(view.terminal, "Each turn that starts in the range is shown whole. The total counts only time inside it.")}`
    : "";
  return renderTable(view.terminal, columns, rows) + noteHiddenRows(view, turns.length, "earlier turn") + edgeNote;
}

/** A least width, so that the lists line up under each other. */
function padded<Row>(column: SharedColumn<Row>, width: number): Column<Row> {
  return { ...column, cell: (row) => column.cell(row).padStart(width) };
}

function slowest<Row extends TimeTaken>(
  head: string,
  rows: readonly Row[],
  nameOf: (row: Row) => string,
  view: View,
): string | false {
  const columns: Column<Row>[] = [
    { head: head.padEnd(18), cell: nameOf, shrinksTo: 12 },
    padded(TIME_TAKEN_COLUMNS.count, 6),
    padded(TIME_TAKEN_COLUMNS.total, 7),
    TIME_TAKEN_COLUMNS.typical,
    padded(TIME_TAKEN_COLUMNS.long, 6),
    TIME_TAKEN_COLUMNS.untimed,
  ];
  return (
    rows.length > 0 &&
    renderTable(view.terminal, columns, rows.slice(0, view.limit)) + noteHiddenRows(view, rows.length, "more", "more")
  );
}

function adviceList({ advice }: Profile, { terminal }: View): string {
  if (advice.length === 0) return remark(terminal, NO_ADVICE);
  const lines = advice.map(
    ({ saving_s, text }) => `${hours(saving_s).padStart(7)}  ${wrap(text, terminal.width, " ".repeat(9)).trimStart()}`,
  );
  return [paint(terminal, "bold", "What you could save"), ...lines].join("\n");
}
