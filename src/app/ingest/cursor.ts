/**
 * Tells whether a file has changed since it was last read, and where to resume reading. A file's row in the store has a
 * `stamp`, which begins with the inode and the size, and may have a `cursor`. A "pass" is one reading of a file.
 */

import type { Stats } from "node:fs";
import { hashKey } from "../../core/hash.js";
import { readAt } from "../../platform/reading/chunks.js";
import { SOURCES } from "../../sources/index.js";
import type { SavedStates } from "../../sources/reading/reading.js";
import type { SideFacts } from "../../sources/source.js";
import type { FileRow } from "../../store/schema.js";

/** Where a pass stopped, and all that the next pass needs to go on from there. */
export type Cursor = {
  /** In bytes. It is 0 for a database, whose reader keeps its place in its state. */
  readonly offset: number;
  /** A hash of the file's first bytes and of those just before `offset`, which shows whether the file was rewritten. */
  readonly fingerprint: number;
  readonly line: number;
  /** A running hash of the lines so far that were not records, such as plain text in a log. */
  readonly digest: number;
  readonly states: SavedStates;
};

const FINGERPRINT_BYTES = 1024;

export function sizeWhenLastRead({ stamp }: FileRow): number {
  return Number(stamp.split(" ")[1]);
}

/** The last pass's cursor, if the path still leads to the same inode. */
export function findCursor(known: FileRow | undefined, stats: Stats): Cursor | undefined {
  if (!known?.cursor || !known.stamp.startsWith(`${stats.ino} `)) return undefined;
  const cursor: Cursor = JSON.parse(known.cursor);
  // An earlier build saved its readers' state in another form. The file is then read again from its start.
  return "states" in cursor ? cursor : undefined;
}

/** The last pass's cursor, if a text file has only been appended to: it has grown, and its fingerprint is the same. */
export function findAppendCursor(known: FileRow | undefined, descriptor: number, stats: Stats): Cursor | undefined {
  if (!known) return undefined;
  const hasGrown = stats.size > sizeWhenLastRead(known);
  const cursor = hasGrown ? findCursor(known, stats) : undefined;
  if (!cursor?.offset) return undefined;
  return takeFingerprint(descriptor, cursor.offset) === cursor.fingerprint ? cursor : undefined;
}

/** Hashes a file's first bytes and the last bytes before `offset`. */
export function takeFingerprint(descriptor: number, offset: number): number {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const start = readAt(descriptor, 0, length);
  const end = readAt(descriptor, offset - length, length);
  return hashKey(Buffer.concat([start, end]).toString("latin1"));
}

/** Reads the "side facts": what an agent records about a transcript's chat in a separate file, such as its title. */
export function readSideFacts(path: string): SideFacts | undefined {
  for (const source of SOURCES) {
    const facts = source.readSideFacts?.(path);
    if (facts) return facts;
  }
  return undefined;
}

/**
 * Adds a hash of the side facts to a stamp, so that a transcript is read again when its chat is renamed in another
 * file.
 */
export function withSideFacts(stamp: string, facts: SideFacts = {}): string {
  const values = Object.values(facts).filter(Boolean);
  return values.length > 0 ? `${stamp} ${hashKey(values.join())}` : stamp;
}
