import { closeSync, fstatSync, openSync, type Stats } from "node:fs";
import { causeOf, codeOf, Failure } from "../errors.js";
import { keyOf } from "../sources/hash.js";
import { SOURCES } from "../sources/index.js";
import { type Memory, Reading, type Thread } from "../sources/source.js";
import { packEvents } from "../store/packing.js";
import type { FileRow } from "../store/schema.js";
import type { ThreadUpdate } from "../store/threads.js";
import { expandChunks, isZstd, readAt, readChunks } from "./bytes.js";
import { describeBytes, LONGEST_LINE_BYTES } from "./limits.js";
import { LineSplitter } from "./lines.js";
import { RecordFeed } from "./records.js";
import { repositoryOf } from "./repository.js";

export type ReadJob = {
  readonly path: string;
  /** How much there should be to read. */
  readonly bytes: number;
  /** What the last pass left, if the same reader made it. */
  readonly known: FileRow | undefined;
};

export type ReadResult = {
  readonly path: string;
  readonly bytes: number;
  /** Null if the file could not be read, and is to be tried again. */
  readonly file: FileRow | null;
  readonly threads: readonly ThreadUpdate[];
  readonly events: number;
  readonly skippedLines: number;
  /** What to tell the user, unless an earlier pass already has. */
  readonly problem: string | null;
};

/** Where a pass stopped, and how the next can tell that the bytes before are still the same. */
type Cursor = { readonly offset: number; readonly fingerprint: number; readonly memory: Memory };

export const UNRECOGNISED = "not a transcript that nem recognises";

export function stampOf(stats: Stats): string {
  return `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** A file that no source claimed is offered again whenever any of them changes. */
export function readerOf(source: string | null): string {
  const readers = SOURCES.filter(({ name }) => source === null || name === source);
  return readers.map(({ version }) => version).join(".");
}

/** Reads what is new in one file. It never throws: one file's trouble must not stop the rest. */
export function readFile(job: ReadJob): ReadResult {
  const failed = { path: job.path, bytes: job.bytes, file: null, threads: [], events: 0, skippedLines: 0 };
  let file: number | undefined;
  try {
    file = openSync(job.path, "r");
    return readOpenFile(job, file);
  } catch (error) {
    // A file that was moved since it was listed turns up in its new place.
    return { ...failed, problem: codeOf(error) === "ENOENT" ? null : `cannot be read: ${causeOf(error)}` };
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function readOpenFile({ path, bytes, known }: ReadJob, file: number): ReadResult {
  const stats = fstatSync(file);
  const from = known && resumable(known, file, stats);
  const reading = new Reading(path, from?.memory);
  const feed = new RecordFeed(reading, from && SOURCES.find(({ name }) => name === known?.source));
  let offset: number | null = null;
  let problem: string | null = null;
  try {
    ({ offset, problem } = readLines(file, from?.offset ?? 0, feed));
    if (!feed.source && !feed.isBlank) problem = UNRECOGNISED;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    problem = error.message;
  }

  const source = feed.source?.name ?? null;
  const skippedLines = source ? feed.skippedLines : 0;
  const threads = reading.threads();
  const updates = threads.map((thread) => updateOf(thread, reading.memory, source ?? "", from !== undefined));
  const cursor: Cursor | null =
    source && offset !== null ? { offset, fingerprint: fingerprintOf(file, offset), memory: reading.memory } : null;
  return {
    path,
    bytes,
    file: {
      path,
      stamp: stampOf(stats),
      source,
      chat: threads[0]?.chat ?? known?.chat ?? null,
      reader: readerOf(source),
      cursor: cursor && JSON.stringify(cursor),
      problem,
      skipped_lines: skippedLines + (from ? (known?.skipped_lines ?? 0) : 0),
    },
    threads: updates,
    events: threads.reduce((total, { events }) => total + events.length, 0),
    skippedLines,
    problem: problem === known?.problem ? null : problem,
  };
}

/** The offset is null for a compressed file, which cannot be entered in the middle. */
function readLines(file: number, from: number, feed: RecordFeed): { offset: number | null; problem: string | null } {
  const lines = new LineSplitter((line) => feed.line(line));
  const onChunk = (chunk: Buffer): boolean => {
    lines.push(chunk);
    return !feed.isHopeless;
  };
  const isCompressed = from === 0 && isZstd(readAt(file, 0, 4));
  if (isCompressed) expandChunks(file, onChunk);
  else readChunks(file, from, onChunk);
  lines.finish((line) => feed.take(line));
  feed.skippedLines += lines.overlong;
  return {
    offset: isCompressed ? null : from + lines.consumed,
    problem: lines.overlong > 0 ? `skipped a line longer than the limit of ${describeBytes(LONGEST_LINE_BYTES)}` : null,
  };
}

/** Only a file that grew, and still has the same bytes at its start and before the offset, was appended to. */
function resumable(known: FileRow, file: number, stats: Stats): Cursor | undefined {
  const [inode, size] = known.stamp.split(" ").map(Number);
  if (!known.cursor || inode !== stats.ino || stats.size <= (size ?? 0)) return undefined;
  const cursor: Cursor = JSON.parse(known.cursor);
  return fingerprintOf(file, cursor.offset) === cursor.fingerprint ? cursor : undefined;
}

const FINGERPRINT_BYTES = 2048;

function fingerprintOf(file: number, offset: number): number {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  return keyOf(Buffer.concat([readAt(file, 0, length), readAt(file, offset - length, length)]).toString("latin1"));
}

const LONGEST_TITLE = 200;

function updateOf(
  { chat, name, facts, events }: Thread,
  memory: Memory,
  source: string,
  appended: boolean,
): ThreadUpdate {
  // A chat's project is where it began, and what is appended later must be known to belong there.
  memory[`cwd ${chat}`] ??= facts.cwd;
  const cwd = memory[`cwd ${chat}`];
  const keys = new Set<number>();
  return {
    chat,
    name,
    source,
    project: typeof cwd === "string" ? repositoryOf(cwd) : null,
    title: facts.title?.replace(/\s+/g, " ").trim().slice(0, LONGEST_TITLE) ?? null,
    fork: facts.fork ? 1 : 0,
    // Compaction can append history again.
    events: packEvents(events.filter(({ key }) => !keys.has(key) && keys.add(key))),
    appended,
  };
}
