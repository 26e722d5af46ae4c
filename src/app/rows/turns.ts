import { mapCauses, type CauseSplit } from "../../core/causes/causes.js";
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
  return withLabels(
    scope,
    turns.sort((a, b) => a.ordinal - b.ordinal),
  );
}

/** By the agent's time, in which a turn that stood open overnight does not outweigh all others. */
export async function listLongestTurns(scope: Scope, most: number): Promise<ListedTurn[]> {
  const longest: ShownTurn[] = [];
  for await (const turn of streamShownTurns(scope)) {
    const shortestS = longest[most - 1]?.agent_s ?? 0;
    if (turn.agent_s <= shortestS) continue;
    longest.push(turn);
    longest.sort((a, b) => b.agent_s - a.agent_s).splice(most);
  }
  return withLabels(scope, longest);
}

function withLabels(scope: Scope, turns: readonly ShownTurn[]): ListedTurn[] {
  const label = createChatLabeller(scope);
  return turns.map((turn) => {
    const { ordinal, started_at, duration_s, blocked_s, trigger, outcome, model, tool_calls, agent_s } = turn;
    const causes = { agent_s, ...mapCauses("_s", (cause) => turn[`${cause}_s`]) };
    return { ...label(turn), ordinal, started_at, duration_s, blocked_s, trigger, outcome, model, tool_calls, causes };
  });
}
