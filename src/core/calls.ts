import type { ChatEvent, EventOf } from "./events.js";
import { sum } from "./quantiles.js";
import type { Turn } from "./turns.js";

export type TimedCall = { readonly call: EventOf<"call">; endedAtMs: number | null; failed: boolean };

/** A turn's calls, each ended by its own result. Where results carry no usable id, they pair in order. */
export function timedCalls(turn: { readonly events: readonly ChatEvent[] }): TimedCall[] {
  const calls: TimedCall[] = [];
  const open = new Map<number, TimedCall[]>();
  for (const event of turn.events) {
    if (event.kind === "call") {
      const timed = { call: event, endedAtMs: null, failed: false };
      calls.push(timed);
      const waiting = open.get(event.ref);
      if (waiting) waiting.push(timed);
      else open.set(event.ref, [timed]);
    } else if (event.kind === "result") {
      const timed = open.get(event.ref)?.shift();
      if (!timed) continue;
      timed.endedAtMs = Math.max(event.atMs, timed.call.atMs);
      timed.failed = event.failed === true;
    }
  }
  return calls;
}

export function slowestTool(turn: Turn): { readonly tool: string; readonly durationMs: number } | null {
  let slowest = null;
  for (const { call, endedAtMs } of timedCalls(turn)) {
    if (endedAtMs !== null && (!slowest || endedAtMs - call.atMs > slowest.durationMs)) {
      slowest = { tool: call.tool, durationMs: endedAtMs - call.atMs };
    }
  }
  return slowest;
}

/** Time spent at permission prompts. Most transcripts do not mark it, and then it is unknown. */
export function blockedMs(turn: Turn): number | null {
  const waits = turn.events.filter((event) => event.kind === "blocked");
  return waits.length > 0 ? sum(waits.map(({ forMs }) => forMs)) : null;
}

export function modelOf(turn: Turn): string | null {
  for (const event of turn.events) if ("model" in event && event.model) return event.model;
  return null;
}

export function callCount({ opener, events }: Turn): number {
  return opener.stated?.turn?.calls ?? events.filter(({ kind }) => kind === "call" || kind === "question").length;
}
