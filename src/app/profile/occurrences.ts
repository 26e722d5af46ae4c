import type { TimingKind } from "../../core/causes/timings.js";
import { groupBy } from "../../core/group-by.js";
import { quantilesOf } from "../../core/quantiles.js";
import { seconds } from "../../core/units.js";
import { fill } from "../../store/on-demand.js";
import { profilesOf } from "../../store/profile-rows.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { countsTurn, idsOf } from "../scope/scope.js";

/** How long one thing took, each time that it happened in one turn. */
export type Occurrences = {
  readonly name: string;
  readonly chat: ListedChat;
  readonly atMs: number;
  readonly lengthsMs: readonly (number | null)[];
};

export type TimeTaken = {
  readonly calls: number;
  /** Those of the calls whose length is unknown. They add nothing to the total. */
  readonly untimed: number;
  readonly total_s: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
};

/** Gives what happened of a kind in the turns that the scope counts. */
export async function occurrencesIn(
  scope: Scope,
  chats: readonly ListedChat[],
): Promise<(kind: TimingKind) => Occurrences[]> {
  const byId = new Map(chats.map((chat) => [chat.id, chat]));
  await fill(scope.store, "profiles", idsOf(chats));
  const byKind = new Map<TimingKind, Occurrences[]>();
  for await (const [id, turns] of profilesOf(scope.store.db, idsOf(chats), "timings")) {
    const chat = byId.get(id);
    for (const [ordinal, [atMs, timings]] of turns.entries()) {
      if (!chat || !countsTurn(scope, id, ordinal, atMs)) continue;
      for (const timing of timings) {
        if (!byKind.has(timing[0])) byKind.set(timing[0], []);
        byKind.get(timing[0])?.push({ name: timing[1], chat, atMs, lengthsMs: timing[2] });
      }
    }
  }
  return (kind) => byKind.get(kind) ?? [];
}

export function knownLengthsMs(all: readonly Occurrences[]): number[] {
  const known: number[] = [];
  for (const { lengthsMs } of all) for (const ms of lengthsMs) if (ms !== null) known.push(ms);
  return known;
}

/** As in agent time, no one of them adds more than the work cap. */
export function timeTaken(all: readonly Occurrences[], { caps }: Scope): TimeTaken {
  const known = knownLengthsMs(all);
  const quantiles = quantilesOf(known);
  const calls = all.reduce((soFar, { lengthsMs }) => soFar + lengthsMs.length, 0);
  return {
    calls,
    untimed: calls - known.length,
    total_s: seconds(known.reduce((totalMs, ms) => totalMs + Math.min(ms, caps.workCapMs), 0)),
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
  };
}

/** The one that took longest in all comes first. */
export function timesByName(all: readonly Occurrences[], scope: Scope): [name: string, taken: TimeTaken][] {
  return [...groupBy(all, ({ name }) => name)]
    .map(([name, own]): [string, TimeTaken] => [name, timeTaken(own, scope)])
    .sort(([nameA, a], [nameB, b]) => b.total_s - a.total_s || (nameA < nameB ? -1 : 1));
}
