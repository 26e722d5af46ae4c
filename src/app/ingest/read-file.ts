import { closeSync, fstatSync, openSync, type Stats } from "node:fs";
import { FALLBACK_THREAD, MAIN_THREAD } from "../../core/events.js";
import { sum } from "../../core/statistics.js";
import type { TimeHints } from "../../core/time/parse-time.js";
import { explainError, Failure, getErrorCode } from "../../platform/errors.js";
import { fingerprintFile } from "../../platform/files/find-files.js";
import { hasSqliteHeader } from "../../platform/sqlite.js";
import { type Pass, readDatabase, readText } from "../../sources/files/file-types.js";
import { FORMATS, SOURCES } from "../../sources/index.js";
import { DRIFT_WARNING } from "../../sources/reading/drift.js";
import type { Memory } from "../../sources/reading/reading.js";
import { Reading } from "../../sources/reading/reading.js";
import { saveStates } from "../../sources/reading/state.js";
import type { SideFacts } from "../../sources/source.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { countPackedEvents, packEvents } from "../../store/packing.js";
import type { FileRow } from "../../store/schema.js";
import { type Cursor, findAppendCursor, findCursor, readSideFacts, takeFingerprint, withSideFacts } from "./cursor.js";
import { buildThreadContent } from "./thread-content.js";
import { hasUnscreenedTitle } from "./titles.js";

export type ReadJob = {
  readonly path: string;
  /** How much there should be to read. */
  readonly bytes: number;
  /** What the last pass left, if the same reader made it. */
  readonly known: FileRow | undefined;
  readonly hints: TimeHints;
  /** Whether to note the time of each record. */
  readonly notesTimes: boolean;
  readonly onRead?: Reading["onRead"];
};

export type ReadResult = {
  readonly path: string;
  readonly bytes: number;
  /** Null if the file could not be read, and is to be tried again. */
  readonly file: FileRow | null;
  readonly threads: readonly ThreadUpdate[];
  readonly events: number;
  readonly skippedLines: number;
  readonly problem: string | null;
  /** It is a database, of which only the chats that have changed were read. */
  readonly isSelection?: boolean;
  /** The problem stopped the reading. */
  readonly failed: boolean;
};

/** What `files.source` says of another nem store. */
export const STORE_SOURCE = "nem";

/** A file that no source claimed is offered again whenever any of them changes. */
export function readerVersion(source: string | null): string {
  return READERS.get(source) ?? "";
}

const READERS = new Map<string | null, string>([
  ...FORMATS.map(({ name, version }) => [name, String(version)] as const),
  [null, FORMATS.map(({ version }) => version).join(".")],
]);

