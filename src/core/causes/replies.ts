import { findTurnModel } from "../calls.js";
import { isModelOutput } from "../events.js";
import { LONGEST_REPLY_MS } from "./segments.js";
import type { TurnFacts } from "./turn-facts.js";

/** One request to the model, from what it was last told to the last thing that it wrote. */
type TimedReply = {
  readonly model: string | undefined;
  readonly startMs: number;
  endMs: number;
  tokens: number;
};

/** Those of a known length. A hook, a compaction or a retry before a reply is not part of it. */
function repliesOf({ steps, overheads, annotations, isOpaque }: TurnFacts): TimedReply[] {
  const replies: TimedReply[] = [];
  let toldAtMs: number | undefined;
  for (const step of isOpaque ? [] : steps) {
    if (!isModelOutput(step)) {
      // What the person types meanwhile is stamped then, and reaches the model only with the next result.
      if (step.kind !== "note" || toldAtMs === undefined) toldAtMs = step.atMs;
      continue;
    }
    // A client may return a call's result while the model still writes the next call of the same reply.
    if (toldAtMs !== undefined && !step.continues) {
      const startMs = overheads.reduce(
        (latest, { endMs }) => (endMs <= step.atMs ? Math.max(latest, endMs) : latest),
        toldAtMs,
      );
      replies.push({ model: step.model, startMs, endMs: step.atMs, tokens: 0 });
    }
    toldAtMs = undefined;
    const reply = replies.at(-1);
    if (reply) Object.assign(reply, { endMs: step.atMs, tokens: reply.tokens + (step.tokens ?? 0) });
  }
  for (const { atMs, tokens } of annotations) {
    const reply = tokens && replies.findLast(({ endMs }) => endMs <= atMs);
    if (reply) reply.tokens += tokens;
  }
  return replies.filter(({ startMs, endMs }) => endMs > startMs && endMs - startMs <= LONGEST_REPLY_MS);
}

export type ReplyLengths = readonly (readonly [lengthMs: number, tokens: number])[];

/** A turn goes by its first model, so a reply of another is left out. */
export function measureReplies(facts: TurnFacts): ReplyLengths {
  const model = findTurnModel(facts.turn);
  return repliesOf(facts)
    .filter((reply) => !reply.model || reply.model === model)
    .map(({ startMs, endMs, tokens }) => [endMs - startMs, tokens]);
}
