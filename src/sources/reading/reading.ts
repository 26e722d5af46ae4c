/** What a reader writes to: the `Reading` of one file, and a `Thread` for each line of events that it finds there. */

import type { EventData, SourceEvent } from "../../core/events.js";
import { MAIN_THREAD } from "../../core/events.js";
import { amount, type Fields } from "../../core/fields.js";
import type { TimeHints } from "../../core/time/parse-time.js";
import type { LimitSample } from "../../core/usage-limits.js";

/** What a thread's records say of their chat. */
type ThreadMetadata = {
  /** The folder in which the thread began. */
  cwd?: string;
  /**
   * `root` and `remote` are the root and the remote's URL of the repository that `cwd` is in, where the agent records
   * them.
   */
  root?: string;
  remote?: string;
  title?: string;
  /** The agent records that the person gave the title. */
  isTitleChosen?: true;
  /** The agent marked some of the thread's records as copies of another chat's. */
  fork?: true;
};

/** The agent works in the folder `cwd`, starting at the event with the index `position` in the thread. */
export type FolderChange = Pick<ThreadMetadata, "root" | "remote"> & {
  readonly cwd: string;
  readonly position: number;
  /** The branch on this folder's turns is really that of the folder in which the chat began. */
  readonly keepsFirstBranch?: true;
};

/**
 * How much of each end of a long prompt is kept, to compare with the chat's title. A title is made from the start of
 * what was typed, and a host app may put a long preamble before that, so the end is kept too.
 */
const PROMPT_END_CHARS = 2000;

/** One line of events in a chat, such as the main one or a subagent's. */
export class Thread {
  readonly metadata: ThreadMetadata = {
    cwd: undefined,
    root: undefined,
    remote: undefined,
    title: undefined,
    isTitleChosen: undefined,
    fork: undefined,
  };
  readonly events: SourceEvent[] = [];
  readonly folderChanges: FolderChange[] = [];
  readonly limits: LimitSample[] = [];
  /** The prompts of this pass. They are never stored: ingest only checks that the title does not repeat one. */
  readonly prompts: string[] = [];
  /**
   * The thread has replies that rightly give no event, such as copies or an unfinished reply. Setting this prevents a
   * false warning of drift.
   */
  hasUncountedReplies = false;
  /** Makes the events on demand, in place of `events`, for a file with too many to hold at once. */
  makeEvents: (() => SourceEvent[]) | undefined;

  constructor(
    readonly chat: string,
    readonly name: string,
  ) {}

  /** `key` must be the same in every copy of the event's record. `ref` pairs a result with its call. */
  add(key: number, atMs: number, data: EventData, ref = 0): void {
    this.events.push({ key, atMs, ref, tokens: undefined, data });
  }

  /**
   * Records the agent's working folder, for the events that are added next, or for those from an earlier `position` on.
   * A reader that resumes from a saved cursor must call this again.
   */
  enterFolder(cwd: string | undefined, details?: Partial<Omit<FolderChange, "cwd">>): void {
    if (cwd === undefined || cwd === this.folderChanges.at(-1)?.cwd) return;
    this.folderChanges.push({ cwd, position: this.events.length, ...details });
  }

  /**
   * Keeps a message that the agent may have named the chat after: a prompt, a message typed mid-turn, or a scheduled
   * one.
   */
  notePrompt(prompt: string): void {
    if (prompt.length <= 2 * PROMPT_END_CHARS) {
      this.prompts.push(prompt);
      return;
    }
    // Joining copies the two ends. Slices would keep the whole of a long prompt in memory.
    this.prompts.push([prompt.slice(0, PROMPT_END_CHARS), prompt.slice(-PROMPT_END_CHARS)].join("\n"));
  }

  allEvents(): readonly SourceEvent[] {
    return this.makeEvents?.() ?? this.events;
  }

  /** Gives the sum of these counts of output tokens to the event that was just added. */
  countTokens(...counts: readonly unknown[]): void {
    let tokens = 0;
    for (const count of counts) tokens += amount(count) ?? 0;
    const last = this.events.at(-1);
    if (last && tokens > 0) last.tokens = Math.round(tokens);
  }
}

/**
 * The readers' states, as JSON by name, as they are saved in a file's cursor (the record of where the last pass
 * stopped). See `state.ts`.
 */
export type SavedStates = Readonly<Record<string, Fields>>;

/** One pass over a file, from its start or from where the last pass stopped. */
export class Reading {
  // What the caller sets before the pass.
  /** The states that the last pass left. A reader gets its own with `defineState`. */
  savedStates: SavedStates = {};
  /** How to read times that name no zone, or whose order of day and month is unclear. */
  hints: TimeHints = {};
  modifiedAtMs = 0;
  /**
   * If this list is set, the pass adds each record's time to it. The store then drops the events that an older version
   * of the reader made from those records, and keeps the events of records that have left the file.
   */
  recordTimesMs: number[] | undefined;
  /** Progress callback, with the size of each chunk that has been read. */
  onRead: ((bytes: number) => void) | undefined;

  // The pass's current position and state.
  /** The states that this pass has used, by name. */
  readonly states = new Map<string, Fields>();
  /** The current record's line, from 1. */
  line = 0;
  /** The current record's position in its JSON array, from 1. It is 0 outside an array. */
  item = 0;
  /**
   * A hash of the lines so far that were not records. It gives different keys to the same message in two plain-text
   * logs.
   */
  digest = 0;
  /** In a database: the rows that each query for the current chat returned. The drift check examines them. */
  selectedRows: (readonly Fields[])[] = [];
  /** The thread that `thread()` last returned. Most records belong to the same thread as the one before. */
  latestThread: Thread | undefined;
  private readonly threadsById = new Map<string, Thread>();

  // What the pass has found out about the file.
  /** The number of skipped rows, for a format that counts them itself. See `Format.skipLine`. */
  badRows = 0;
  /**
   * A late record has shown how the earlier ones should be read, so the pass must be repeated, starting with the states
   * that this pass ended with.
   */
  isToBeRepeated = false;
  /** A record has changed the meaning of an earlier pass's events, so the file must be read from its start. */
  revisesEarlierPass = false;
  /** The file, or one chat of a database, holds a conversation that gives no turn. */
  hasDrifted = false;
  /** The agent has copied this whole file into another, such as its database, which is read instead. */
  isCopy = false;
  /** Warnings for the user about a file that was read all the same. */
  readonly remarks: string[] = [];

  constructor(readonly path: string) {}

  /** The chat's thread of this name, which is created on first use. */
  thread(chat: string, name = MAIN_THREAD): Thread {
    if (this.latestThread?.chat === chat && this.latestThread.name === name) return this.latestThread;
    const id = `${chat}\n${name}`;
    this.latestThread = this.threadsById.get(id) ?? new Thread(chat, name);
    this.threadsById.set(id, this.latestThread);
    return this.latestThread;
  }

  /**
   * The thread of an agent's session: a chat's main thread or, if the session has a parent, a subagent's in that chat.
   */
  threadOfSession(id: string, parentId: string | undefined): Thread {
    return parentId === undefined ? this.thread(id) : this.thread(parentId, id);
  }

  threads(): Thread[] {
    return [...this.threadsById.values()];
  }
}
