/** The turns that a table's rows state, as those of nem's own export do. */

import type { ChatEvent, Opener, Stated } from "./events.js";
import { isOpener } from "./events.js";
import type { Draft, Drafts } from "./turn-drafts.js";
import { createDraft } from "./turn-drafts.js";
import type { Turn } from "./turns.js";

/** A table's turns: those that its rows state, and for the other rows those that the roles show. */
export function withStatedTurns(shown: Drafts, events: readonly ChatEvent[]): Drafts {
  const stated = events.flatMap((event) =>
    isOpener(event) && event.stated?.turn ? draftStatedTurn(event, event.stated.turn) : [],
  );
  if (stated.length === 0) return shown;
  const isShown = ({ opener }: Draft): boolean => !opener.stated?.turn;
  return {
    turns: [...shown.turns.filter(isShown), ...stated].sort((a, b) => a.startedAtMs - b.startedAtMs),
    unanswered: shown.unanswered.filter(isShown),
    pending: shown.pending && isShown(shown.pending) ? shown.pending : null,
  };
}

function draftStatedTurn(opener: Opener, stated: NonNullable<Stated["turn"]>): Draft {
  const { trigger, outcome, lengthMs = 0, model, branch } = stated;
  const reply: ChatEvent = { kind: "reply", model, key: opener.key, atMs: opener.atMs + lengthMs, ref: 0 };
  return { ...createDraft({ ...opener, branch }), trigger, outcome, lastStepAtMs: reply.atMs, events: [reply] };
}

/** What a stated turn's row says, where another turn's steps would show it. Undefined for another turn. */
export function readStatedFindings({ opener }: Draft): Pick<Turn, "waits" | "hasLongSilence"> | undefined {
  const stated = opener.stated?.turn;
  if (!stated) return undefined;
  return {
    waits: stated.blockedMs === undefined ? [] : [{ startMs: opener.atMs, endMs: opener.atMs + stated.blockedMs }],
    hasLongSilence: !stated.isFinished,
  };
}
