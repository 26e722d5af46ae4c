import type { ChatEvent } from "./events.js";
import { type Event, inTimeOrder } from "./span.js";
import type { Conversation, Turn } from "./turns.js";

/** An event as a span sees it. `part` says what its time is booked to: here, the index of its turn. */
export type SpanEvent = Event & { readonly part: number };

const BOOKKEEPING: ReadonlySet<ChatEvent["kind"]> = new Set([
  "task-started",
  "task-ended",
  "blocked",
  "approval",
  "local",
]);

/**
 * Gives each event the role of who really spoke: a turn opens with `user`, ends with `assistant`, and all
 * between is `tool`. So every gap between turns is a wait, and every gap inside one is work.
 */
export function spanEventsOf(turns: readonly Turn[], subagentTimesMs: Float64Array): SpanEvent[] {
  const spanEvents: SpanEvent[] = [];
  let next = 0;
  for (const [part, { startedAtMs, endedAtMs, events }] of turns.entries()) {
    const timesMs: number[] = [];
    for (const event of events) if (!BOOKKEEPING.has(event.kind)) timesMs.push(Math.max(event.atMs, startedAtMs));
    for (; (subagentTimesMs[next] ?? Infinity) <= endedAtMs; next++) {
      const atMs = subagentTimesMs[next] ?? 0;
      if (atMs >= startedAtMs) timesMs.push(atMs);
    }
    timesMs.sort((a, b) => a - b).pop();
    spanEvents.push({ role: "user", atMs: startedAtMs, part });
    for (const atMs of timesMs) spanEvents.push({ role: "tool", atMs, part });
    spanEvents.push({ role: "assistant", atMs: endedAtMs, part });
  }
  return inTimeOrder(spanEvents);
}

/** A table's rows all count, with the roles that it gives. */
export function spanEventsAsGiven(events: readonly ChatEvent[], turns: readonly Turn[]): SpanEvent[] {
  let part = -1;
  return events.map(({ kind, atMs }) => {
    while ((turns[part + 1]?.startedAtMs ?? Infinity) <= atMs) part++;
    return { role: kind === "prompt" ? "user" : kind === "reply" ? "assistant" : "tool", atMs, part };
  });
}

/** A turn left waiting on a subagent lasts as long as that subagent worked, up to the next opener. */
export function followSubagents(
  conversation: Conversation,
  timesMsByTask: ReadonlyMap<number, readonly number[]>,
): void {
  const { turns, unanswered, pending } = conversation;
  for (const [index, turn] of turns.entries()) {
    if (turn.outcome !== "unfinished" || turn.awaited.size === 0) continue;
    const later = [turns[index + 1], pending, ...unanswered].map((other) => other?.startedAtMs ?? 0);
    const limitMs = Math.min(...later.filter((atMs) => atMs > turn.startedAtMs));
    for (const ref of turn.awaited) {
      for (const atMs of timesMsByTask.get(ref) ?? []) {
        if (atMs < limitMs) turn.endedAtMs = Math.max(turn.endedAtMs, atMs);
      }
    }
  }
}
