import type { Fields } from "../core/fields.js";
import type { Environment } from "../platform/environment.js";
import type { Tables } from "../platform/foreign-database.js";
import type { Projection } from "../platform/projection.js";
import type { Memory, Reading } from "./reading/reading.js";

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
  projection?(memory: Memory): Projection | undefined;
  /** For a format with plain text between its records. True if the line meant something, which proves the format. */
  readLine?(line: string, file: Reading): boolean;
  /** Told of a line that is no record. */
  skipLine?(file: Reading): void;
  /** For an agent that keeps a SQLite database. False if this is not it. */
  readDatabase?(tables: Tables, file: Reading): boolean;
  /** At the end of each pass. */
  finish?(file: Reading): void;
};
