/** Where the time inside turns goes. These reports need each event, so they do not read the roll-ups. */

import { timedCalls } from "../../core/calls.js";
import { intervalsOf } from "../../core/intervals.js";
import { firstEntries, phaseChanges } from "../../core/phases.js";
import { contains } from "../../core/time-range.js";
import { isFinished, type Turn } from "../../core/turns.js";
import { loadChats } from "../../store/load-chats.js";
import { chatsIn, idsOf, type Scope } from "../scope/scope.js";
import { Groups, type KeyedFigures } from "./groups.js";

/** From this time on, a turn's time is booked to `key`. */
type Change = { readonly key: string | null; readonly atMs: number };
/** A duration for a group's percentiles. */
type Sample = { readonly key: string; readonly durationMs: number };

/**
 * A phase's percentiles are of the time from first entering it to the end of the turn, as an ETA cites them.
 * The group with no key holds the start of each turn, before any telling tool call, and the waits.
 */
export function byPhase(scope: Scope): Promise<KeyedFigures[]> {
  return breakDown(
    scope,
    (turn) => phaseChanges(turn).map(({ phase, atMs }) => ({ key: phase, atMs })),
    (turn) => firstEntries(turn).map(({ phase, atMs }) => ({ key: phase, durationMs: turn.endedAtMs - atMs })),
  );
}

/**
 * A tool's turns are its calls. Time with calls in parallel is booked once, to the one that ends last.
 * The group with no key holds the model's own time, and the waits.
 */
export function byTool(scope: Scope): Promise<KeyedFigures[]> {
  const ended = (turn: Turn): { key: string; atMs: number; durationMs: number }[] =>
    timedCalls(turn).flatMap(({ call, endedAtMs }) =>
      endedAtMs === null ? [] : { key: call.tool, atMs: call.atMs, durationMs: endedAtMs - call.atMs },
    );
  const changes = (turn: Turn): Change[] => {
    const found: Change[] = [];
    for (const { key, atMs, durationMs } of ended(turn)) {
      const busyUntilMs = found.at(-1)?.atMs ?? 0;
      if (atMs + durationMs <= busyUntilMs) continue;
      if (atMs < busyUntilMs) found.pop();
      found.push({ key, atMs: Math.max(atMs, found.at(-1)?.atMs ?? 0) }, { key: null, atMs: atMs + durationMs });
    }
    return found;
  };
  return breakDown(scope, changes, ended);
}

async function breakDown(
  scope: Scope,
  changesOf: (turn: Turn) => Change[],
  samplesOf: (turn: Turn) => Sample[],
): Promise<KeyedFigures[]> {
  const groups = new Groups();
  for await (const chat of loadChats(scope.store.db, idsOf(chatsIn(scope)))) {
    const changes = chat.turns.flatMap((turn): Change[] => [...changesOf(turn), { key: null, atMs: turn.endedAtMs }]);
    let part = -1;
    const spanEvents = chat.spanEvents().map(({ role, atMs, gap }) => {
      while ((changes[part + 1]?.atMs ?? Infinity) <= atMs) part++;
      return { role, atMs, gap, part };
    });
    for (const interval of intervalsOf(spanEvents, scope.caps, scope.range)) {
      groups.at(changes[interval.part]?.key ?? null).add(chat, interval, scope.range);
    }
    for (const turn of chat.turns.filter(({ startedAtMs }) => contains(scope.range, startedAtMs))) {
      for (const { key, durationMs } of samplesOf(turn)) groups.at(key).addTurn(durationMs, isFinished(turn));
    }
  }
  return groups.figures();
}
