/** Reports as a few plain sentences, for an agent. Each says how much it rests on. */

import type { Estimate } from "../../app/forecasts/estimate/result.js";
import type { Board } from "../../app/live/board.js";
import type { Profile } from "../../app/reports/profile/profile.js";
import type { Stats } from "../../app/reports/stats.js";
import type { Timeline } from "../../app/reports/timeline.js";
import type { Timesheet, TimesheetEntry } from "../../app/reports/timesheet/timesheet.js";
import type { Answer } from "../../app/scope/report.js";
import { groupBy } from "../../core/collections.js";
import { count, percent } from "../../core/numbers.js";
import { printable } from "../../core/printable.js";
import { formatTurn, line } from "../../core/time/durations.js";
import { fromSpanFigures } from "../../core/time/figures.js";
import { hours, localTime, turnLength } from "../shared/figures.js";
import {
  describeLimit,
  describePlace,
  describeReasonOrPhase,
  describeWhenNeeded,
  stateLabel,
} from "../shared/labels/board.js";
import { listCauseShares, NO_ADVICE } from "../shared/labels/causes.js";
import { estimateSentence, evidenceSentence } from "../shared/labels/estimate.js";
import { PARALLEL_CHATS, TIME_TAKEN_COLUMNS, TURN_COLUMNS } from "../shared/labels/time-columns.js";
import { rowName, SHEET_COLUMNS, totalSentences } from "../shared/labels/timesheet.js";

const MOST_LINES = 10;

export function durationAnswer({ data: { total }, scope }: Answer<Stats>): string {
  const lengths =
    total.finished_turns > 0
      ? `: typically ${turnLength(total.turn_p50_s)}, 1 in 10 over ${turnLength(total.turn_p90_s)}`
      : "";
  const split =
    total.chats > 0 ? ` Agent ${hours(total.agent_s)}, human ${hours(total.human_s)}; ${PARALLEL_CHATS}.` : "";
  const sample = `${count(total.chats, "chat")}, ${count(total.finished_turns, "finished turn")}${lengths}.`;
  return `${printable(scope.label)}: ${line(fromSpanFigures(total), scope.nowMs)}.${split}\n${sample}`;
}

export function timelineAnswer({ data: { total, sessions, turns }, scope }: Answer<Timeline>): string {
  const at = (iso: string | null): string => localTime(scope.calendar, iso);
  const { startToEnd } = TURN_COLUMNS;
  const noun = turns.length > 0 ? "turn" : "session";
  const lines =
    turns.length > 0
      ? turns.map((turn) => `${at(turn.started_at)} ${startToEnd.cell(turn)} ${turn.outcome}`)
      : sessions.map((one) =>
          [at(one.first), hours(one.active_s), one.project, one.branch, one.title].filter(Boolean).join(" · "),
        );
  const key = turns.length > 0 ? `, each timed from ${startToEnd.head.toLowerCase()}` : "";
  const shown =
    lines.length > MOST_LINES
      ? `The last ${MOST_LINES} of ${count(lines.length, noun)}${key}:`
      : `${count(lines.length, noun)}${key}:`;
  return [`${scope.label}: ${line(fromSpanFigures(total), scope.nowMs)}.`, shown, ...lines.slice(-MOST_LINES)]
    .map(printable)
    .join("\n");
}

export function estimateAnswer({ data: estimate }: Answer<Estimate>): string {
  const evidence = estimate.p50_s === null ? "Say that it is unknown; do not guess." : evidenceSentence(estimate);
  return `${estimateSentence(estimate)}\n${printable(evidence)}`;
}

export function statusAnswer({ data: board, scope }: Answer<Board>): string {
  const { chats, stalls, limits } = board;
  const rows = chats.slice(0, MOST_LINES).map((row) => {
    const state = `${stateLabel(row).text} for ${formatTurn(scope.nowMs - Date.parse(row.since))}`;
    const needed = `needs the user: ${describeWhenNeeded(row, scope).text}`;
    return [row.project, row.source, state, describeReasonOrPhase(row).text, needed, describePlace(row), row.title]
      .filter(Boolean)
      .join(" · ");
  });
  const used = limits.map((limit) => {
    const { name, window, used, resets, seen } = describeLimit(limit, scope);
    return `Usage limit of ${name}, per ${window}: ${used.text} used as of ${seen}; resets at ${resets}.`;
  });
  return [
    `It is ${scope.calendar.label(scope.nowMs, "MM-dd HH:mm")}. ${count(chats.length, "current chat")}${chats.length > 0 ? ":" : "."}`,
    ...rows,
    ...(chats.length > rows.length ? [`… and ${chats.length - rows.length} more, which are less urgent.`] : []),
    ...(stalls.length > 0 ? [`${count(stalls.length, "unattended run")} ended badly: see \`nem stalls\`.`] : []),
    ...(used.length > 0 ? used : ["Usage limits: unknown. No agent has stated one that is still running."]),
  ]
    .map(printable)
    .join("\n");
}

export function profileAnswer({ data: { total, commands, advice }, scope }: Answer<Profile>): string {
  if (total.agent_s === 0) return `${printable(scope.label)}: no agent time.`;
  const causes = listCauseShares(total).map(
    ({ label, time, share }) => `${label.toLowerCase()} ${time} (${percent(share)})`,
  );
  const slowest = commands
    .slice(0, 5)
    .map(
      (row) =>
        `${row.command} ${TIME_TAKEN_COLUMNS.total.cell(row)} (${count(row.calls, "run")}, typically ${TIME_TAKEN_COLUMNS.typical.cell(row)})`,
    );
  return [
    `${scope.label}: ${hours(total.agent_s)} of agent time in ${count(total.turns, "turn")}: ${causes.join(", ")}.`,
    ...(slowest.length > 0 ? [`Slowest commands: ${slowest.join(", ")}.`] : []),
    ...(advice.length > 0 ? advice.map(({ text }) => text) : [NO_ADVICE]),
  ]
    .map(printable)
    .join("\n");
}

/** A month of three projects. */
const MOST_ENTRIES = 70;

export function timesheetAnswer({ data: sheet, scope }: Answer<Timesheet>): string {
  const { entries, by } = sheet;
  const inHours = (some: readonly TimesheetEntry[]): string => `${SHEET_COLUMNS.hours.cell({ entries: some })} h`;
  return [
    `${scope.label}, ${sheet.count} time. ${totalSentences(sheet).join(" ")}`,
    ...[...groupBy(entries, (entry) => rowName(entry, by))].map(([name, own]) => `${name}: ${inHours(own)}`),
    entries.length > MOST_ENTRIES
      ? `The last ${MOST_ENTRIES} of ${entries.length} entries:`
      : `${count(entries.length, "entry", "entries")}:`,
    ...entries
      .slice(-MOST_ENTRIES)
      .map((entry) =>
        [entry.date, entry.project, entry.branch, inHours([entry]), entry.description].filter(Boolean).join(" · "),
      ),
  ]
    .map(printable)
    .join("\n");
}
