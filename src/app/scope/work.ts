/**
 * Streams the turns and the counted time of a scope, already filtered and cut to its range. Reports only add them up.
 */

import { isDeepStrictEqual } from "node:util";
import { type CauseTotals, emptyCauseTotals, toCauseSplit } from "../../core/causes/causes.js";
import type { Chat } from "../../core/chat.js";
import { inBatches } from "../../core/collections.js";
import type { Project } from "../../core/projects.js";
import { buildIntervals, clip, type Interval, straddles } from "../../core/time/intervals.js";
import { NO_TURN } from "../../core/time/span.js";
import { contains, overlap, type TimeRange } from "../../core/time/time-range.js";
import { loadChats } from "../../store/archive/load-chats.js";
import { loadCauseTimelines, rankChatsByLongestTurn } from "../../store/queries/details.js";
import type { Selection } from "../../store/queries/selection.js";
import { type PublicTurn, streamTurns } from "../../store/queries/views.js";
import {
  countSelectedTurns,
  loadIntervals,
  loadTurns,
  type MatchingTurn,
  type TurnColumn,
} from "../../store/queries/work.js";
import { getStoredCaps } from "../../store/statements.js";
import { getProjectByName, type ListedChat } from "./history.js";
import { deriveDetailsAndSelect, listChatIds, listChatsInRange, type Scope, toSelection } from "./scope.js";

/** Some columns of a turn, with the project that it started in. */
export type WorkTurn<Column extends TurnColumn = never> = MatchingTurn<Column> & { readonly project: Project };

/** An interval of counted time, with its project and its turn. `turn` is undefined only in a chat that has no turns. */
export type CountedTime<Column extends TurnColumn = never> = {
  readonly interval: Interval;
  readonly project: Project;
  readonly turn: WorkTurn<Column> | undefined;
};

/** What a scope counts of one chat, in order. */
export type ChatWork<Column extends TurnColumn = never> = {
  readonly chat: ListedChat;
  /** The turns that start in the range. */
  readonly turns: readonly WorkTurn<Column>[];
  /** The chat's counted time, cut to the range. */
  readonly pieces: readonly CountedTime<Column>[];
};

type WorkOptions<Column extends TurnColumn> = {
  readonly columns?: readonly Column[];
  /** If set, only the chats with these ids are read. */
  readonly only?: ReadonlySet<string>;
  /**
   * The moments at which the caller will cut a turn's time. Intervals are split there, so that each side's count of
   * events is exact.
   */
  readonly listCuts?: (turn: WorkTurn<Column>) => readonly number[];
};

/** Yields each chat's turns and counted time, the oldest chat first. */
export async function* streamWork<Column extends TurnColumn = never>(
  scope: Scope,
  { columns = [], only, listCuts }: WorkOptions<Column> = {},
): AsyncGenerator<ChatWork<Column>> {
  const { db } = scope.store;
  const hasStoredCaps = isDeepStrictEqual(scope.caps, await getStoredCaps(db));
  for await (const chats of matchChats(scope, "Adding up", columns, only)) {
    const intervals = await loadIntervals(db, listChatIds(chats.map(({ listed }) => listed)));

    // A chat's intervals are rebuilt from its events if the stored ones were made with other caps, or if one of them
    // has events on both sides of a moment at which it must be cut.
    const cutsToRebuild = new Map<string, number[]>();
    for (const chat of chats) {
      const turnCutsMs = listCuts ? [...chat.turns.values()].flatMap(listCuts) : [];
      const cutsMs = [...chat.listEdges(), ...turnCutsMs];
      const stored = intervals.get(chat.listed.id) ?? [];
      const isExact = hasStoredCaps && !cutsMs.some((atMs) => stored.some((interval) => straddles(interval, atMs)));
      if (isExact) continue;
      cutsMs.sort((a, b) => a - b);
      cutsToRebuild.set(chat.listed.id, cutsMs);
    }
    for await (const chat of loadChats(db, [...cutsToRebuild.keys()]))
      intervals.set(chat.id, buildIntervals(chat.spanEvents(), scope.caps, cutsToRebuild.get(chat.id)));

    for (const chat of chats) {
      yield {
        chat: chat.listed,
        turns: chat.listCountedTurns(),
        pieces: chat.cutToScope(intervals.get(chat.listed.id) ?? []),
      };
    }
  }
}

/** Adds up one result from a scope's work. Several collectors can share one reading of it. */
export type Collector<Result> = Pick<WorkOptions<TurnColumn>, "columns" | "listCuts"> & {
  /** Takes the next chat. Its turns have the collector's own `columns`, and may have no others. */
  add(work: ChatWork<TurnColumn>): void;
  finish(): Promise<Result>;
};

