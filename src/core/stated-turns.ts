import type { ChatEvent, Opener, Stated } from "./events.js";
import { isOpener } from "./events.js";
import type { Conversation, Turn } from "./turns.js";
import { turnOpenedBy } from "./turns.js";

/** A table's turns: those that its rows state, and for the other rows those that the roles show. */
export function withStatedTurns(shown: Conversation, events: readonly ChatEvent[]): Conversation {
  const stated = events.flatMap((event) =>
    isOpener(event) && event.stated?.turn ? turnOf(event, event.stated.turn) : [],
  );
  if (stated.length === 0) return shown;
  const isShown = ({ opener }: Turn): boolean => !opener.stated?.turn;
  return {
    turns: [...shown.turns.filter(isShown), ...stated].sort((a, b) => a.startedAtMs - b.startedAtMs),
    tasks: [],
    unanswered: shown.unanswered.filter(isShown),
    pending: shown.pending && isShown(shown.pending) ? shown.pending : null,
  };
}

function turnOf(opener: Opener, stated: NonNullable<Stated["turn"]>): Turn {
  const { trigger, outcome, lengthMs = 0, isFinished, model, branch, blockedMs } = stated;
  const stamp = { key: opener.key, atMs: opener.atMs + lengthMs, ref: 0 };
  return {
    ...turnOpenedBy({ ...opener, branch }),
    trigger,
    outcome,
    endedAtMs: stamp.atMs,
    events: [{ ...stamp, kind: "reply", model }],
    waits: blockedMs === undefined ? [] : [{ startMs: opener.atMs, endMs: opener.atMs + blockedMs }],
    hasLongSilence: !isFinished,
  };
}
