import type { EventOf } from "./events.js";
import { sum } from "./quantiles.js";
import type { Turn } from "./turns.js";

export type TimedCall = { readonly call: EventOf<"call">; readonly endedAtMs: number | null };

/** A turn's calls, each ended by its own result. Where results carry no usable id, they pair in order. */
export function timedCalls(turn: Turn): TimedCall[] {
  const runs: { call: EventOf<"call">; endedAtMs: number | null }[] = [];
  const open = new Map<number, typeof runs>();
  for (const event of turn.events) {
    if (event.kind === "call") {
      const run = { call: event, endedAtMs: null };
      runs.push(run);
      const waiting = open.get(event.ref);
      if (waiting) waiting.push(run);
      else open.set(event.ref, [run]);
    } else if (event.kind === "result") {
      const run = open.get(event.ref)?.shift();
      if (run) run.endedAtMs = Math.max(event.atMs, run.call.atMs);
    }
  }
  return runs;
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
