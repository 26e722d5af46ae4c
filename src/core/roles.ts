import type { ChatEvent, Gap } from "./events.js";
import { isStep } from "./events.js";
import type { Event } from "./span.js";
import { isWait } from "./span.js";
import type { Subagents } from "./subagents.js";
import { assignmentsOf } from "./subagents.js";
import type { Turn } from "./turns.js";

/** An event as a span sees it. */
export type SpanEvent = Event & {
  /** What its time is booked to: here, the index of its turn, or of the turn before. */
  readonly part: number;
  /** What the gap after it counts as, where that is not what the roles say. */
  gap?: Gap;
};

export function gapBetween(event: SpanEvent, next: SpanEvent): Gap {
  return event.gap ?? (isWait(event, next) ? "human" : "agent");
}

/** `depth` is +1 where a turn or a subagent's assignment starts, and -1 where it ends. */
type Placed = { role: string; atMs: number; part: number; gap: Gap | undefined; depth: number };

/**
 * Gives each event the role of who really spoke: a turn opens with `user`, ends with `assistant`, and all between is
 * `tool`. A gap is the agent's while a turn is open or a subagent works. Any other is the person's only if it is the
 * person who ends it.
 */
export function spanEventsOf(turns: readonly Turn[], subagents: Subagents): SpanEvent[] {
  const placed: Placed[] = [];
  const place = (role: string, atMs: number, part: number, depth = 0): void =>
    void placed.push({ role, atMs, part, gap: undefined, depth });
  for (const [part, { startedAtMs, endedAtMs, events }] of turns.entries()) {
    const timesMs: number[] = [];
    for (const event of events) if (isStep(event)) timesMs.push(Math.max(event.atMs, startedAtMs));
    // The turn's end stands for its last event, unless a subagent's came later.
    if (timesMs.sort((a, b) => a - b).at(-1) === endedAtMs) timesMs.pop();
    place("user", startedAtMs, part, 1);
    for (const atMs of timesMs) place("tool", atMs, part);
    place("assistant", endedAtMs, part, -1);
  }
  for (const timesMs of turns.length > 0 ? [...subagents.values()].flatMap(assignmentsOf) : []) {
    for (const [index, atMs] of timesMs.entries())
      place("tool", atMs, NO_TURN, Number(index === 0) - Number(index === timesMs.length - 1));
  }
  placed.sort((a, b) => a.atMs - b.atMs);

  let [depth, part] = [0, 0];
  for (const [index, event] of placed.entries()) {
    if (event.part === NO_TURN) event.part = part;
    else if (event.role === "user") part = event.part;
    depth += event.depth;
    const next = placed[index + 1];
    const isPersonNext = next?.role === "user" && turns[next.part]?.trigger !== "automatic";
    if (next) event.gap = depth > 0 ? "agent" : isPersonNext ? "human" : "none";
  }
  return placed;
}

const NO_TURN = -1;

/** A table's rows all count, with the roles that it gives. */
export function spanEventsAsGiven(events: readonly ChatEvent[], turns: readonly Turn[]): SpanEvent[] {
  let part = NO_TURN;
  return events.map(({ kind, atMs, stated }) => {
    while ((turns[part + 1]?.startedAtMs ?? Infinity) <= atMs) part++;
    return { role: kind === "prompt" ? "user" : kind === "reply" ? "assistant" : "tool", atMs, part, gap: stated?.gap };
  });
}
