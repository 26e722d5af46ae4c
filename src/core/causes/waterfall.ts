/** One turn, as rows of bars on one clock. */

import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import type { Call } from "../events.js";
import { sum } from "../statistics.js";
import { overlap } from "../time/range.js";
import { pairCalls } from "../turns/turn.js";
import { type Cause, type CauseSegment, toMainCause } from "./causes.js";
import { classifyCall, splitTurnByCause } from "./segments.js";
import { nameCommand } from "./timings.js";
import type { TurnFacts } from "./turn-facts.js";

export type WaterfallRow = {
  /** Null for the row of a cause that is no call, such as the model. */
  readonly name: string | null;
  readonly cause: Cause;
  /** It is a subagent's. */
  readonly isNested: boolean;
  readonly failed: boolean;
  /** Null where it is not known how long it ran. */
  readonly lengthMs: number | null;
  readonly bars: readonly CauseSegment[];
};

export function nameCall(call: Call): string {
  return [call.tool, nameCommand(call)].filter(Boolean).join(": ");
}

export function buildWaterfall(facts: TurnFacts, { subagentWork }: Chat): WaterfallRow[] {
  const plain = { isNested: false, failed: false };
  const segments = splitTurnByCause(facts).map(
    (segment): CauseSegment => ({ ...segment, cause: toMainCause(segment.cause) }),
  );
  const approvals = segments.filter(({ cause }) => cause === "approval");

  const calls = facts.calls.map((run): WaterfallRow => {
    const { call, result, startMs, endMs, ranMs } = run;
    const cause = classifyCall(run);
    const ranFromMs = ranMs === null ? startMs : endMs - ranMs;
    const waits = approvals
      .map((wait) => ({ ...wait, ...overlap(wait, { startMs: call.atMs, endMs: ranMs === null ? endMs : ranFromMs }) }))
      .filter((wait) => wait.endMs > wait.startMs);
    const bars: CauseSegment[] = [{ startMs: ranFromMs, endMs, cause }, ...waits];
    return { ...plain, name: nameCall(call), cause, failed: result?.failed === true, lengthMs: ranMs, bars };
  });
  const background = facts.delegated.map(({ startMs, endMs }): WaterfallRow => {
    const bars = [{ startMs, endMs, cause: "subagents" as const }];
    return { ...plain, name: "Subagent, in the background", cause: "subagents", lengthMs: endMs - startMs, bars };
  });
  const untilMs = Math.max(facts.turn.endedAtMs, ...facts.delegated.map(({ endMs }) => endMs));
  const nested = [...subagentWork.values()]
    .flatMap((events) => pairCalls({ events }))
    .filter(({ call }) => call.atMs >= facts.turn.startedAtMs && call.atMs < untilMs)
    .map(
      ({ call, result, endedAtMs }): WaterfallRow => ({
        name: nameCall(call),
        cause: "subagents",
        isNested: true,
        failed: result?.failed === true,
        lengthMs: typeof endedAtMs === "number" ? endedAtMs - call.atMs : null,
        bars: [{ startMs: call.atMs, endMs: endedAtMs ?? call.atMs, cause: "subagents" }],
      }),
    );
  const drawnCauses = new Set([...calls, ...background].map(({ cause }) => cause));
  const overheads = [...groupBy(segments, ({ cause }) => cause)]
    .filter(([cause]) => !drawnCauses.has(cause))
    .map(([cause, bars]) => ({
      ...plain,
      name: null,
      cause,
      lengthMs: sum(bars.map(({ startMs, endMs }) => endMs - startMs)),
      bars,
    }));
  const startOf = ({ bars }: WaterfallRow): number => Math.min(...bars.map(({ startMs }) => startMs));
  return [...overheads, ...[...calls, ...background, ...nested].sort((a, b) => startOf(a) - startOf(b))];
}
