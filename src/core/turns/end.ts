/** The one place that decides whether a turn has ended, and when. */

import type { ChatEvent } from "../events.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Subagents } from "./subagents.js";
import type { TurnEnd } from "./turn.js";

/** Decides the end of one draft. `drafts` are all the drafts of its chat. */
export function decideEnd(draft: Draft, drafts: Drafts, subagents: Subagents): TurnEnd {
  const step = draft.events.findLast(showsProgress);
  const lastReply = step?.kind === "reply" ? step : undefined;
  // A thought, or a reply that announces a tool call, is the turn's last event only until the rest is written.
  const isInMidReply = lastReply?.more !== undefined;
  const hasEnded = draft.outcome !== "unfinished" && !isInMidReply;
  const awaitsSubagent = draft.awaited.size > 0;
  const isHeldBySubagent = draft.outcome === "unfinished" && awaitsSubagent;
  return {
    endedAtMs: isHeldBySubagent ? findLastWorkMs(draft, drafts, subagents) : draft.lastStepAtMs,
    hasEnded,
    awaitsEndMark: draft.marked,
    awaitsSubagent,
    idleSinceMs: isHeldBySubagent && lastReply && !isInMidReply ? lastReply.atMs : null,
  };
}

/** Whether an event tells if the agent works or has stopped. Task events and most notes come in either case. */
function showsProgress(event: ChatEvent): boolean {
  if (event.kind === "note") return event.sendsBack === true;
  return event.kind !== "task-started" && event.kind !== "task-ended";
}

/** A turn left waiting on subagents lasts as long as they worked, up to the next opener or a restart. */
function findLastWorkMs(draft: Draft, drafts: Drafts, subagents: Subagents): number {
  const limitMs = Math.min(draft.restartedAtMs ?? Infinity, findNextOpenerMs(draft, drafts));
  let lastMs = draft.lastStepAtMs;
  for (const ref of draft.awaited) {
    for (const { atMs } of subagents.get(ref) ?? []) {
      if (atMs < limitMs) lastMs = Math.max(lastMs, atMs);
    }
  }
  return lastMs;
}

/** The time of the first opener after a turn's own, answered or not. Infinity if there is none. */
function findNextOpenerMs(draft: Draft, { turns, unanswered, pending }: Drafts): number {
  const nextTurn = turns[turns.indexOf(draft) + 1];
  let nextMs = Infinity;
  for (const other of [nextTurn, pending, ...unanswered]) {
    if (other && other.startedAtMs > draft.startedAtMs) nextMs = Math.min(nextMs, other.startedAtMs);
  }
  return nextMs;
}
