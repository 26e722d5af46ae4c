/** Writes each report as a few plain sentences for an agent, with the amount of data behind its figures. */

import type { Estimate } from "../../app/forecasts/estimate/result.js";
import type { Board } from "../../app/live/board.js";
import type { SideComparison } from "../../app/reports/compare/compare.js";
import type { Advice } from "../../app/reports/profile/advice.js";
import type { Profile } from "../../app/reports/profile/profile.js";
import type { Stats } from "../../app/reports/stats.js";
import type { Timeline } from "../../app/reports/timeline.js";
import type { Timesheet } from "../../app/reports/timesheet/timesheet.js";
import type { Answer } from "../../app/scope/report.js";
import { groupBy } from "../../core/collections.js";
import { count, percent } from "../../core/numbers.js";
import { printable } from "../../core/printable.js";
import { formatTurn, MINUTE_MS, summariseSpan } from "../../core/time/durations.js";
import { fromSpanFigures } from "../../core/time/json-units.js";
import type { SharedColumn } from "../shared/columns.js";
import { localTime, totalLength, turnLength } from "../shared/formatting.js";
import {
  describeLimit,
  describePlace,
  describeReasonOrPhase,
  describeWhenNeeded,
  stateLabel,
} from "../shared/labels/board.js";
import { ADVICE_LABELS, listCauseShares, NO_ADVICE } from "../shared/labels/causes.js";
import { CHANGE_COLUMNS, describeSide, listShownMeasures, MEASURE_COLUMNS } from "../shared/labels/comparison.js";
import {
  describeTaskCells,
  endSentence,
  estimateSentence,
  evidenceSentence,
  leadSentence,
  noticeSentence,
  promptSentence,
} from "../shared/labels/estimate.js";
import { countStalls } from "../shared/labels/runs.js";
import { PARALLEL_CHATS, TIME_TAKEN_COLUMNS, TURN_COLUMNS } from "../shared/labels/time-columns.js";
import {
  clientCommand,
  describeMissingClients,
  describeTotal,
  nameProject,
  nameRow,
  roundEntriesForDisplay,
  SHEET_COLUMNS,
  type ShownEntry,
} from "../shared/labels/timesheet.js";
import { describeSlowestCall, describeWorkAfterEnd } from "../shared/labels/turns.js";
import { splitActiveTime } from "../shared/rounded-parts.js";

const MOST_LINES = 10;

export function durationAnswer({ data: { total }, scope }: Answer<Stats>): string {
  const lengths =
    total.finished_turns > 0
      ? `: typically ${turnLength(total.turn_p50_s)}, 1 in 10 over ${turnLength(total.turn_p90_s)}`
      : "";
  const { agent_s, human_s } = splitActiveTime(total);
  const split =
    total.chats > 0 ? ` Agent ${totalLength(agent_s)}, human ${totalLength(human_s)}; ${PARALLEL_CHATS}.` : "";
  const sample = `${count(total.chats, "chat")}, ${count(total.finished_turns, "finished turn")}${lengths}.`;
  return `${printable(scope.label)}: ${summariseSpan(fromSpanFigures(total), scope.nowMs)}.${split}\n${sample}`;
}

export function timelineAnswer({ data: { total, sessions, turns }, scope }: Answer<Timeline>): string {
  const summary = `${scope.label}: ${summariseSpan(fromSpanFigures(total), scope.nowMs)}.`;
  const { startToEnd } = TURN_COLUMNS;
  if (turns.length > 0) {
    const lines = turns.map((turn) => {
      const parts = [
        `${localTime(scope.calendar, turn.started_at)} ${startToEnd.cell(turn)} ${turn.outcome}`,
        turn.slowest_call && `slowest call: ${describeSlowestCall(turn.slowest_call)}`,
        describeWorkAfterEnd(turn),
      ];
      return parts.filter(Boolean).join(" · ");
    });
    const heading = `${count(turns.length, "turn")}, each timed from ${startToEnd.head.toLowerCase()}`;
    return joinLines([summary, ...listLatest(heading, lines)]);
  }
  const lines = sessions.map(({ first, active_s, project, branch, chat }) =>
    [localTime(scope.calendar, first), totalLength(active_s), project, branch, scope.nameChat(chat)]
      .filter(Boolean)
      .join(" · "),
  );
  return joinLines([summary, ...listLatest(count(sessions.length, "session"), lines)]);
}

/** Returns a heading and the last `MOST_LINES` lines. The heading says whether earlier lines were left out. */
function listLatest(heading: string, lines: readonly string[]): string[] {
  const prefix = lines.length > MOST_LINES ? `The last ${MOST_LINES} of ` : "";
  return [`${prefix}${heading}:`, ...lines.slice(-MOST_LINES)];
}

export function estimateAnswer({ data: estimate, scope }: Answer<Estimate>): string {
  const isKnown = estimate.p50_s !== null;
  const tasks = isKnown && estimate.tasks.length > 1 ? estimate.tasks.map(describeTaskCells) : [];
  const lines = [
    leadSentence(estimate),
    estimateSentence(estimate),
    ...tasks.map(({ typical, window }, index) => `${index + 1}. Typically ${typical}; 80% window ${window}.`),
    endSentence(estimate, scope),
    promptSentence(estimate),
    isKnown ? evidenceSentence(estimate) : "Say that it is unknown; do not guess.",
    // An agent asks before every estimate that it gives, so only "can the user leave?" is told of notices.
    estimate.within_s === null ? null : noticeSentence(estimate),
  ];
  return lines.flatMap((line) => (line === null ? [] : printable(line))).join("\n");
}

