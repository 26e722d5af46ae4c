import type { Happening, Stamped } from "../timing/events.js";
import type { DateOrder } from "../timing/typed-time.js";
import type { Fields } from "./fields.js";

/** What nem is told of the machine that it runs on. */
export type Environment = {
  readonly home: string;
  readonly variables: Readonly<Record<string, string | undefined>>;
};

/** One agent's format. Adding an agent is one such module, and one line in `index.ts`. */
export type Source = {
  /** As `--source` and the reports spell it. */
  readonly name: string;
  /** The agent that its chats are reported under, if that has another source too. */
  readonly agent?: string;
  /** Raise it when the same file would give other events. Its files are then read again. */
  readonly version: number;
  /** The folders or files where the agent keeps transcripts. */
  places(environment: Environment): readonly string[];
  /** Whether a file in one of those folders should be a transcript. */
  keeps(path: string): boolean;
  /** No folder inside a place is entered. */
  readonly isFlat?: true;
  /** Whether a record proves that its file is of this format. */
  claims(record: Fields): boolean;
  /** Turns one record into events. */
  read(record: Fields, file: Reading): void;
  /** Only for speed: the fields that `read` needs of the next record, if it can do with less than all. */
  wanted?(memory: Memory): Wanted | undefined;
  /** For a format with plain text between its records. True if the line meant something, which proves the format. */
  readLine?(line: string, file: Reading): boolean;
  /** Told of a line that is no record. */
  skipLine?(file: Reading): void;
  /** For an agent that keeps a SQLite database. False if this is not it. */
  readDatabase?(tables: Tables, file: Reading): boolean;
  /** At the end of each pass. */
  finish?(file: Reading): void;
};

/** For each key: all of its value, the first so many characters of a text, or these fields of an object or a list's. */
export type Wanted = { readonly [key: string]: true | number | Wanted | Sieve };

/** All of a key's text, which decides whether its record matters at all: it must be, or must not be, one of these. */
export class Sieve {
  constructor(
    readonly passes: "only" | "unless",
    readonly texts: readonly string[],
  ) {}
}

export function whole(keys: string): Wanted {
  return Object.fromEntries(keys.split(" ").map((key) => [key, true]));
}

/** Another program's database, read-only. */
export type Tables = {
  has(table: string): boolean;
  rows(table: string, where?: Readonly<Record<string, string>>, order?: string): Iterable<Fields>;
  /** The greatest `column` for each value of `by`. */
  greatest(table: string, column: string, by: string): Map<string, number>;
};

/** What a table's own times leave open. */
export type Hints = { readonly zone?: string; readonly dateOrder?: DateOrder };

/** The thread in which a chat's turns happen. Any name that does not start with `#` is a subagent's. */
export const MAIN_THREAD = "";
/** What the chat's hooks reported. */
export const HOOK_THREAD = "#hooks";
/** What a headless run printed. It gives the turns only while there is no transcript. */
export const LOG_THREAD = "#log";
/** A table's rows. They count only while there is neither. */
export const TABLE_THREAD = "#table";

export function isSubagent(thread: string): boolean {
  return thread !== MAIN_THREAD && !thread.startsWith("#");
}

/** The start of the id of a chat that is known only from a log which names none. */
export const NAMELESS_LOG = "log-";

/** What a thread says of its chat. */
export type Facts = {
  cwd?: string;
  title?: string;
  /** The agent marked some of its records as copies of another chat's. */
  fork?: true;
};

/** One line of activity in a chat: the main one, or a subagent's. */
export class Thread {
  readonly facts: Facts = { cwd: undefined, title: undefined, fork: undefined };
  readonly events: Stamped[] = [];

  constructor(
    readonly chat: string,
    readonly name: string,
  ) {}

  add(key: number, atMs: number, happening: Happening, ref = 0): void {
    this.events.push({ key, atMs, ref, happening });
  }
}

/** What a source remembers between records. It is saved with the file's offset, so it must hold no content. */
export type Memory = Record<string, string | number | boolean | undefined>;

/** One pass over a file, from its start or from where the last pass stopped. */
export class Reading {
  hints: Hints = {};
  modifiedAtMs = 0;
  /** The current record's line and, in a JSON array, its place. Both count from 1. */
  line = 0;
  item = 0;
  /** A hash of the lines so far that were no records. */
  digest = 0;
  badRows = 0;
  /** What the user should know of the file, although it was read. */
  readonly remarks: string[] = [];
  private readonly byName = new Map<string, Thread>();
  private latest: Thread | undefined;

  /** A plain dictionary, since its keys come and go. */
  readonly memory: Memory = Object.create(null);

  constructor(
    readonly path: string,
    memory?: Memory,
  ) {
    Object.assign(this.memory, memory);
  }

  thread(chat: string, name = MAIN_THREAD): Thread {
    if (this.latest?.chat === chat && this.latest.name === name) return this.latest;
    const id = `${chat}\n${name}`;
    this.latest = this.byName.get(id) ?? new Thread(chat, name);
    this.byName.set(id, this.latest);
    return this.latest;
  }

  threads(): Thread[] {
    return [...this.byName.values()];
  }
}
