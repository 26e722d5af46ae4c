import type { ChatEvent } from "../core/events.js";
import { isModelOutput, isStep } from "../core/events.js";

/** Where some steps' time went, as far as the steps themselves show it. */
export type Pace = {
  /** The model's replies: how many, and how long they took in all, at the most and the last time. */
  readonly replies: number;
  readonly modelMs: number;
  readonly longestReplyMs: number;
  readonly lastReplyMs: number;
  /** The longest wait for a call's result. */
  readonly longestCallMs: number;
  /** The time that edits stood open, which is a wait for approval where it is long. */
  readonly editMs: number;
  readonly retries: number;
  readonly tokens: number;
};

export function measurePace(startedAtMs: number, events: readonly ChatEvent[]): Pace {
  const pace = {
    replies: 0,
    modelMs: 0,
    longestReplyMs: 0,
    lastReplyMs: 0,
    longestCallMs: 0,
    editMs: 0,
    retries: 0,
    tokens: 0,
  };
  let before: ChatEvent | undefined;
  for (const event of events.filter(isStep)) {
    const gapMs = Math.max(0, event.atMs - (before?.atMs ?? startedAtMs));
    if (isModelOutput(event)) {
      const isNew = !before || !isModelOutput(before);
      pace.replies += Number(isNew);
      pace.modelMs += gapMs;
      pace.lastReplyMs = (isNew ? 0 : pace.lastReplyMs) + gapMs;
      pace.longestReplyMs = Math.max(pace.longestReplyMs, pace.lastReplyMs);
    } else if (event.kind === "result") {
      pace.longestCallMs = Math.max(pace.longestCallMs, gapMs);
      if (before?.kind === "call" && before.activity === "edit") pace.editMs += gapMs;
    }
    if (event.kind === "error" || (event.kind === "note" && event.retryInMs !== undefined)) pace.retries++;
    pace.tokens += event.tokens ?? 0;
    before = event;
  }
  return pace;
}
