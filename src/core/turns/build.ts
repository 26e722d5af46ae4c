/**
 * Builds a chat's turns. `drafts.ts` drafts them, pure functions work out the remaining fields, and each `Turn` is then
 * constructed once.
 */

import {
  type Annotation,
  type ChatEvent,
  type EventOf,
  type Guess,
  isOpener,
  type Opener,
  type Stated,
} from "../events.js";
import { findApprovalWaits } from "./approvals.js";
import { createDraft, type Draft, type Drafts, draftTurns } from "./drafts.js";
import { decideEnd } from "./end.js";
import { findGuesses } from "./guesses.js";
import type { Subagents } from "./subagents.js";
import type { ApprovalWait, BackgroundTask, Conversation, Turn, TurnEnd } from "./turn.js";
import { hasLongSilence, mendTimestamps } from "./unreliable-times.js";

/** What is known of a chat beside its main events. */
type ChatContext = {
  readonly signals?: readonly EventOf<"signal">[];
  readonly annotations?: readonly Annotation[];
  /** The guesses that came through `nem eta write`. */
  readonly written?: readonly ChatEvent[];
  readonly subagents?: Subagents;
  /** The events are the rows of a table, which may state their turns. */
  readonly mayStateTurns?: boolean;
  /** Some of the events' times are placeholders for unknown times, so the check for wrong timestamps is skipped. */
  readonly hasStandInTimes?: boolean;
};

/** The fields that are added to a draft to make it a turn. */
type DraftCompletion = {
  readonly end: TurnEnd;
  readonly guesses?: readonly Guess[];
  readonly waits?: readonly ApprovalWait[];
  readonly hasLongSilence?: boolean;
};

const NO_SUBAGENTS: Subagents = new Map();

/** Sorts a chat's main events, which are in file order, into turns. */
export function buildTurns(events: readonly ChatEvent[], context: ChatContext = {}): Conversation {
  const { signals = [], annotations = [], written = [], subagents = NO_SUBAGENTS } = context;
  const drafted = draftTurns(events);
  const mended = context.hasStandInTimes ? drafted : mendTimestamps(drafted);
  const drafts = context.mayStateTurns ? withStatedTurns(mended, events) : mended;
  const waitsByDraft = findApprovalWaits(mended.turns, signals, annotations);
  const guessesByDraft = findGuesses(drafts, [...annotations, ...written]);

  const turns: Turn[] = [];
  const tasks: BackgroundTask[] = [];
  for (const draft of drafts.turns) {
    const end = decideEnd(draft, drafts, subagents);
    const stated = readStatedFacts(draft);
    const waits = stated?.waits ?? waitsByDraft.get(draft) ?? [];
    const turn = makeTurn(draft, {
      end,
      guesses: guessesByDraft.get(draft),
      waits,
      hasLongSilence: stated?.hasLongSilence ?? hasLongSilence(draft, end.endedAtMs, waits, subagents),
    });
    turns.push(turn);
    for (const task of draft.tasks) tasks.push({ start: task.start, type: task.start.task, turn, end: task.end });
  }

  const makeUnanswered = (draft: Draft): Turn =>
    makeTurn(draft, { end: decideEnd(draft, drafts, subagents), guesses: guessesByDraft.get(draft) });
  return {
    turns,
    tasks,
    unanswered: drafts.unanswered.map(makeUnanswered),
    pending: drafts.pending ? makeUnanswered(drafts.pending) : null,
  };
}

/** Makes a turn that no transcript shows: one that is known only from hooks, or a command with no reply. */
export function makeUnfinishedTurn(opener: Opener, events: readonly ChatEvent[] = []): Turn {
  const draft: Draft = { ...createDraft(opener), events };
  const drafts: Drafts = { turns: [], unanswered: [], pending: draft };
  return makeTurn(draft, { end: decideEnd(draft, drafts, NO_SUBAGENTS) });
}

function makeTurn(draft: Draft, completion: DraftCompletion): Turn {
  return {
    opener: draft.opener,
    trigger: draft.trigger,
    outcome: draft.outcome,
    startedAtMs: draft.startedAtMs,
    events: draft.events,
    waits: completion.waits ?? [],
    guesses: completion.guesses ?? [],
    hasWrongTimestamp: draft.hasWrongTimestamp ?? false,
    hasLongSilence: completion.hasLongSilence ?? false,
    restartedAtMs: draft.restartedAtMs,
    hasGoal: draft.hasGoal,
    ...completion.end,
  };
}

/**
 * The rows of nem's own export state their turns outright. A stated turn replaces the one that was drafted for its row.
 */
function withStatedTurns(drafted: Drafts, events: readonly ChatEvent[]): Drafts {
  const stated: Draft[] = [];
  for (const event of events) {
    if (isOpener(event) && event.stated?.turn) stated.push(draftStatedTurn(event, event.stated.turn));
  }
  if (stated.length === 0) return drafted;
  const isUnstated = ({ opener }: Draft): boolean => !opener.stated?.turn;
  return {
    turns: [...drafted.turns.filter(isUnstated), ...stated].sort((a, b) => a.startedAtMs - b.startedAtMs),
    unanswered: drafted.unanswered.filter(isUnstated),
    pending: drafted.pending && isUnstated(drafted.pending) ? drafted.pending : null,
  };
}

function draftStatedTurn(opener: Opener, stated: NonNullable<Stated["turn"]>): Draft {
  const { trigger, outcome, lengthMs = 0, model, branch } = stated;
  const reply: ChatEvent = { kind: "reply", model, key: opener.key, atMs: opener.atMs + lengthMs, ref: 0 };
  return { ...createDraft({ ...opener, branch }), trigger, outcome, lastStepAtMs: reply.atMs, events: [reply] };
}

/**
 * A stated turn's waits and silence, from its row, since it has no steps to show them. Undefined for any other turn.
 */
function readStatedFacts({ opener }: Draft): Pick<Turn, "waits" | "hasLongSilence"> | undefined {
  const stated = opener.stated?.turn;
  if (!stated) return undefined;
  return {
    waits: stated.blockedMs === undefined ? [] : [{ startMs: opener.atMs, endMs: opener.atMs + stated.blockedMs }],
    hasLongSilence: !stated.isFinished,
  };
}
