import type { Stats } from "node:fs";
import { hashKey } from "../../core/hash.js";
import { readAt } from "../../platform/reading/chunks.js";
import { SOURCES } from "../../sources/index.js";
import type { Memory, SavedStates } from "../../sources/reading/reading.js";
import type { SideFacts } from "../../sources/source.js";
import type { FileRow } from "../../store/schema.js";

/** Where a pass stopped, and how the next can tell that the bytes before are still the same. */
export type Cursor = {
  readonly offset: number;
  readonly fingerprint: number;
  readonly line: number;
  readonly digest: number;
  readonly memory: Memory;
  readonly states: SavedStates;
};

export function sizeWhenLastRead({ stamp }: FileRow): number {
  return Number(stamp.split(" ")[1]);
}

/** The last pass's cursor, if this is still the same file. */
export function findCursor(known: FileRow | undefined, stats: Stats): Cursor | undefined {
  if (!known?.cursor || !known.stamp.startsWith(`${stats.ino} `)) return undefined;
  const cursor: Cursor = JSON.parse(known.cursor);
  // An earlier build saved its readers' state in another form. The file is then read again from its start.
  return "states" in cursor ? cursor : undefined;
}

/** Only a file that grew, and still has the same bytes at its start and before the offset, was appended to. */
export function findAppendCursor(known: FileRow | undefined, file: number, stats: Stats): Cursor | undefined {
  const cursor = known && stats.size > sizeWhenLastRead(known) ? findCursor(known, stats) : undefined;
  return cursor?.offset && takeFingerprint(file, cursor.offset) === cursor.fingerprint ? cursor : undefined;
}

const FINGERPRINT_BYTES = 1024;

export function takeFingerprint(file: number, offset: number): number {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  return hashKey(Buffer.concat([readAt(file, 0, length), readAt(file, offset - length, length)]).toString("latin1"));
}

export function readSideFacts(path: string): SideFacts | undefined {
  for (const source of SOURCES) {
    const facts = source.readSideFacts?.(path);
    if (facts) return facts;
  }
  return undefined;
}

/** A chat that is renamed in another file is read again, though its transcript is the same. */
export function withSideFacts(stamp: string, facts: SideFacts = {}): string {
  const told = Object.values(facts).filter(Boolean);
  return told.length > 0 ? `${stamp} ${hashKey(told.join())}` : stamp;
}
