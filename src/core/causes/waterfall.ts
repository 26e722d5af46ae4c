/**
 * Lays out one turn as a waterfall chart: rows of bars on one time axis. The rows are plain data. Only the web app
 * draws them, and the terminal has no such chart.
 */

import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import type { Call } from "../events.js";
import { sum } from "../statistics.js";
import type { TimeRange } from "../time/time-range.js";
import { overlap } from "../time/time-range.js";
import type { Subagents } from "../turns/subagents.js";
import { pairCalls } from "../turns/turn.js";
import { type Cause, type CauseSegment, toMainCause } from "./causes.js";
import { classifyCall, splitTurnByCause } from "./segments.js";
import { nameCommand } from "./timings.js";
import type { CallRun, TurnFacts } from "./turn-facts.js";

type WaterfallRow = {
  /** The label of the call or subagent. Null for a row that shows a whole cause, such as the model's time. */
  readonly name: string | null;
  readonly cause: Cause;
  /** The row is a call that a subagent made. */
  readonly isNested: boolean;
  readonly failed: boolean;
  /** Null where the running time is unknown. */
  readonly lengthMs: number | null;
  readonly bars: readonly CauseSegment[];
};

const PLAIN_ROW = { isNested: false, failed: false };

/**
 * Builds a turn's rows. First comes one row for each cause that no call's row shows, such as the model. Then comes one
 * row for each call and background subagent, in order of start.
 */
export function buildWaterfall(facts: TurnFacts, { subagentWork }: Chat): WaterfallRow[] {
  const segments = splitTurnByCause(facts).map(
    (segment): CauseSegment => ({ ...segment, cause: toMainCause(segment.cause) }),
  );
  const approvals = segments.filter(({ cause }) => cause === "approval");
  const ownRows = [
    ...facts.calls.map((run) => buildCallRow(run, approvals)),
    ...facts.delegated.map(buildBackgroundRow),
  ];

  const drawnCauses = new Set(ownRows.map(({ cause }) => cause));
  const causeRows: WaterfallRow[] = [];
  for (const [cause, bars] of groupBy(segments, (segment) => segment.cause)) {
    if (drawnCauses.has(cause)) continue;
    const lengthMs = sum(bars.map(({ startMs, endMs }) => endMs - startMs));
    causeRows.push({ ...PLAIN_ROW, name: null, cause, lengthMs, bars });
  }

  const callRows = [...ownRows, ...buildNestedRows(facts, subagentWork)];
  callRows.sort((a, b) => findRowStartMs(a) - findRowStartMs(b));
  return [...causeRows, ...callRows];
}

/** A call's label: its tool and, for a shell call, the command's name, as in `Bash: git`. */
export function nameCall(call: Call): string {
  return [call.tool, nameCommand(call)].filter(Boolean).join(": ");
}

/** A bar for the time that the call ran, and one for each wait for its approval. */
function buildCallRow(run: CallRun, approvals: readonly CauseSegment[]): WaterfallRow {
  const { call, result, startMs, endMs, ranMs } = run;
  const cause = classifyCall(run);
  const ranFromMs = ranMs === null ? startMs : endMs - ranMs;
  const mayHaveWaited = { startMs: call.atMs, endMs: ranMs === null ? endMs : ranFromMs };
  const waits = approvals
    .map((wait) => ({ ...wait, ...overlap(wait, mayHaveWaited) }))
    .filter((wait) => wait.endMs > wait.startMs);
  const bars: CauseSegment[] = [{ startMs: ranFromMs, endMs, cause }, ...waits];
  return { ...PLAIN_ROW, name: nameCall(call), cause, failed: result?.failed === true, lengthMs: ranMs, bars };
}

function buildBackgroundRow({ startMs, endMs }: TimeRange): WaterfallRow {
  const bars: CauseSegment[] = [{ startMs, endMs, cause: "subagents" }];
  return { ...PLAIN_ROW, name: "Subagent, in the background", cause: "subagents", lengthMs: endMs - startMs, bars };
}

/** A row for each call that any subagent made while the turn, or a subagent that it launched, was at work. */
function buildNestedRows({ turn, delegated }: TurnFacts, subagentWork: Subagents): WaterfallRow[] {
  const untilMs = Math.max(turn.endedAtMs, ...delegated.map(({ endMs }) => endMs));
  return [...subagentWork.values()]
    .flatMap((events) => pairCalls({ events }))
    .filter(({ call }) => call.atMs >= turn.startedAtMs && call.atMs < untilMs)
    .map(({ call, result, endedAtMs }) => ({
      name: nameCall(call),
      cause: "subagents",
      isNested: true,
      failed: result?.failed === true,
      lengthMs: endedAtMs === null ? null : endedAtMs - call.atMs,
      bars: [{ startMs: call.atMs, endMs: endedAtMs ?? call.atMs, cause: "subagents" }],
    }));
}

function findRowStartMs({ bars }: WaterfallRow): number {
  return Math.min(...bars.map(({ startMs }) => startMs));
}
