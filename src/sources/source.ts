import type { ChatEvent, Happening } from "../timing/events.js";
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
  /** Raise it when the same file would give other events. Its files are then read again. */
  readonly version: number;
  /** The folders or files where the agent keeps transcripts. */
  places(environment: Environment): readonly string[];
  /** Whether a file in one of those folders should be a transcript. */
  keeps(path: string): boolean;
  /** Whether a record proves that its file is of this format. */
  claims(record: Fields): boolean;
  /** Turns one record into events. */
  read(record: Fields, file: Reading): void;
};

/** The thread in which a chat's turns happen. Any name that is not listed here is a subagent's. */
export const MAIN_THREAD = "";
/** What the chat's hooks reported. */
export const HOOK_THREAD = "#hooks";

/** What a thread says of its chat. */
export type Facts = {
  cwd?: string;
  title?: string;
  /** The agent marked some of its records as copies of another chat's. */
  fork?: true;
};

/** One line of activity in a chat: the main one, or a subagent's. */
export class Thread {
  readonly facts: Facts = {};
  readonly events: ChatEvent[] = [];

  constructor(
    readonly chat: string,
    readonly name: string,
  ) {}

  add(key: number, atMs: number, happening: Happening, ref = 0): void {
    this.events.push({ key, atMs, ref, ...happening });
  }
}

/** What a source remembers between records. It is saved with the file's offset, so it must hold no content. */
export type Memory = Record<string, string | number | boolean | undefined>;

/** One pass over a file, from its start or from where the last pass stopped. */
export class Reading {
  private readonly byName = new Map<string, Thread>();
  private latest: Thread | undefined;

  constructor(
    readonly path: string,
    readonly memory: Memory = {},
  ) {}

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
