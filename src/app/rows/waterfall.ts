import type { Cause } from "../../core/causes/causes.js";
import { collectTurnFacts } from "../../core/causes/turn-facts.js";
import { buildWaterfall } from "../../core/causes/waterfall.js";
import { seconds } from "../../core/units.js";
import { UsageError } from "../../platform/errors.js";
import { loadChat } from "../../store/load-chats.js";
import { defineReport } from "../scope/report.js";

/** Times are from the start of the turn. */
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
    const since = (atMs: number): number => seconds(atMs - facts.turn.startedAtMs);
    return {
      steps: buildWaterfall(facts, chat).map(({ name, cause, isNested, failed, lengthMs, bars }) => ({
        name,
        cause,
        nested: isNested,
        failed,
        duration_s: seconds(lengthMs),
        bars: bars.map(({ startMs, endMs, cause }) => ({ from_s: since(startMs), to_s: since(endMs), cause })),
      })),
    };
  },
});
