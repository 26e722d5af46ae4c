/** The interface that the reader of each kind of file implements, and two helpers that several formats share. */

import { LOG_THREAD, UNKNOWN_TIME } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import type { Projection } from "../../platform/reading/projection.js";
import type { ForeignDatabase } from "../../platform/sqlite.js";
import type { Reading } from "./reading.js";

/** One kind of file that an agent writes. */
export type Format = {
  /** The name that is stored with each file that the format has read. */
  readonly name: string;
  /**
   * When a change to the reader makes the same file give different events, set this higher than the version of every
   * format. This format's files are then read again, and the new events replace the old.
   */
  readonly version: number;
  /** Whether a record proves that its file is of this format. */
  claims(record: Fields, path: string): boolean;
  /** Turns one record into events. */
  read(record: Fields, file: Reading): void;
  /** For speed: the fields that `read` needs of the next record. Without a projection, the record is parsed whole. */
  projection?(file: Reading): Projection | undefined;
  /**
   * For a format with plain text between its records. Returns true if the line was understood, which also proves that
   * the file is of this format.
   */
  readLine?(line: string, file: Reading): boolean;
  /**
   * Called for a line that is not a record. A format that has this method counts its own skipped lines, in
   * `Reading.badRows`.
   */
  skipLine?(file: Reading): void;
  /**
   * For a format that can also be text other than JSON, such as CSV. Undefined if the file's `head` is not of this
   * format.
   */
  openText?(head: string, file: Reading): TextReader | undefined;
  /**
   * One text file holds many chats, so facts about the whole file, such as its records' times, must not be applied to
   * any one chat.
   */
  readonly holdsManyChats?: true;
  /**
   * The events' times depend on `Reading.hints`. The hints are stored with the file, and the file is read again when
   * they change.
   */
  readonly usesHints?: true;
  /** For an agent that keeps a SQLite database. False if the database is not this agent's. */
  readDatabase?(database: ForeignDatabase, file: Reading): boolean;
  /** A later record can change what an earlier one meant, so each pass begins at the start of the file. */
  readonly isReadWhole?: true;
  /** Called at the end of each pass. */
  finish?(file: Reading): void;
};

/** Takes a file's text in pieces, and adds its events to the reading. */
export type TextReader = {
  push(text: string): void;
  finish(lastText: string): void;
};

/** The members of a format that collects all of a file's records first, and then reads them together. */
export function wholeFile(
  readAll: (records: readonly Fields[], file: Reading) => void,
): Pick<Format, "isReadWhole" | "read" | "finish"> {
  const recordsByFile = new WeakMap<Reading, Fields[]>();
  return {
    isReadWhole: true,
    read(record, file) {
      const collected = recordsByFile.get(file);
      if (collected) collected.push(record);
      else recordsByFile.set(file, [record]);
    },
    finish: (file) => readAll(recordsByFile.get(file) ?? [], file),
  };
}

/**
 * Adds a `logged` event with the file's modification time to each log that has no timestamps, so that its run can be
 * sorted.
 */
export function markUntimedLogs(file: Reading): void {
  for (const thread of file.threads()) {
    if (thread.name !== LOG_THREAD || thread.events.some(({ atMs }) => atMs !== UNKNOWN_TIME)) continue;
    thread.add(hashKey(`${thread.chat} logged`), UNKNOWN_TIME, { kind: "logged", byMs: file.modifiedAtMs });
  }
}