/** Reads the scope's work once, and gives each chat to every collector. */
export async function feedCollectors(scope: Scope, collectors: readonly Collector<unknown>[]): Promise<void> {
  for await (const work of streamWork(scope, combineNeeds(collectors)))
    for (const collector of collectors) collector.add(work);
}

function combineNeeds(collectors: readonly Collector<unknown>[]): WorkOptions<TurnColumn> {
  const cutters = collectors.flatMap(({ listCuts }) => listCuts ?? []);
  return {
    columns: [...new Set(collectors.flatMap(({ columns = [] }) => columns))],
    listCuts: cutters.length > 1 ? (turn) => cutters.flatMap((listCuts) => listCuts(turn)) : cutters[0],
  };
}

/** Reads the scope's work for one collector, and gives its result. */
export async function collect<Result>(scope: Scope, collector: Collector<Result>): Promise<Result> {
  await feedCollectors(scope, [collector]);
  return collector.finish();
}

/** The turns that the scope counts, by chat, for a report that needs no counted time. */
export async function* streamCountedTurns<Column extends TurnColumn = never>(
  scope: Scope,
  columns: readonly Column[],
  only?: ReadonlySet<string>,
): AsyncGenerator<Omit<ChatWork<Column>, "pieces">> {
  for await (const chats of matchChats(scope, "Reading turns", columns, only))
    for (const chat of chats) yield { chat: chat.listed, turns: chat.listCountedTurns() };
}

/** Finds a turn's chat and project, if the scope counts that turn. */
export type TurnFinder = (turn: {
  readonly chat: string;
  readonly startedAtMs: number;
}) => { readonly chat: ListedChat; readonly project: Project } | undefined;

export async function loadTurnFinder(scope: Scope, only?: ReadonlySet<string>): Promise<TurnFinder> {
  const found = new Map<string, Map<number, ReturnType<TurnFinder>>>();
  for await (const { chat, turns } of streamCountedTurns(scope, ["started_at_ms"], only))
    found.set(chat.id, new Map(turns.map(({ started_at_ms, project }) => [started_at_ms, { chat, project }])));
  return ({ chat, startedAtMs }) => found.get(chat)?.get(startedAtMs);
}

/**
 * Yields the scope's chats with their events, for a report that needs more than the derived rows. If `only` is set, no
 * other chat is loaded.
 */
export async function* streamChatEvents(
  scope: Scope,
  only?: ReadonlySet<string>,
): AsyncGenerator<{ readonly matched: MatchedChat<never>; readonly chat: Chat }> {
  for await (const chats of matchChats(scope, "Reading events", [], only)) {
    const byId = new Map(chats.map((matched) => [matched.listed.id, matched]));
    for await (const chat of loadChats(scope.store.db, [...byId.keys()])) {
      const matched = byId.get(chat.id);
      if (matched) yield { matched, chat };
    }
  }
}

export type ShownTurn = PublicTurn & { readonly ordinal: number };

/**
 * The rows of `nem_turns` that the scope counts, oldest first. A row covers its whole turn, even if part of the turn
 * lies outside the range. A caller that keeps only the `longest` few by agent time may be given just those, in that
 * order, which is far quicker.
 */
export async function* streamShownTurns(scope: Scope, longest?: number): AsyncGenerator<ShownTurn> {
  const { db } = scope.store;
  const selection = await deriveDetailsAndSelect(scope);
  if (isDeepStrictEqual(scope.caps, await getStoredCaps(db)))
    return yield* longest === undefined
      ? streamTurnsWithProgress(scope, selection)
      : streamLongestTurns(scope, longest);

  // A flag has changed the caps, so each turn's agent time is added up again.
  const ids = listChatIds(await listChatsInRange(scope));
  const timelines = await loadCauseTimelines(db, ids);
  const causes = new Map<string, Map<number, CauseTotals> | undefined>();
  for await (const chat of loadChats(db, ids))
    causes.set(chat.id, timelines.get(chat.id)?.byTurn(buildIntervals(chat.spanEvents(), scope.caps)));
  for await (const turn of streamTurnsWithProgress(scope, selection))
    yield { ...turn, ...toCauseSplit(causes.get(turn.chat)?.get(turn.ordinal) ?? emptyCauseTotals()) };
}

/**
 * The `most` turns with the most agent time. The likeliest chats are searched first, and the last turn found in them
 * rules out each chat that has none as long. On a million rows, that takes a third of the time of searching every chat.
 */
