/** The one place that decides whether a turn has ended, and when. */

import type { ChatEvent } from "../events.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Subagents } from "./subagents.js";
import type { TurnEnd } from "./turn.js";

/** Decides the end of one draft. `drafts` are all the drafts of its chat. */
export function decideEnd(draft: Draft, drafts: Drafts, subagents: Subagents): TurnEnd {
  const step = draft.events.findLast(showsProgress);
  const lastReply = step?.kind === "reply" ? step : undefined;
  // If the last event is a thought, or a reply that announces a tool call, more of the reply is still to be written.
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

/**
 * Whether an event shows if the agent is working or has stopped. Task events and most notes do not, since they can
 * arrive in either state.
 */
function showsProgress(event: ChatEvent): boolean {
  if (event.kind === "note") return event.sendsBack === true;
  return event.kind !== "task-started" && event.kind !== "task-ended";
}

/**
 * The end time of a turn that is still waiting for subagents: their last step before the next opener or a restart, or
 * the turn's own last step if that is later.
 */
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
