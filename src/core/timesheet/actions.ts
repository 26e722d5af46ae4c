import type { CauseSegment } from "../causes/causes.js";
import type { Chat } from "../chat.js";
import { isOpener } from "../events.js";
import { MINUTE_MS } from "../format.js";
import type { Turn } from "../turns.js";

/** A shorter wait that no record shows could be a slow hook, and would bill a night's work as attended. */
const SHORTEST_INFERRED_APPROVAL_MS = MINUTE_MS;

/** When the person typed a prompt, answered, approved or interrupted, in order. A headless run has no actions. */
export function listActionTimes(chat: Chat, turns: readonly { turn: Turn; segments: readonly CauseSegment[] }[]): number[] {
  const timesMs: number[] = [];
  let isWatched = true;
  for (const event of chat.main) {
    if (isOpener(event)) isWatched = !event.headless && !event.unattended;
    const isTyped = event.kind === "prompt" || event.kind === "answer" || ("typed" in event && event.typed);
    const isTimer = event.stated?.turn?.trigger === "automatic";
    if (isWatched && !isTimer && event.atMs > 0 && (isTyped || event.kind === "interrupt")) timesMs.push(event.atMs);
  }
  for (const { turn, segments } of turns) {
    if (turn.opener.headless) continue;
    for (const { endMs } of turn.waits) timesMs.push(endMs);
    for (const { cause, startMs, endMs } of segments)
      if (cause === "approval_inferred" && endMs - startMs > SHORTEST_INFERRED_APPROVAL_MS) timesMs.push(endMs);
  }
  return timesMs.sort((a, b) => a - b);
}
