/** Reports are plain data in the units of JSON and CSV: seconds, ISO times in UTC, and null for unknown. */
import type { Span } from "./span.js";
import type { Totals } from "./totals.js";

export function seconds(ms: number): number;
export function seconds(ms: number | null | undefined): number | null;
export function seconds(ms: number | null | undefined): number | null {
  return ms === null || ms === undefined ? null : Math.round(ms) / 1000;
}

export function iso(atMs: number): string;
export function iso(atMs: number | null): string | null;
export function iso(atMs: number | null): string | null {
  return atMs === null || !Number.isFinite(atMs) ? null : new Date(atMs).toISOString();
}

export type SpanFigures = {
  readonly active_s: number;
  readonly agent_s: number;
  readonly human_s: number;
  readonly clock_s: number;
  readonly wall_s: number;
  readonly sessions: number;
  readonly messages: number;
  readonly first: string | null;
  readonly last: string | null;
};

export function toSpanFigures(totals: Totals): SpanFigures {
  return {
    active_s: seconds(totals.activeMs),
    agent_s: seconds(totals.agentMs),
    human_s: seconds(totals.humanMs),
    clock_s: seconds(totals.clockMs),
    wall_s: seconds(totals.wallMs),
    sessions: totals.sessions,
    messages: totals.messages,
    first: iso(totals.firstMs),
    last: iso(totals.lastMs),
  };
}

export function fromSpanFigures({ active_s, wall_s, sessions, messages, first, last }: SpanFigures): Span {
  const [firstMs, lastMs] = [first === null ? null : Date.parse(first), last === null ? null : Date.parse(last)];
  return { activeMs: active_s * 1000, wallMs: wall_s * 1000, sessions, messages, firstMs, lastMs };
}