async function* streamLongestTurns(scope: Scope, most: number): AsyncGenerator<ShownTurn> {
  const { db } = scope.store;
  const ranked = await rankChatsByLongestTurn(db, listChatIds(await listChatsInRange(scope)));
  const search = (among: typeof ranked): AsyncIterable<ShownTurn> =>
    streamTurns(db, { ...toSelection(scope), chats: among.map(({ chat }) => chat) }, most);

  const found: ShownTurn[] = [];
  for await (const turn of search(ranked.slice(0, most))) found.push(turn);
  const leastS = found[most - 1]?.agent_s ?? 0;
  yield* search(ranked.filter(({ agentS }) => agentS >= leastS));
}

const TURNS_PER_PROGRESS_REPORT = 2000;

async function* streamTurnsWithProgress({ store }: Scope, selection: Selection): AsyncGenerator<ShownTurn> {
  const { db, onProgress } = store;
  if (!onProgress) return yield* streamTurns(db, selection);
  const total = await countSelectedTurns(db, selection);
  let done = 0;
  for await (const turn of streamTurns(db, selection)) {
    if (done % TURNS_PER_PROGRESS_REPORT === 0) onProgress("Listing turns", Math.min(1, done / total));
    done++;
    yield turn;
  }
  onProgress("Listing turns", 1);
}

/** Bounds the intervals and turns held in memory at once. */
const CHATS_PER_BATCH = 50;

async function* matchChats<Column extends TurnColumn>(
  scope: Scope,
  task: string,
  columns: readonly Column[],
  only?: ReadonlySet<string>,
): AsyncGenerator<MatchedChat<Column>[]> {
  const { store, history } = scope;
  const selection = toSelection(scope);
  const all = (await listChatsInRange(scope)).filter(({ id }) => only?.has(id) ?? true);
  store.onProgress?.(task, all.length > 0 ? 0 : 1);
  for (const chats of inBatches(all, CHATS_PER_BATCH, [task, store.onProgress])) {
    const turns = await loadTurns(store.db, { ...selection, chats: listChatIds(chats) }, columns);
    yield chats.map((chat) => {
      const byOrdinal = new Map<number, WorkTurn<Column>>();
      for (const turn of turns.get(chat.id) ?? [])
        byOrdinal.set(turn.ordinal, Object.assign(turn, { project: getProjectByName(history, turn.projectName) }));
      return new MatchedChat(chat, byOrdinal, selection);
    });
  }
}

/**
 * A chat with those of its turns that the store's filter has matched. Its methods tell which of the chat's time lies in
 * the scope.
 */
export class MatchedChat<Column extends TurnColumn> {
  private readonly range: TimeRange;
  private readonly stretches: Selection["stretches"];

  constructor(
    readonly listed: ListedChat,
    /** The matched turns, by their place in the chat. */
    readonly turns: ReadonlyMap<number, WorkTurn<Column>>,
    { range, stretches }: Selection,
  ) {
    this.range = range;
    this.stretches = stretches?.filter(({ chat }) => chat === listed.id);
  }

  listCountedTurns(): WorkTurn<Column>[] {
    return [...this.turns.values()].filter(({ isCounted }) => isCounted);
  }

  /** The project of a moment in a turn, if the scope counts that moment. */
  projectAt(ordinal: number, atMs: number): Project | undefined {
    const project = this.findTurnProject(ordinal);
    return project && this.listRanges(project).some((range) => contains(range, atMs)) ? project : undefined;
  }

  cutToScope(intervals: readonly Interval[]): CountedTime<Column>[] {
    const pieces: CountedTime<Column>[] = [];
    for (const whole of intervals) {
      const project = this.findTurnProject(whole.turn);
      if (!project) continue;
      const turn = this.turns.get(whole.turn);
      for (const range of this.listRanges(project)) {
        const interval = clip(whole, range);
        if (interval) pieces.push({ interval, project, turn });
      }
    }
    return pieces;
  }

  /** The moments at which the scope's time starts or ends. */
  listEdges(): number[] {
    const ranges = [this.range, ...(this.stretches ?? [])];
    return ranges.flatMap(({ startMs, endMs }) => [startMs, endMs]).filter(Number.isFinite);
  }

  private findTurnProject(ordinal: number): Project | undefined {
    return ordinal === NO_TURN ? this.listed.project : this.turns.get(ordinal)?.project;
  }

  /** The ranges in which the scope counts a project's time. A target of commits has one for each commit. */
  private listRanges({ name }: Project): TimeRange[] {
    if (!this.stretches) return [this.range];
    return this.stretches.filter(({ project }) => project === name).map((stretch) => overlap(stretch, this.range));
  }
}
