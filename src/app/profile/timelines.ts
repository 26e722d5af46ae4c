import type { CauseTotals } from "../../core/causes/causes.js";
import { CauseTimeline } from "../../core/causes/timeline.js";
import { fill } from "../../store/on-demand.js";
import { profilesOf } from "../../store/profile-rows.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { chatTimesIn, idsOf } from "../scope/scope.js";

export async function timelinesOf({ store }: Scope, chats: readonly ListedChat[]): Promise<Map<string, CauseTimeline>> {
  await fill(store, "profiles", idsOf(chats));
  const timelines = new Map(chats.map(({ id, source }) => [id, new CauseTimeline(source === TABLE_SOURCE)]));
  for await (const [chat, turns] of profilesOf(store.db, idsOf(chats), "segments"))
    for (const [startedAtMs, segments] of turns) timelines.get(chat)?.addTurn(startedAtMs, segments);
  return timelines;
}

const TABLE_SOURCE = "table";

/** By chat and ordinal, the causes of the agent time that is booked to each turn. */
export async function causesOfTurns(scope: Scope, chats: readonly ListedChat[]): Promise<Map<string, CauseTotals[]>> {
  const timelines = await timelinesOf(scope, chats);
  const causes = new Map<string, CauseTotals[]>();
  for (const [chat, { intervals, turns }] of await chatTimesIn(scope, chats)) {
    causes.set(chat, timelines.get(chat)?.byTurn(turns.length, intervals, scope.range) ?? []);
  }
  return causes;
}
