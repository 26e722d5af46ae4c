import type { Split } from "../../core/causes/causes.js";
import { noCauses, splitOf } from "../../core/causes/causes.js";
import { iso, seconds } from "../../core/units.js";
import { turnsByChat } from "../../store/queries.js";
import type { TurnRow } from "../../store/schema.js";
import { causesOfTurns } from "../profile/timelines.js";
import type { ListedChat } from "../scope/history.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { chatBatches, chatsIn, chatTimesIn, countsTurn, idsOf } from "../scope/scope.js";
import type { ChatLabel } from "./chats.js";
import { chatLabel } from "./chats.js";

export type ListedTurn = ChatLabel &
  Pick<TurnRow, "ordinal" | "trigger" | "outcome" | "model" | "tool_calls"> & {
    readonly started_at: string;
    /** Null where its end is not known. */
    readonly duration_s: number | null;
    readonly causes: Split;
  };

export const turnsReport = defineReport({
  name: "turns",
  summary: "A chat's turns in order, or else the longest turns",
  options: {},
  read: async (scope) => ({
    turns:
      scope.target.is === "chat"
        ? await listed(scope, await countedTurns(scope, chatsIn(scope)))
        : await longestTurns(scope, 50),
  }),
});

const COLUMNS = ["ordinal", "started_at_ms", "duration_ms", "trigger", "outcome", "model", "tool_calls"] as const;

type Counted = { readonly chat: ListedChat; readonly row: Pick<TurnRow, (typeof COLUMNS)[number]> };

/** By the agent's time, in which a turn that stood open overnight does not outweigh all others. */
export async function longestTurns(scope: Scope, most: number): Promise<ListedTurn[]> {
  let longest: (Counted & { readonly agentMs: number })[] = [];
  for (const chats of chatBatches(scope, "Finding the longest turns")) {
    const agentMs = new Map<string, number[]>();
    for (const [chat, { intervals }] of await chatTimesIn(scope, chats)) {
      const own: number[] = [];
      for (const { part, waiting, startMs, endMs } of intervals)
        if (!waiting) own[part] = (own[part] ?? 0) + endMs - startMs;
      agentMs.set(chat, own);
    }
    for (const { chat, row } of await countedTurns(scope, chats))
      longest.push({ chat, row, agentMs: agentMs.get(chat.id)?.[row.ordinal] ?? 0 });
    longest = longest
      .filter((turn) => turn.agentMs > 0)
      .sort((a, b) => b.agentMs - a.agentMs)
      .slice(0, most);
  }
  return listed(scope, longest);
}

async function countedTurns(scope: Scope, chats: readonly ListedChat[]): Promise<Counted[]> {
  const rows = await turnsByChat(scope.store.db, idsOf(chats), COLUMNS);
  return chats.flatMap((chat) =>
    (rows.get(chat.id) ?? []).flatMap((row) =>
      countsTurn(scope, chat.id, row.ordinal, row.started_at_ms) ? { chat, row } : [],
    ),
  );
}

async function listed(scope: Scope, turns: readonly Counted[]): Promise<ListedTurn[]> {
  const causes = await causesOfTurns(scope, [...new Set(turns.map(({ chat }) => chat))]);
  return turns.map(({ chat, row: { started_at_ms, duration_ms, ordinal, trigger, outcome, model, tool_calls } }) => ({
    ...chatLabel(chat),
    ordinal,
    started_at: iso(started_at_ms),
    duration_s: seconds(duration_ms),
    trigger,
    outcome,
    model,
    tool_calls,
    causes: splitOf(causes.get(chat.id)?.[ordinal] ?? noCauses()),
  }));
}
