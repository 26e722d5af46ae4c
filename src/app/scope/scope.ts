import { batchesOf } from "../../core/batches.js";
import type { Calendar } from "../../core/calendar.js";
import { type Interval, intervalsOf } from "../../core/intervals.js";
import type { Project } from "../../core/projects.js";
import { type Caps, DEFAULT_CAPS } from "../../core/span.js";
import type { TimeRange } from "../../core/time-range.js";
import { contains } from "../../core/time-range.js";
import type { ChatTimes } from "../../store/chat-times.js";
import { chatTimes } from "../../store/chat-times.js";
import { loadChats } from "../../store/load-chats.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import type { History, ListedChat } from "./history.js";
import type { Target } from "./target.js";
import type { TurnFilter } from "./turn-filter.js";

/** What a report covers, and how it counts. */
export type Scope = {
  readonly store: Store;
  readonly host: Host;
  readonly history: History;
  readonly target: Target;
  /** Empty for all. */
  readonly sources: readonly string[];
  readonly filter: TurnFilter | null;
  readonly range: TimeRange;
  readonly caps: Caps;
  readonly calendar: Calendar;
  readonly nowMs: number;
  readonly isDemo: boolean;
};

export function labelOf({ target, sources, filter }: Scope): string {
  const label = target.is === "everything" ? "All projects" : target.is === "chat" ? target.chat.id : target.label;
  const limits = [...sources, ...(filter?.names ?? [])];
  return limits.length > 0 ? `${label} (${limits.join(", ")})` : label;
}

export function isTargeted({ target, sources, filter }: Scope, chat: ListedChat): boolean {
  if (filter && !filter.kept.has(chat.id)) return false;
  if (sources.length > 0 && !sources.includes(chat.source)) return false;
  if (target.is === "chat") return chat.id === target.chat.id;
  if (target.is === "commits") return target.commits.has(chat.id);
  return target.is === "everything" || target.projects.has(chat.project);
}

/** Whether the filters and the target keep a moment of a chat's turn, or of the wait that follows it. */
export function keepsTurn({ filter, target }: Scope, chat: string, ordinal: number, atMs: number): boolean {
  if (target.is === "commits" && !target.commits.get(chat)?.some((commit) => contains(commit, atMs))) return false;
  return !filter || filter.kept.get(chat)?.has(ordinal) === true;
}

/** The `part` of the events that a report does not keep. */
export const LEFT_OUT = -2;

/** Whether a report counts a chat's turn. It belongs to the moment of its start. */
export function countsTurn(scope: Scope, chat: string, ordinal: number, startedAtMs: number): boolean {
  return contains(scope.range, startedAtMs) && keepsTurn(scope, chat, ordinal, startedAtMs);
}

/** The chats of the target that reach into the range. */
export function chatsIn(scope: Scope): ListedChat[] {
  const { startMs, endMs } = scope.range;
  return scope.history.chats.filter(
    (chat) => isTargeted(scope, chat) && (chat.first_ms ?? Infinity) < endMs && (chat.last_ms ?? -Infinity) >= startMs,
  );
}

/** Bounds the intervals and turns held in memory at once. */
const CHATS_PER_PASS = 250;

/** The same chats, some at a time, with the progress shown under the task's name. */
export function chatBatches(scope: Scope, task: string): Iterable<ListedChat[]> {
  return batchesOf(chatsIn(scope), CHATS_PER_PASS, [task, scope.store.onProgress]);
}

export function idsOf(chats: readonly ListedChat[]): string[] {
  return chats.map(({ id }) => id);
}

/** Each chat's counted time: from its rows where that is exact, and otherwise from its events. */
export async function chatTimesIn(scope: Scope, chats: readonly ListedChat[]): Promise<Map<string, ChatTimes>> {
  const { store, caps, range } = scope;
  const hasDefaultCaps =
    caps.workCapMs === DEFAULT_CAPS.workCapMs &&
    caps.waitCapMs === DEFAULT_CAPS.waitCapMs &&
    caps.sessionGapMs === DEFAULT_CAPS.sessionGapMs;
  const found = await chatTimes(store.db, idsOf(chats));
  const straddles = ({ startMs, lastEventMs }: Interval): boolean =>
    (startMs < range.startMs && range.startMs <= lastEventMs) || (startMs < range.endMs && range.endMs <= lastEventMs);
  // A commit can fall inside a stored interval.
  const cutsTurns = scope.target.is === "commits";
  const inexact = idsOf(chats).filter((id) => cutsTurns || !hasDefaultCaps || found.get(id)?.intervals.some(straddles));
  for await (const chat of loadChats(store.db, inexact)) {
    const events = chat
      .spanEvents()
      .map((event) => (keepsTurn(scope, chat.id, event.part, event.atMs) ? event : { ...event, part: LEFT_OUT }));
    found.set(chat.id, { intervals: intervalsOf(events, caps, range), turns: found.get(chat.id)?.turns ?? [] });
  }
  for (const [id, { intervals, turns }] of scope.filter || cutsTurns ? found : [])
    found.set(id, { turns, intervals: intervals.filter(({ part, startMs }) => keepsTurn(scope, id, part, startMs)) });
  return found;
}

/** An ETA or a run belongs to its chat or, with none known, to the project that it was in. */
export function isChatOrProjectTargeted(
  scope: Scope,
  chat: ListedChat | undefined,
  project: Project | undefined,
): boolean {
  const { target, sources } = scope;
  if (chat) return isTargeted(scope, chat);
  return (
    sources.length === 0 &&
    !scope.filter &&
    (target.is === "everything" || (target.is === "projects" && project !== undefined && target.projects.has(project)))
  );
}
