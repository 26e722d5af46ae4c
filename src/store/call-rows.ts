import { segmentsOf } from "../core/causes/segments.js";
import { askerIn, commandOf } from "../core/causes/timings.js";
import { factsOfTurns } from "../core/causes/turn-facts.js";
import type { Chat } from "../core/chat.js";
import { groupBy } from "../core/group-by.js";
import { sum } from "../core/quantiles.js";
import type { CallRow } from "./schema.js";

export function callRowsOf(chat: Chat): CallRow[] {
  let ordinal = 0;
  return factsOfTurns(chat).flatMap((facts, turn) => {
    const waits = groupBy(segmentsOf(facts), (segment) => askerIn(segment, facts.calls));
    return facts.calls.map((run): CallRow => {
      const { call, endedAtMs, result, ranMs } = run;
      return {
        chat: chat.id,
        ordinal: ordinal++,
        turn,
        tool: call.tool,
        command: commandOf(call) ?? null,
        started_at_ms: call.atMs,
        duration_ms: endedAtMs === null ? null : endedAtMs - call.atMs,
        ran_ms: ranMs,
        approval_ms: sum(waits.get(run)?.map(({ startMs, endMs }) => endMs - startMs) ?? []),
        failed: result && (result.failed ? 1 : 0),
      };
    });
  });
}
