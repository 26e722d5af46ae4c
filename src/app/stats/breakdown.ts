/** Where the time inside turns goes. These reports need each event, so they do not read the roll-ups. */

import { callRuns } from "../../core/causes/call-runs.js";
import type { Chat } from "../../core/chat.js";
import { intervalsOf } from "../../core/intervals.js";
import { firstEntries, phaseChanges } from "../../core/phases.js";
import { overlap } from "../../core/time-range.js";
import { isFinished, type Turn } from "../../core/turns.js";
import { loadChats } from "../../store/load-chats.js";
import { chatBatches, countsTurn, idsOf, keepsTurn, LEFT_OUT, type Scope } from "../scope/scope.js";
import type { Groups } from "./groups.js";

/** From this time on, a turn's time is booked to `key`. */
type Change = { readonly key: string | null; readonly atMs: number };
/** A duration for a group's percentiles, or null for one that is only counted. */
type Sample = { readonly key: string; readonly durationMs: number | null };

type Breakdown = { changesOf(turn: Turn): Change[]; samplesOf(turn: Turn): Sample[] };

export const BREAKDOWNS: Readonly<Record<"phase" | "tool", Breakdown>> = {
  /**
   * A phase's percentiles are of the time from first entering it to the end of the turn, as an ETA cites them.
   * The group with no key holds the start of each turn, before any telling tool call, and the waits.
   */
  phase: {
    changesOf: (turn) => phaseChanges(turn).map(({ phase, atMs }) => ({ key: phase, atMs })),
    samplesOf: (turn) =>
      firstEntries(turn).map(({ phase, atMs }) => ({ key: phase, durationMs: turn.endedAtMs - atMs })),
  },

  /**
   * A tool's turns are its calls. Time with calls in parallel is booked once, to the one that began last.
   * The group with no key holds the model's own time, and the waits, for approval too.
   */
  tool: {
    changesOf(turn) {
      const found: Change[] = [];
      for (const { call, result, startMs, endMs } of callRuns(turn).sort((a, b) => a.startMs - b.startMs)) {
        const busyUntilMs = found.at(-1)?.atMs ?? 0;
        if (!result || endMs <= busyUntilMs) continue;
        if (startMs < busyUntilMs) found.pop();
        found.push({ key: call.tool, atMs: startMs }, { key: null, atMs: endMs });
      }
      return found;
    },
    samplesOf: (turn) =>
      callRuns(turn).flatMap(({ call, result, ranMs }) => (result ? { key: call.tool, durationMs: ranMs } : [])),
  },
};

export async function breakDown<More>(scope: Scope, breakdown: Breakdown, groups: Groups<More>): Promise<void> {
  for (const chats of chatBatches(scope, "Looking inside turns"))
    for await (const chat of loadChats(scope.store.db, idsOf(chats))) bookChat(chat, scope, breakdown, groups);
}

function bookChat<More>(chat: Chat, scope: Scope, { changesOf, samplesOf }: Breakdown, groups: Groups<More>): void {
  const changes = chat.turns.flatMap((turn): Change[] => [...changesOf(turn), { key: null, atMs: turn.endedAtMs }]);
  let change = -1;
  // An interval must not span two changes' events, nor a turn that is kept and one that is not.
  const spanEvents = chat.spanEvents().map(({ role, atMs, gap, part }) => {
    while ((changes[change + 1]?.atMs ?? Infinity) <= atMs) change++;
    return { role, atMs, gap, part: keepsTurn(scope, chat.id, part, atMs) ? change : LEFT_OUT };
  });
  for (const interval of intervalsOf(spanEvents, scope.caps, scope.range)) {
    // A change can also fall between two events, as when a call starts to run after a wait.
    for (let [at, startMs] = [interval.part, -Infinity]; at !== LEFT_OUT && startMs < interval.endMs; at++) {
      const endMs = Math.max(startMs, changes[at + 1]?.atMs ?? Infinity);
      groups.at(changes[at]?.key ?? null).add(chat, interval, overlap(scope.range, { startMs, endMs }));
      startMs = endMs;
    }
  }
  for (const turn of chat.turns.filter(({ startedAtMs }, ordinal) =>
    countsTurn(scope, chat.id, ordinal, startedAtMs),
  )) {
    for (const { key, durationMs } of samplesOf(turn))
      groups.at(key).addTurn(durationMs ?? 0, durationMs !== null && isFinished(turn));
  }
}