/** Reads what is new in one file. It never throws: one file's trouble must not stop the rest. */
export function readFile(job: ReadJob): ReadResult {
  const nothing = { path: job.path, bytes: job.bytes, file: null, threads: [], events: 0, skippedLines: 0 };
  let file: number | undefined;
  try {
    file = openSync(job.path, "r");
    return readOpenFile(job, file);
  } catch (error) {
    // A file that was moved since it was listed turns up in its new place.
    const problem = getErrorCode(error) === "ENOENT" ? null : `cannot be read: ${explainError(error)}`;
    return { ...nothing, problem, failed: true };
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function readOpenFile(job: ReadJob, file: number): ReadResult {
  const { path, bytes, known } = job;
  const stats = fstatSync(file);
  const beside = readSideFacts(path);
  const { reading, pass, appended, failure } = readWithFacts(job, file, stats, beside);
  // With no stamp, the file counts as changed.
  const stamp = withSideFacts(fingerprintFile(path, stats), beside);
  const { format, offset } = pass;
  const { memory, line, digest } = reading;
  const threads = reading.threads();
  // Another zone or order of dates gives a table's rows other times, which must replace the old ones.
  const oldHints = format?.usesHints && !failure && known?.hints !== JSON.stringify(reading.hints) && known?.hints;
  const misread = oldHints ? readOnce({ ...job, hints: JSON.parse(oldHints) }, file, stats).reading : undefined;
  const source = SOURCES.find(({ formats }) => formats.some((one) => one === format))?.name ?? "";
  const { recordTimesMs } = reading;
  const updates = threads.map(
    (thread): ThreadUpdate => ({
      ...buildThreadContent(thread, offset === 0 || format?.holdsManyChats ? Object.create(null) : memory),
      source,
      reader: format?.version ?? 0,
      mode: appended ? "append" : "join",
      // The records of a table or a database belong to many chats, and their times say nothing of any one.
      recordTimesMs: format?.holdsManyChats ? undefined : recordTimesMs,
      retractedKeys: misread
        ?.thread(thread.chat, thread.name)
        .allEvents()
        .map(({ key }) => key),
    }),
  );
  const isByNewReader = known !== undefined && known.reader !== readerVersion(known.source);
  if (
    format &&
    isByNewReader &&
    known.chat !== null &&
    recordTimesMs?.length &&
    !threads.some(({ chat, name }) => chat === known.chat && name !== FALLBACK_THREAD)
  )
    updates.push(retraction(known.chat, recordTimesMs));
  const remarks = reading.hasDrifted ? [...reading.remarks, DRIFT_WARNING] : reading.remarks;
  const problem = failure ?? (remarks.join("; ") || null);
  const skippedLines = format?.skipLine ? reading.badRows : pass.skippedLines;
  const chat = threads[0]?.chat ?? (appended ? (known?.chat ?? null) : null);
  const cursor: Cursor | null =
    offset !== null && (chat !== null || offset === 0)
      ? { offset, fingerprint: takeFingerprint(file, offset), line, digest, memory, states: saveStates(reading) }
      : null;
  const name = pass.isStore ? STORE_SOURCE : (format?.name ?? null);
  const row: FileRow = {
    path,
    stamp,
    source: name,
    chat,
    reader: readerVersion(name),
    cursor: cursor && JSON.stringify(cursor),
    hints: format?.usesHints && !failure ? JSON.stringify(reading.hints) : (known?.hints ?? null),
    problem,
    skipped_lines: skippedLines + (appended ? (known?.skipped_lines ?? 0) : 0),
  };
  const events = sum(updates.map((update) => countPackedEvents(update.events)));
  const isSelection = offset === 0 && findCursor(known, stats) !== undefined;
  const failed = failure !== null;
  return { path, bytes, file: row, threads: updates, events, skippedLines, problem, failed, isSelection };
}

type Attempt = { reading: Reading; pass: Pass; appended: boolean; failure: string | null };

/**
 * A new title may repeat a prompt from before the cursor, and a new record may revise what stands there, so the file is
 * then read from its start.
 */
function readWithFacts(job: ReadJob, file: number, stats: Stats, beside: SideFacts | undefined): Attempt {
  const attempt = readOnce(job, file, stats);
  const threads = attempt.reading.threads();
  for (const { name, metadata, folderChanges: moves } of threads) {
    // The folders that such a transcript names are a sandbox's.
    if (beside?.cwd !== undefined) moves.length = 0;
    metadata.cwd = beside?.cwd ?? metadata.cwd;
    if (name !== MAIN_THREAD || beside?.title === undefined) continue;
    metadata.title = beside.title;
    metadata.isTitleChosen = beside.isTitleChosen;
  }
  const { memory, revisesEarlierPass } = attempt.reading;
  const needsStart = revisesEarlierPass || threads.some((thread) => hasUnscreenedTitle(thread, memory));
  return attempt.appended && needsStart ? readWithFacts({ ...job, known: undefined }, file, stats, beside) : attempt;
}

function readOnce(job: ReadJob, file: number, stats: Stats, memory?: Memory): Attempt {
  const { path, known, hints, notesTimes, onRead } = job;
  const isText = !hasSqliteHeader(file);
  const from = isText ? findAppendCursor(known, file, stats) : findCursor(known, stats);
  const reading = Object.assign(new Reading(path, memory ?? from?.memory), {
    hints,
    onRead,
    modifiedAtMs: Math.round(stats.mtimeMs),
    line: from?.line ?? 0,
    digest: from?.digest ?? 0,
    savedStates: from?.states ?? {},
    recordTimesMs: notesTimes && !from ? [] : undefined,
  });
  const format = from && FORMATS.find(({ name }) => name === known?.source);
  const pass: Pass = { format, isStore: false, offset: null, skippedLines: 0 };
  const attempt = { reading, pass, appended: isText && from !== undefined };
  try {
    if (isText) readText(file, stats.size, reading, pass, from?.offset ?? 0);
    else readDatabase(reading, pass);
    return reading.isToBeRepeated ? readOnce(job, file, stats, reading.memory) : { ...attempt, failure: null };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { ...attempt, failure: error.message };
  }
}

/** An older reader took the file for this chat's, and the present one does not. */
function retraction(chat: string, recordTimesMs: readonly number[]): ThreadUpdate {
  const nothing = {
    source: "",
    project: null,
    cwd: null,
    remote: null,
    title: null,
    fork: 0,
    events: packEvents([]),
  } as const;
  const reader = Math.max(...FORMATS.map(({ version }) => version));
  return { ...nothing, chat, name: MAIN_THREAD, reader, mode: "retract", recordTimesMs };
}
