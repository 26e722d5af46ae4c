/** The two forms of a chat: `RawChat`, as it is read from the store, and `Chat`, which also has its turns built. */

import { type Annotation, type ChatEvent, type EventOf, isAnnotation, MAIN_THREAD } from "./events.js";
import { type Inherited, withoutInherited } from "./forks.js";
import { threadTraits } from "./thread-traits.js";
import type { SpanEvent } from "./time/span.js";
import { buildTurns } from "./turns/build.js";
import type { ChatSoFar } from "./turns/chat-so-far.js";
import { assignRoles, keepTableRoles } from "./turns/roles.js";
import { collectSubagentWork, type Subagents, withForkedSkills } from "./turns/subagents.js";
import type { Conversation } from "./turns/turn.js";

/** A chat's threads, unpacked. */
export type RawChat = {
  readonly id: string;
  readonly source: string;
  readonly project: string | null;
  readonly cwd: string | null;
  readonly remote: number | null;
  readonly title: string | null;
  readonly fork: boolean;
  /** The thread that `main` comes from: the transcript if there is one, else the fallback, else a log, else a table. */
  readonly primaryThread: string;
  readonly main: readonly ChatEvent[];
  readonly log: readonly ChatEvent[];
  readonly signals: readonly EventOf<"signal">[];
  /** The guesses that came through `nem eta write`. Guesses in replies are among `main`. */
  readonly written: readonly ChatEvent[];
  readonly subagents: ReadonlyMap<string, readonly ChatEvent[]>;
  /** The summary of the earlier turns, where the threads above are only the tail of a long chat. */
  readonly head?: Head;
};

/** A chat with its turns built, and without the history that it copied from other chats. */
export type Chat = RawChat &
  Conversation & {
    readonly annotations: readonly Annotation[];
    /** What each subagent did itself, without the records that it replays. */
    readonly subagentWork: Subagents;
    spanEvents(): SpanEvent[];
  };

/** A summary of the turns before the point at which a long chat was cut. It is stored as JSON. See `tail.ts`. */
export type Head = {
  /** How many turns, intervals, sessions and guesses lie before the cut. The tail's are numbered on from there. */
  readonly turns: number;
  readonly intervals: number;
  readonly sessions: number;
  readonly guesses: number;
  /** How long each subagent before the cut took. */
  readonly subagentsMs: readonly number[];
  /** The start of the chat's first interval. */
  readonly firstMs: number | null;
  /** The time of the latest hook signal that the chat had when it was cut. */
  readonly hookedMs: number | null;
  readonly costUsd: number | null;
  /** The last branch that was named in each repository. */
  readonly branches: readonly (readonly [repository: string | null, branch: string])[];
  readonly version: string | null;
  readonly soFar: ChatSoFar;
  /** An event dated at or after this time is too late to change the turns in the head. */
  readonly closedAtMs: number;
  /** How many events the tail had at the cut. */
  readonly tailEvents: number;
};

/** Builds a chat's turns from its threads. `inherited` says which of its main events another chat owns. */
export function assembleChat(raw: RawChat, inherited: Inherited = []): Chat {
  const own = inherited.length > 0 ? withoutInherited(raw.main, inherited) : raw.main;
  const annotations = own.filter(isAnnotation).sort((a, b) => a.atMs - b.atMs);
  const recorded = annotations.length > 0 ? own.filter((event) => !isAnnotation(event)) : own;
  // The steps of a forked skill (a command that a subagent carries out) are added only to a transcript, which lacks
  // them. A headless run's log already shows the skill in its own way.
  const main = raw.primaryThread === MAIN_THREAD ? withForkedSkills(recorded, raw.subagents) : recorded;
  const { isTakenAsGiven } = threadTraits(raw.primaryThread);
  const subagents = collectSubagentWork(raw.main, raw.subagents);
  const context = { signals: raw.signals, annotations, written: raw.written, subagents, mayStateTurns: isTakenAsGiven };
  const { turns, tasks, unanswered, pending } = buildTurns(main, context);
  const spanEvents = (): SpanEvent[] => (isTakenAsGiven ? keepTableRoles(main, turns) : assignRoles(turns, subagents));
  return { ...raw, main, annotations, subagentWork: subagents, turns, tasks, unanswered, pending, spanEvents };
}

/** The chat as it stood at `nowMs`, without any later event. */
export function rewindChat(chat: Chat, nowMs: number): Chat {
  const isPast = ({ atMs }: ChatEvent): boolean => atMs <= nowMs;
  const threads = [chat.main, chat.signals, ...chat.subagents.values()];
  if (threads.every((events) => events.every(isPast))) return chat;
  return assembleChat({
    ...chat,
    main: [...chat.main, ...chat.annotations].filter(isPast),
    signals: chat.signals.filter(isPast),
    subagents: new Map([...chat.subagents].map(([name, events]) => [name, events.filter(isPast)])),
  });
}

/** When the chat's log file was last written, for a log with no times of its own. Otherwise 0. */
export function findLoggedAtMs({ log }: RawChat): number {
  return log.find((event) => event.kind === "logged")?.byMs ?? 0;
}

/** The time of the chat's last event in any thread, or 0. */
export function findLastEventMs({ main, log, signals, subagents }: RawChat): number {
  let lastMs = 0;
  for (const events of [main, log, signals, ...subagents.values()]) {
    for (const { atMs } of events) lastMs = Math.max(lastMs, atMs);
  }
  return lastMs;
}
