import type { Call, ChatEvent, EventOf } from "./events.js";
import { sum } from "./quantiles.js";
import type { Turn } from "./turns.js";

export type TimedCall = { readonly call: EventOf<"call">; endedAtMs: number | null; result: EventOf<"result"> | null };

/** A turn's calls, each ended by its own result. Where results carry no usable id, they pair in order. */
export function pairCalls(turn: { readonly events: readonly ChatEvent[] }): TimedCall[] {
  const calls: TimedCall[] = [];
  const open = new Map<number, TimedCall[]>();
  for (const event of turn.events) {
    if (event.kind === "call") {
      const timed = { call: event, endedAtMs: null, result: null };
      calls.push(timed);
      const waiting = open.get(event.ref);
      if (waiting) waiting.push(timed);
      else open.set(event.ref, [timed]);
    } else if (event.kind === "result") {
      const timed = open.get(event.ref)?.shift();
      if (!timed) continue;
      timed.endedAtMs = Math.max(event.atMs, timed.call.atMs);
      timed.result = event;
    }
  }
  return calls;
}

/** Time spent at permission prompts. Most transcripts do not mark it, and then it is unknown. */
export function sumApprovalWaitsMs({ waits }: Turn): number | null {
  return waits.length > 0 ? sum(waits.map(({ startMs, endMs }) => endMs - startMs)) : null;
}

export function findTurnModel(turn: Turn): string | null {
  for (const event of turn.events) if ("model" in event && event.model) return event.model;
  return null;
}

export function countTurnCalls({ opener, events }: Turn): number {
  const told = opener.stated?.turn?.calls ?? opener.untimedCalls;
  return told ?? events.filter(({ kind }) => kind === "call" || kind === "question").length;
}

/** Whether it ran a shell command. Old events have no name, and with `store_words` off none has a program. */
export function runsShellCommand({ program, name, activity, tool }: Call): boolean {
  return (
    program !== undefined ||
    (name === undefined ? /^(?:bash|shell)/i.test(tool) && activity !== "wait" : activity !== "delegate")
  );
}
