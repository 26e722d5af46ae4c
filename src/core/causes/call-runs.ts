/** Tells the time in which a call ran from the time in which it only stood open. */

import type { TimedCall } from "../calls.js";
import { runsShellCommand, pairCalls } from "../calls.js";
import type { Call } from "../events.js";
import { isStep } from "../events.js";
import type { Turn } from "../turns.js";

/** Less than this can be the client's own work, or a slow disk. */
export const SHORTEST_INFERRED_WAIT_MS = 10_000;
const INSTANT_MS = 1000;

export type CallRun = TimedCall & {
  /** It cannot have been running before this. */
  readonly startMs: number;
  /** Its result or, with none, the step at which the turn went on without it. */
  readonly endMs: number;
  /** Null if it has no result, or if all that is known is that it kept to its time limit. */
  readonly ranMs: number | null;
};

export function listCallRuns(turn: Turn): CallRun[] {
  if (turn.opener.untimedCalls) return [];
  let editedUntilMs = 0;
  return pairCalls(turn).map(({ call, endedAtMs, result }) => {
    const endMs = endedAtMs ?? abandonedAtMs(turn, call.atMs);
    let freeAtMs = call.atMs;
    if (call.activity !== "delegate") {
      // No agent runs a call beside an earlier edit, or while it asks for permission.
      if (editedUntilMs <= endMs) freeAtMs = Math.max(freeAtMs, editedUntilMs);
      for (const wait of turn.waits)
        if (!wait.isSubagents && wait.endMs <= endMs) freeAtMs = Math.max(freeAtMs, wait.endMs);
    }
    if (call.activity === "edit" && isInstant(call)) editedUntilMs = endMs;
    const longestMs = result?.ranMs ?? (isInstant(call) ? INSTANT_MS : (call.timeoutMs ?? Infinity));
    const overran = endMs - freeAtMs - longestMs > SHORTEST_INFERRED_WAIT_MS;
    const startMs = overran ? endMs - longestMs : freeAtMs;
    const isKnown = result !== null && (!overran || result.ranMs !== undefined);
    return {
      call,
      endedAtMs,
      result,
      startMs,
      endMs,
      ranMs: isKnown ? Math.min(result.ranMs ?? Infinity, endMs - startMs) : null,
    };
  });
}

/** It reads or writes a local file. A fetch and a script can take any time. */
function isInstant(call: Call): boolean {
  const { activity, tool } = call;
  return (
    (activity === "edit" || activity === "read" || activity === "plan") &&
    !runsShellCommand(call) &&
    !/fetch|url|exec/i.test(tool)
  );
}

function abandonedAtMs({ events, endedAtMs }: Turn, calledAtMs: number): number {
  const next = events.find(
    (event) => event.atMs > calledAtMs && isStep(event) && event.kind !== "result" && event.kind !== "note",
  );
  return Math.max(calledAtMs, next?.atMs ?? endedAtMs);
}
