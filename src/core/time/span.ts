/** What a span is, and the caps on the gaps that it counts. `intervals.ts` applies the caps. */

import type { Gap } from "../events.js";

/** One timestamped thing that a person (`user`), an agent (`assistant`) or anything else did. */
export type Event = { role: string; atMs: number };

/** The most that one gap may add, and the gap that starts a new session. */
export type Caps = { workCapMs: number; waitCapMs: number; sessionGapMs: number };

/** Active time against calendar time for some events. */
export type Span = {
  activeMs: number;
  wallMs: number;
  sessions: number;
  messages: number;
  firstMs: number | null;
  lastMs: number | null;
};

/** The most that a gap of work adds: 30 minutes. */
export const WORK_CAP_MS = 30 * 60_000;
/** The most that a wait for the person adds: 5 minutes. */
export const WAIT_CAP_MS = 5 * 60_000;
/** A longer gap starts a new session: 45 minutes. */
export const SESSION_GAP_MS = 45 * 60_000;

export const DEFAULT_CAPS: Caps = { workCapMs: WORK_CAP_MS, waitCapMs: WAIT_CAP_MS, sessionGapMs: SESSION_GAP_MS };

export const EMPTY_SPAN: Span = Object.freeze({
  activeMs: 0,
  wallMs: 0,
  sessions: 0,
  messages: 0,
  firstMs: null,
  lastMs: null,
});

/** Fills in the caps that are not given. Throws if one is negative or NaN. */
export function withDefaultCaps(caps: Partial<Caps> = {}): Caps {
  const cap = (name: keyof Caps): number => {
    const value = caps[name] ?? DEFAULT_CAPS[name];
    if (!(value >= 0)) throw new RangeError(`${name} must be zero or more, not ${value}`);
    return value;
  };
  return { workCapMs: cap("workCapMs"), waitCapMs: cap("waitCapMs"), sessionGapMs: cap("sessionGapMs") };
}

/** Sorts events by time, stably, and drops those with no positive time. */
export function inTimeOrder<T extends Event>(events: readonly T[]): T[] {
  return events.filter((event) => Number.isFinite(event.atMs) && event.atMs > 0).sort((a, b) => a.atMs - b.atMs);
}

/** An event of a span, with its place among the chat's turns. */
export type SpanEvent = Event & {
  /** The index of the event's turn or, between turns, of the turn before. */
  readonly turn: number;
  /** What the gap after the event counts as, where that is not what the roles say. */
  gap?: Gap;
  /** The turn that the gap after the event belongs to, where that is not the event's own turn. */
  gapTurn?: number;
};

/** The `turn` of events in a chat that has none. */
export const NO_TURN = -1;

/**
 * Classifies the gap between two consecutive events. Unless the first event has its own `gap`, a gap from `assistant`
 * to `user` is the person's, and any other is the agent's.
 */
export function classifyGap(event: SpanEvent, next: SpanEvent): Gap {
  return event.gap ?? (event.role === "assistant" && next.role === "user" ? "human" : "agent");
}

/** Adds two spans. Associative and commutative, with the empty span as identity. */
export function merge(a: Span, b: Span): Span {
  const firstMs = pickKnown(Math.min, a.firstMs, b.firstMs);
  const lastMs = pickKnown(Math.max, a.lastMs, b.lastMs);
  return {
    activeMs: a.activeMs + b.activeMs,
    wallMs: firstMs === null || lastMs === null ? 0 : lastMs - firstMs,
    sessions: a.sessions + b.sessions,
    messages: a.messages + b.messages,
    firstMs,
    lastMs,
  };
}

/** Picks between two values, either of which may be unknown. */
function pickKnown(pick: (a: number, b: number) => number, a: number | null, b: number | null): number | null {
  if (a === null) return b;
  if (b === null) return a;
  return pick(a, b);
}
