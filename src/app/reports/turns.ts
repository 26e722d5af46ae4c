/** Lists of turns, and one turn's waterfall, for the web app and for the reports on one chat. */

import { type Cause, type CauseSplit, mapCauses } from "../../core/causes/causes.js";
import { collectTurnFacts } from "../../core/causes/turn-facts.js";
import { buildWaterfall } from "../../core/causes/waterfall.js";
import { seconds } from "../../core/time/json-units.js";
import { UsageError } from "../../platform/errors.js";
import { loadChat } from "../../store/archive/load-chats.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { type ShownTurn, streamShownTurns } from "../scope/work.js";
import { type ChatLabel, createChatLabeller } from "./chats.js";

export type ListedTurn = ChatLabel &
  Pick<
    ShownTurn,
    "ordinal" | "started_at" | "duration_s" | "blocked_s" | "trigger" | "outcome" | "model" | "tool_calls"
  > & {
    readonly causes: CauseSplit;
  };

const MOST_TURNS = 50;

export const turnsReport = defineReport({
  name: "turns",
  summary: "A chat's turns in order, or else the longest turns",
  options: {},
  read: async (scope) => ({
    turns: scope.target.is === "chat" ? await listTurns(scope) : await listLongestTurns(scope, MOST_TURNS),
  }),
});

/** Every turn of a scope that has few, such as one chat, in the chat's own order. */
export async function listTurns(scope: Scope): Promise<ListedTurn[]> {
  const turns: ShownTurn[] = [];
  for await (const turn of streamShownTurns(scope)) turns.push(turn);
  turns.sort((a, b) => a.ordinal - b.ordinal);
  return toListedTurns(scope, turns);
}

/**
 * The longest turns by agent time, which is capped, so that a turn left open overnight does not outweigh all others.
 */
export async function listLongestTurns(scope: Scope, most: number): Promise<ListedTurn[]> {
  const longest: ShownTurn[] = [];
  for await (const turn of streamShownTurns(scope)) {
    const shortestS = longest[most - 1]?.agent_s ?? 0;
    if (turn.agent_s <= shortestS) continue;
    longest.push(turn);
    longest.sort((a, b) => b.agent_s - a.agent_s).splice(most);
  }
  return toListedTurns(scope, longest);
}

function toListedTurns(scope: Scope, turns: readonly ShownTurn[]): ListedTurn[] {
  const label = createChatLabeller(scope);
  return turns.map((turn) => {
    const { ordinal, started_at, duration_s, blocked_s, trigger, outcome, model, tool_calls, agent_s } = turn;
    const causes = { agent_s, ...mapCauses("_s", (cause) => turn[`${cause}_s`]) };
    return { ...label(turn), ordinal, started_at, duration_s, blocked_s, trigger, outcome, model, tool_calls, causes };
  });
}

/** One row of a turn's waterfall. The bars' times are seconds from the start of the turn. */
export type WaterfallStep = {
  readonly name: string | null;
  readonly cause: Cause;
  readonly nested: boolean;
  readonly failed: boolean;
  readonly duration_s: number | null;
  readonly bars: readonly { readonly from_s: number; readonly to_s: number; readonly cause: Cause }[];
};

export const waterfallReport = defineReport({
  name: "waterfall",
  summary: "One turn's model time, calls, subagents and approvals",
  options: { turn: { required: true, describe: "Its place in the chat, from 0" } },
  async read({ target, store }, { turn }): Promise<{ readonly steps: readonly WaterfallStep[] }> {
    const chat = target.is === "chat" ? await loadChat(store.db, target.chat.id) : null;
    const facts = chat && collectTurnFacts(chat)[Number(turn)];
    if (!chat || !facts) throw new UsageError(`the target is no chat that has a turn ${turn}`);
    const secondsIntoTurn = (atMs: number): number => seconds(atMs - facts.turn.startedAtMs);
    return {
      steps: buildWaterfall(facts, chat).map(({ name, cause, isNested, failed, lengthMs, bars }) => ({
        name,
        cause,
        nested: isNested,
        failed,
        duration_s: seconds(lengthMs),
        bars: bars.map(({ startMs, endMs, cause }) => ({
          from_s: secondsIntoTurn(startMs),
          to_s: secondsIntoTurn(endMs),
          cause,
        })),
      })),
    };
  },
});
