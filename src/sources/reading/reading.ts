import type { EventData, SourceEvent } from "../../core/events.js";
import { MAIN_THREAD } from "../../core/events.js";
import { amount, type Fields } from "../../core/fields.js";
import { sum } from "../../core/statistics.js";
import type { TimeHints } from "../../core/time/parse-time.js";
import type { LimitSample } from "../../core/usage-limits.js";

/** What a thread says of its chat. */
export type ThreadMetadata = {
  cwd?: string;
  /** Its repository's folder and remote, where the agent records them. */
  root?: string;
  remote?: string;
  title?: string;
  /** The agent records that the person gave the title. */
  isTitleChosen?: true;
  /** The agent marked some of its records as copies of another chat's. */
  fork?: true;
};

/** From this position in a thread's events on, the agent is in this folder. */
export type FolderChange = Pick<ThreadMetadata, "root" | "remote"> & {
  readonly cwd: string;
  readonly position: number;
  /** The branch that its openers name is that of the folder in which the chat began. */
  readonly keepsFirstBranch?: true;
};

/** A title is made of a prompt's start, which in a host app's message can follow a long preamble. */
const PROMPT_END_CHARS = 2000;

/** One line of activity in a chat: the main one, or a subagent's. */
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
  /** The text of what the agent was told in this pass. A title is compared with it, and it is never stored. */
  readonly prompts: string[] = [];
  /** The format knows of replies in it that rightly give no event: copies, or one that is still being written. */
  hasUncountedReplies = false;
  /** In place of `events`, for a file with too many to hold at once. */
  makeEvents: (() => SourceEvent[]) | undefined;

  constructor(
    readonly chat: string,
    readonly name: string,
  ) {}

  add(key: number, atMs: number, data: EventData, ref = 0): void {
    this.events.push({ key, atMs, ref, tokens: undefined, data });
  }

  /**
   * Says which folder the agent is in, for the events that are added next or for those from an earlier `position` on.
   * A reader that goes on from a cursor must say it again.
   */
  enterFolder(cwd: string | undefined, details?: Partial<Omit<FolderChange, "cwd">>): void {
    if (cwd === undefined || cwd === this.folderChanges.at(-1)?.cwd) return;
    this.folderChanges.push({ cwd, position: this.events.length, ...details });
  }

  /** Notes a message that the agent may name the chat after: a prompt, one typed mid-turn, or a schedule's. */
  notePrompt(prompt: string): void {
    if (prompt.length <= 2 * PROMPT_END_CHARS) this.prompts.push(prompt);
    // Joining copies the two ends. Slices would keep the whole of a long prompt in memory.
    else this.prompts.push([prompt.slice(0, PROMPT_END_CHARS), prompt.slice(-PROMPT_END_CHARS)].join("\n"));
  }

  allEvents(): readonly SourceEvent[] {
    return this.makeEvents?.() ?? this.events;
  }

  /** Gives output tokens to the event that was just added. */
  countTokens(...counts: readonly unknown[]): void {
    const [last, tokens] = [this.events.at(-1), sum(counts.map((count) => amount(count) ?? 0))];
    if (last && tokens > 0) last.tokens = Math.round(tokens);
  }
}

/** What a source remembers between records. It is saved with the file's offset, so it must hold no content. */
export type Memory = Record<string, string | number | boolean | undefined>;

/** The readers' states as a cursor holds them: JSON, by name. See `state.ts`. */
export type SavedStates = Readonly<Record<string, Fields>>;

/** One pass over a file, from its start or from where the last pass stopped. */
export class Reading {
  /** The states that the last pass left, and those that this pass has used. Readers get theirs with `defineState`. */
  savedStates: SavedStates = {};
  readonly states = new Map<string, Fields>();
  hints: TimeHints = {};
  modifiedAtMs = 0;
  /** The current record's line and, in a JSON array, its place. Both count from 1. */
  line = 0;
  item = 0;
  /** A hash of the lines so far that were no records. */
  digest = 0;
  badRows = 0;
  /** If it is set, each record's time is added to it. */
  recordTimesMs: number[] | undefined;
  /** Told of each so many bytes that have been read. */
  onRead: ((bytes: number) => void) | undefined;
  /** A late record has shown how early ones are to be read. The pass is made again, with this memory. */
  isToBeRepeated = false;
  /** A record has changed what the events before this pass's first mean, so the file is to be read from its start. */
  revisesEarlierPass = false;
  /** The file, or one chat of a database, holds a conversation that gives no turn. */
  hasDrifted = false;
  /** The agent has moved all of the file into another, which is read in its place. */
  isCopy = false;
  /** Of a database: what each query for the current chat gave. */
  selectedRows: (readonly Fields[])[] = [];
  /** What the user should know of the file, although it was read. */
  readonly remarks: string[] = [];
  private readonly byName = new Map<string, Thread>();
  /** The thread that was last asked for. */
  latestThread: Thread | undefined;

  /** A plain dictionary, since its keys come and go. */
  readonly memory: Memory = Object.create(null);

  constructor(
    readonly path: string,
    memory?: Memory,
  ) {
    Object.assign(this.memory, memory);
  }

  thread(chat: string, name = MAIN_THREAD): Thread {
    if (this.latestThread?.chat === chat && this.latestThread.name === name) return this.latestThread;
    const id = `${chat}\n${name}`;
    this.latestThread = this.byName.get(id) ?? new Thread(chat, name);
    this.byName.set(id, this.latestThread);
    return this.latestThread;
  }

  /** The thread of an agent's session: a chat's main thread or, if the session has a parent, a subagent's in that chat. */
  threadOfSession(id: string, parentId: string | undefined): Thread {
    return parentId === undefined ? this.thread(id) : this.thread(parentId, id);
  }

  threads(): Thread[] {
    return [...this.byName.values()];
  }
}
