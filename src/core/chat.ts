import { addPermissionWaits } from "./approvals.js";
import type { ChatEvent, EventOf } from "./events.js";
import type { Inherited } from "./forks.js";
import { withoutInherited } from "./forks.js";
import { refOf } from "./hash.js";
import { ascending } from "./quantiles.js";
import type { SpanEvent } from "./roles.js";
import { followSubagents, spanEventsAsGiven, spanEventsOf } from "./roles.js";
import { TABLE_THREAD } from "./threads.js";
import type { Conversation } from "./turns.js";
import { buildTurns } from "./turns.js";

/** A chat's threads, unpacked. */
export type RawChat = {
  readonly id: string;
  readonly source: string;
  readonly project: string | null;
  readonly cwd: string | null;
  readonly title: string | null;
  readonly fork: boolean;
  /** The thread that `main` comes from: the transcript if there is one, else a log, else a table. */
  readonly primaryThread: string;
  readonly main: readonly ChatEvent[];
  readonly log: readonly ChatEvent[];
  readonly signals: readonly EventOf<"signal">[];
  readonly subagents: ReadonlyMap<string, readonly ChatEvent[]>;
};

/** A chat with what it repeats of others taken out, and its turns built. */
export type Chat = RawChat & Conversation & { spanEvents(): SpanEvent[] };

/** The chat as it stood at a moment. */
export function asOf(chat: Chat, nowMs: number): Chat {
  const isPast = ({ atMs }: ChatEvent): boolean => atMs <= nowMs;
  if ([chat.main, chat.signals, ...chat.subagents.values()].every((events) => events.every(isPast))) return chat;
  const subagents = new Map([...chat.subagents].map(([name, events]) => [name, events.filter(isPast)]));
  return assemble({ ...chat, main: chat.main.filter(isPast), signals: chat.signals.filter(isPast), subagents });
}

/** `inherited` says which of its main events another chat owns. */
export function assemble(raw: RawChat, inherited: Inherited = []): Chat {
  const main = inherited.length > 0 ? withoutInherited(raw.main, inherited) : raw.main;
  const { turns, tasks, unanswered, pending } = buildTurns(main);
  addPermissionWaits(turns, raw.signals);
  const timesMsByTask = new Map<number, number[]>();
  if (raw.subagents.size > 0) {
    // A side question's file replays records of its parent.
    const seen = new Set(raw.main.map(({ key }) => key));
    for (const [name, events] of raw.subagents) {
      const own = events.filter(({ key }) => !seen.has(key) && seen.add(key));
      timesMsByTask.set(
        refOf(name),
        own.map(({ atMs }) => atMs),
      );
    }
    followSubagents({ turns, tasks, unanswered, pending }, timesMsByTask);
  }
  const spanEvents = (): SpanEvent[] =>
    raw.primaryThread === TABLE_THREAD
      ? spanEventsAsGiven(main, turns)
      : spanEventsOf(turns, ascending([...timesMsByTask.values()].flat()));
  return { ...raw, main, turns, tasks, unanswered, pending, spanEvents };
}

/** When a log with no times of its own was last written, or 0. */
export function loggedAtMs({ log }: RawChat): number {
  return log.find((event) => event.kind === "logged")?.byMs ?? 0;
}

/** The time of its last event of any kind, or 0. */
export function lastSeenMs({ main, log, signals, subagents }: RawChat): number {
  let lastMs = 0;
  for (const events of [main, log, signals, ...subagents.values()])
    for (const { atMs } of events) lastMs = Math.max(lastMs, atMs);
  return lastMs;
}
