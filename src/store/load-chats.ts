import { addPermissionWaits } from "../core/approvals.js";
import { type ChatEvent, type EventOf, isOpener } from "../core/events.js";
import { refOf } from "../core/hash.js";
import { append } from "../core/merge-events.js";
import { ascending } from "../core/quantiles.js";
import { followSubagents, type SpanEvent, spanEventsAsGiven, spanEventsOf } from "../core/roles.js";
import { HOOK_THREAD, isSubagent, LOG_THREAD, MAIN_THREAD, TABLE_THREAD } from "../core/threads.js";
import { buildTurns, type Conversation } from "../core/turns.js";
import { threadsByChat } from "./archive.js";
import { unpackEvents } from "./packing.js";
import type { Db, ThreadRow } from "./schema.js";
import { anyOf } from "./statements.js";

/** A chat's threads, unpacked. */
export type RawChat = {
  readonly id: string;
  readonly source: string;
  readonly project: string | null;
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

/** Null while the store holds only subagents of the chat. */
function unpackChat(id: string, threads: readonly ThreadRow[]): RawChat | null {
  const named = (name: string): ThreadRow | undefined => threads.find((thread) => thread.name === name);
  const [log, hooks] = [named(LOG_THREAD), named(HOOK_THREAD)];
  // The first hook can fire before the transcript exists.
  const primaryThread = named(MAIN_THREAD) ?? log ?? named(TABLE_THREAD) ?? hooks;
  if (!primaryThread) return null;
  const eventsOf = (name: string): ChatEvent[] => {
    const [first = [], ...later] = threads
      .filter((thread) => thread.name === name)
      .map(({ events }) => unpackEvents(events));
    return later.reduce(append, first);
  };
  const subagents = threads.map(({ name }) => name).filter(isSubagent);
  const main = primaryThread === hooks ? [] : eventsOf(primaryThread.name);
  const signals = eventsOf(HOOK_THREAD).filter((event) => event.kind === "signal");
  return {
    id,
    source: primaryThread.source,
    project: primaryThread.project ?? log?.project ?? hooks?.project ?? null,
    title: primaryThread.title,
    fork: primaryThread.fork === 1,
    primaryThread: primaryThread.name,
    main: primaryThread.name === TABLE_THREAD ? main.sort((a, b) => a.atMs - b.atMs) : main,
    log: eventsOf(LOG_THREAD),
    signals: signals.sort((a, b) => a.atMs - b.atMs),
    subagents: new Map(subagents.map((name) => [name, eventsOf(name)])),
  };
}

export async function rawChats(
  db: Db,
  ids: Iterable<string>,
  unstored: readonly ThreadRow[] = [],
): Promise<Map<string, RawChat>> {
  const chats = new Map<string, RawChat>();
  for (const [id, threads] of await threadsByChat(db, ids)) {
    const chat = threads.length > 0 && unpackChat(id, [...threads, ...unstored.filter((thread) => thread.chat === id)]);
    if (chat) chats.set(id, chat);
  }
  return chats;
}

/** The chat as it stood at a moment. */
export function asOf(chat: Chat, nowMs: number): Chat {
  const isPast = ({ atMs }: ChatEvent): boolean => atMs <= nowMs;
  if ([chat.main, chat.signals, ...chat.subagents.values()].every((events) => events.every(isPast))) return chat;
  const subagents = new Map([...chat.subagents].map(([name, events]) => [name, events.filter(isPast)]));
  return assemble({ ...chat, main: chat.main.filter(isPast), signals: chat.signals.filter(isPast), subagents }, []);
}

export function assemble(raw: RawChat, owners: readonly RawChat[]): Chat {
  const main = owners.length > 0 ? withoutInherited(raw.main, owners) : raw.main;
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

function withoutInherited(events: readonly ChatEvent[], owners: readonly RawChat[]): ChatEvent[] {
  const inherited = new Set(owners.flatMap((owner) => owner.main.map(({ key }) => key)));
  const own: ChatEvent[] = [];
  let isOpen = false;
  for (const event of events) {
    if (inherited.has(event.key)) {
      if (isOpener(event)) isOpen = false;
      continue;
    }
    // A chat that is forked in the middle of a turn works on, with nobody having asked it to.
    const resumes: boolean = !isOpen && (event.kind === "reply" || event.kind === "call");
    if (resumes) own.push({ key: event.key, atMs: event.atMs, ref: 0, kind: "wake" });
    isOpen ||= resumes || isOpener(event);
    own.push(event);
  }
  return own;
}

/** Bounds the events held in memory at once. */
export const CHATS_PER_BATCH = 50;

/** The chats with these ids, in the order given, from their events. `unstored` follows the ends of their threads. */
export async function* loadChats(
  db: Db,
  ids: readonly string[],
  unstored: readonly ThreadRow[] = [],
): AsyncGenerator<Chat> {
  for (let at = 0; at < ids.length; at += CHATS_PER_BATCH) {
    const batch = ids.slice(at, at + CHATS_PER_BATCH);
    const rows = await db.selectFrom("chats").select(["id", "inherits"]).where("id", "in", anyOf(batch)).execute();
    const ownerIds = new Map(rows.map(({ id, inherits }): [string, string[]] => [id, JSON.parse(inherits ?? "[]")]));
    const raw = await rawChats(db, new Set([...batch, ...[...ownerIds.values()].flat()]), unstored);
    for (const id of batch) {
      const chat = raw.get(id);
      const owners = ownerIds.get(id)?.flatMap((owner) => raw.get(owner) ?? []);
      if (chat) yield assemble(chat, owners ?? []);
    }
  }
}

export async function loadChat(db: Db, id: string, unstored?: readonly ThreadRow[]): Promise<Chat | null> {
  for await (const chat of loadChats(db, [id], unstored)) return chat;
  return null;
}