export function statusAnswer({ data: board, scope }: Answer<Board>): string {
  const { chats, stalls, limits } = board;
  const rows = chats.slice(0, MOST_LINES).map((row) => {
    const state = `${stateLabel(row).text} for ${formatTurn(scope.nowMs - Date.parse(row.since))}`;
    const needed = `needs the user: ${describeWhenNeeded(row, scope).text}`;
    return [row.project, row.source, state, describeReasonOrPhase(row).text, needed, describePlace(row), row.chat_name]
      .filter(Boolean)
      .join(" · ");
  });
  const time = scope.calendar.label(scope.nowMs, "MM-dd HH:mm");
  const lines = [`It is ${time}. ${count(chats.length, "current chat")}${chats.length > 0 ? ":" : "."}`, ...rows];
  if (chats.length > rows.length) lines.push(`… and ${chats.length - rows.length} more, which are less urgent.`);
  if (stalls.length > 0) lines.push(`Unattended runs: ${countStalls(stalls)}. See \`nem stalls\`.`);
  for (const limit of limits) {
    const { name, window, used, resets, seen } = describeLimit(limit, scope);
    lines.push(`Usage limit of ${name}, per ${window}: ${used.text} used as of ${seen}; resets at ${resets}.`);
  }
  if (limits.length === 0) lines.push("Usage limits: unknown. No agent has stated one that is still running.");
  return joinLines(lines);
}

const MOST_COMMANDS = 5;

export function profileAnswer({ data: { total, commands, advice }, scope }: Answer<Profile>): string {
  if (total.agent_s === 0) return `${printable(scope.label)}: no agent time.`;
  const causes = listCauseShares(total).map(
    ({ label, time, share }) => `${label.toLowerCase()} ${time} (${percent(share)})`,
  );
  const slowest = commands.slice(0, MOST_COMMANDS).map((row) => {
    const typical = TIME_TAKEN_COLUMNS.typical.cell(row);
    return `${row.command} ${TIME_TAKEN_COLUMNS.total.cell(row)} (${count(row.calls, "run")}, typically ${typical})`;
  });
  const lines = [
    ...advice.flatMap(listAdviceLines),
    `${scope.label}: ${totalLength(total.agent_s)} of agent time in ${count(total.turns, "turn")}: ${causes.join(", ")}.`,
  ];
  if (slowest.length > 0) lines.push(`Slowest commands: ${slowest.join(", ")}.`);
  if (advice.some(({ fix }) => fix))
    lines.push("These settings are the user's to change. Show them, and do not apply them unasked.");
  if (advice.length === 0) lines.push(NO_ADVICE);
  return joinLines(lines);
}

function listAdviceLines({ text, fix, no_fix, evidence, check }: Advice): string[] {
  return [
    `${text} ${fix?.how ?? no_fix}`,
    ...(fix?.text?.split("\n") ?? []),
    ...(fix?.note ? [fix.note] : []),
    `${ADVICE_LABELS.evidence} ${evidence.command}`,
    `${ADVICE_LABELS.check} ${check}`,
  ];
}

export function compareAnswer({ data, scope }: Answer<SideComparison>): string {
  const { summary, a, b, measures, changes, warnings } = data;
  const describeRow = <Row>(columns: Record<"name" | "a" | "b" | "verdict", SharedColumn<Row>>, row: Row): string =>
    `${columns.name.cell(row)}: A ${columns.a.cell(row)}, B ${columns.b.cell(row)}, ${columns.verdict.cell(row)}`;
  return joinLines([
    summary,
    `A: ${describeSide(a, scope.calendar)}`,
    `B: ${describeSide(b, scope.calendar)}`,
    ...changes.map((change) => describeRow(CHANGE_COLUMNS, change)),
    ...listShownMeasures(measures).map((measure) => describeRow(MEASURE_COLUMNS, measure)),
    ...warnings,
  ]);
}

/** Enough entries for a month's work on three projects. */
const MOST_ENTRIES = 70;

export function timesheetAnswer({ data: sheet, scope }: Answer<Timesheet>): string {
  const { by, without_client } = sheet;
  const entries = roundEntriesForDisplay(sheet, MINUTE_MS);
  const sumHours = (some: readonly ShownEntry[]): string => `${SHEET_COLUMNS.hours.cell({ entries: some })} h`;
  const remarks = describeTotal(sheet, { countClock: 'count "clock"' });
  if (without_client.length > 0)
    remarks.push(`${describeMissingClients(without_client)} \`${clientCommand(without_client[0])}\``);
  const lines = [`${scope.label}, ${sheet.count} time. ${remarks.join(" ")}`];
  for (const [name, rowEntries] of groupBy(entries, (entry) => nameRow(entry, by)))
    lines.push(`${name}: ${sumHours(rowEntries)}`);
  if (entries.length > MOST_ENTRIES) lines.push(`The last ${MOST_ENTRIES} of ${entries.length} entries:`);
  else lines.push(`${count(entries.length, "entry", "entries")}:`);
  for (const entry of entries.slice(-MOST_ENTRIES))
    lines.push(
      [entry.date, nameProject(entry), entry.branch, sumHours([entry]), entry.description].filter(Boolean).join(" · "),
    );
  return joinLines(lines);
}

/** Each line is made printable first, so that a title from a transcript cannot add a line of its own. */
function joinLines(lines: readonly string[]): string {
  return lines.map(printable).join("\n");
}
