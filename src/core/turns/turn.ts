/** What a turn is. `build-turns.ts` makes each one once, and nothing changes it after that. */

import type { Call, ChatEvent, EventOf, Guess, Opener, Outcome, TaskStatus, TaskType, Trigger } from "../events.js";
import { sum } from "../statistics.js";

/** From the moment the agent is handed control until it next needs the person. */
export type Turn = TurnEnd & {
  readonly opener: Opener;
  readonly trigger: Trigger;
  readonly outcome: Outcome;
  readonly startedAtMs: number;
  /** In file order, without the opener. */
  readonly events: readonly ChatEvent[];
  /** Its waits for permission, as far as a hook or a marker shows them. */
  readonly waits: readonly ApprovalWait[];
  /** Oldest first. */
  readonly guesses: readonly Guess[];
  readonly hasWrongTimestamp: boolean;
  /** It holds a gap too long for work: the machine slept, or nobody came. */
  readonly hasLongSilence: boolean;
  /** Set if its process died in it: the time at which another process took up the chat. */
  readonly restartedAtMs: number | null;
  /** A goal is active, so the agent is expected to go on by itself once it has ended. */
  readonly hasGoal: boolean;
};

/** Whether and when a turn has ended. Only `turn-end.ts` decides these. */
export type TurnEnd = {
  /** The turn's end, or, if it has not ended, the last moment at which it is known to have worked. */
  readonly endedAtMs: number;
  /** False while a step is still to come, and so for good in a turn that died or was left behind. */
  readonly hasEnded: boolean;
  /** The agent marked the turn's start, and has yet to mark its end. */
  readonly awaitsEndMark: boolean;
  /** The result of a background subagent that the turn launched has not come back. */
  readonly awaitsSubagent: boolean;
  /** Set if the agent has had its say, and only waits for such a subagent: the time of its last reply. */
  readonly idleSinceMs: number | null;
};

export type ApprovalWait = { readonly startMs: number; readonly endMs: number; readonly isSubagents?: boolean };

export type TaskEnd = { readonly atMs: number; readonly status: TaskStatus };

/** Background work, from its launch. */
export type BackgroundTask = {
  readonly start: EventOf<"task-started">;
  readonly type: TaskType;
  readonly turn: Turn;
  readonly end: TaskEnd | null;
};

export type Conversation = {
  readonly turns: readonly Turn[];
  readonly tasks: readonly BackgroundTask[];
  /** Prompts that never got a reply. They are no turns. */
  readonly unanswered: readonly Turn[];
  /** The last opener, while its reply may still come. */
  readonly pending: Turn | null;
};

/** A turn that has stopped in the middle of a step for longer than this is taken to have died there. */
export const LONGEST_PAUSE_MS = 5 * 60_000;

/** An agent goes on with an active goal within this, unless a hook or a busy machine holds it up. */
export const USUAL_GOAL_PAUSE_MS = 5000;
/** A turn that it starts later than this after the last is one of its own. */
export const LONGEST_GOAL_PAUSE_MS = 60_000;

/** Null where a stamp is wrong, or one stands for the whole turn, as in a format that stamps a reply at its start. */
export function turnLengthMs({ startedAtMs, endedAtMs, hasWrongTimestamp: hasWrongStamp }: Turn): number | null {
  return endedAtMs > startedAtMs && !hasWrongStamp ? endedAtMs - startedAtMs : null;
}

/** The agent handed the turn back by itself, with a reply or a question. */
export function hasEndedWell(outcome: Outcome): boolean {
  return outcome === "done" || outcome === "asked";
}

/** Only such turns are cited as history. */
export function isFinished(turn: Turn): boolean {
  return (
    turn.trigger !== "automatic" && hasEndedWell(turn.outcome) && turnLengthMs(turn) !== null && !turn.hasLongSilence
  );
}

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
