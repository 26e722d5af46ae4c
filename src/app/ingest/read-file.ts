/**
 * Reads what is new in one file, and gives updates for the store. It runs in a worker too, so it never touches the
 * store.
 */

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
import { Reading, type SavedStates, type Thread } from "../../sources/reading/reading.js";
import { saveStates } from "../../sources/reading/state.js";
import type { SideFacts } from "../../sources/source.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { countPackedEvents, packEvents } from "../../store/packing.js";
import type { FileRow } from "../../store/schema.js";
import { type Cursor, findAppendCursor, findCursor, readSideFacts, takeFingerprint, withSideFacts } from "./cursor.js";
import { hasUnscreenedTitle } from "./screen-titles.js";
import { buildThreadContent, createContentState, getContentState } from "./thread-content.js";

export type ReadJob = {
  readonly path: string;
  /** How much there should be to read. */
  readonly bytes: number;
  /** The file's row from the last pass. Its cursor is null if an older reader made that pass. */
  readonly known: FileRow | undefined;
  readonly hints: TimeHints;
  /**
   * Whether to collect the time of each record. After a parser has changed, the store uses the times to drop the old
   * parser's events for records that are still in the file.
   */
  readonly collectsRecordTimes: boolean;
  readonly onRead?: Reading["onRead"];
};

export type ReadResult = {
  readonly path: string;
  readonly bytes: number;
  /** The file's new row. Null if the file could not be read, and is to be tried again. */
  readonly file: FileRow | null;
  readonly threads: readonly ThreadUpdate[];
  readonly events: number;
  readonly skippedLines: number;
  readonly problem: string | null;
  /** Whether the file is a database from which only the changed chats were read. */
  readonly isSelection?: boolean;
  /** Whether the reading failed or stopped early. If not, a `problem` is only a remark. */
  readonly failed: boolean;
};

type OpenFile = { readonly descriptor: number; readonly stats: Stats };

/** One pass over a file. What was read before a `failure` is kept. */
type Attempt = {
  readonly reading: Reading;
  readonly pass: Pass;
  /** Whether the pass resumed a text file from where the last pass stopped. */
  readonly isAppend: boolean;
  readonly failure: string | null;
};

/** The `source` in the row of a file that is another nem store. */
export const STORE_SOURCE = "nem";

const READER_VERSIONS = new Map<string | null, string>([
  ...FORMATS.map(({ name, version }) => [name, String(version)] as const),
  // A file of no known format gets the versions of all formats, so that it is tried again when any of them changes.
  [null, FORMATS.map(({ version }) => version).join(".")],
]);

/** The value to store as `reader` in a file's row. A file whose row has a different value is read again. */
export function readerVersion(formatName: string | null): string {
  return READER_VERSIONS.get(formatName) ?? "";
}

/** Reads what is new in one file. It never throws, since one bad file must not stop the import of the others. */
export function readFile(job: ReadJob): ReadResult {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(job.path, "r");
    return readOpenFile(job, { descriptor, stats: fstatSync(descriptor) });
  } catch (error) {
    // A file that was moved since it was listed is no problem: it turns up in its new place.
    const problem = getErrorCode(error) === "ENOENT" ? null : `cannot be read: ${explainError(error)}`;
    const { path, bytes } = job;
    return { path, bytes, file: null, threads: [], events: 0, skippedLines: 0, problem, failed: true };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function readOpenFile(job: ReadJob, file: OpenFile): ReadResult {
  const { path, bytes, known } = job;
  const sideFacts = readSideFacts(path);
  const attempt = readWithSideFacts(job, file, sideFacts);
  const { reading, pass, failure } = attempt;
  const { format } = pass;
  const stamp = withSideFacts(fingerprintFile(path, file.stats), sideFacts);

  // The updates come before the cursor, since making them adds to the state that the cursor saves.
  const threads = buildUpdates(job, file, attempt);
  const continued = attempt.isAppend ? known : undefined;
  const chat = reading.threads()[0]?.chat ?? continued?.chat ?? null;
  const cursor = buildCursor(file, attempt, chat);

  const problem = describeProblem(attempt);
  const skippedLines = format?.skipLine ? reading.badRows : pass.skippedLines;
  const formatName = pass.isStore ? STORE_SOURCE : (format?.name ?? null);
  const row: FileRow = {
    path,
    stamp,
    source: formatName,
    chat,
    reader: readerVersion(formatName),
    cursor: cursor && JSON.stringify(cursor),
    hints: format?.usesHints && !failure ? JSON.stringify(reading.hints) : (known?.hints ?? null),
    problem,
    skipped_lines: skippedLines + (continued?.skipped_lines ?? 0),
  };
  return {
    path,
    bytes,
    file: row,
    threads,
    events: sum(threads.map(({ events }) => countPackedEvents(events))),
    skippedLines,
    problem,
    failed: failure !== null,
    isSelection: isDatabase(pass) && findCursor(known, file.stats) !== undefined,
  };
}

/**
 * Reads from the cursor and applies the side facts. If the appended part cannot be interpreted without the earlier
 * part, the whole file is read again.
 */
function readWithSideFacts(job: ReadJob, file: OpenFile, sideFacts: SideFacts | undefined): Attempt {
  const attempt = readOnce(job, file);
  const { reading } = attempt;
  const threads = reading.threads();
  if (sideFacts) {
    for (const thread of threads) applySideFacts(thread, sideFacts);
  }
  if (!attempt.isAppend) return attempt;

  // A new title may repeat a prompt from before the cursor, and a new record may revise the events there.
  const hasNewTitle = threads.some((thread) => hasUnscreenedTitle(thread, getContentState(reading)));
  if (hasNewTitle || reading.revisesEarlierPass)
    return readWithSideFacts({ ...job, known: undefined }, file, sideFacts);
  return attempt;
}

function applySideFacts({ name, metadata, folderChanges }: Thread, { cwd, title, isTitleChosen }: SideFacts): void {
  if (cwd !== undefined) {
    metadata.cwd = cwd;
    // An agent that records its folder in a side file runs in a sandbox, and its transcript names the sandbox's
    // folders.
    folderChanges.length = 0;
  }
  if (name === MAIN_THREAD && title !== undefined) {
    metadata.title = title;
    metadata.isTitleChosen = isTitleChosen;
  }
}

/**
 * Makes one pass over a file. If the format asks for a second pass, this calls itself with the first pass's parser
 * states as `repeatStates`.
 */
function readOnce(job: ReadJob, { descriptor, stats }: OpenFile, repeatStates?: SavedStates): Attempt {
  const { path, known, hints, collectsRecordTimes, onRead } = job;
  const isText = !hasSqliteHeader(descriptor);
  const cursor = isText ? findAppendCursor(known, descriptor, stats) : findCursor(known, stats);

  const reading = new Reading(path);
  reading.hints = hints;
  reading.onRead = onRead;
  reading.modifiedAtMs = Math.round(stats.mtimeMs);
  reading.line = cursor?.line ?? 0;
  reading.digest = cursor?.digest ?? 0;
  reading.savedStates = repeatStates ?? cursor?.states ?? {};
  reading.recordTimesMs = collectsRecordTimes && !cursor ? [] : undefined;

  const knownFormat = cursor ? FORMATS.find(({ name }) => name === known?.source) : undefined;
  const pass: Pass = { format: knownFormat, isStore: false, offset: null, skippedLines: 0 };
  const isAppend = isText && cursor !== undefined;
  try {
    if (isText) readText(descriptor, stats.size, reading, pass, cursor?.offset ?? 0);
    else readDatabase(reading, pass);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { reading, pass, isAppend, failure: error.message };
  }
  if (reading.isToBeRepeated) return readOnce(job, { descriptor, stats }, saveStates(reading));
  return { reading, pass, isAppend, failure: null };
}

function isDatabase({ offset }: Pass): boolean {
  return offset === 0;
}

function buildUpdates(job: ReadJob, file: OpenFile, attempt: Attempt): ThreadUpdate[] {
  const { reading, pass, isAppend } = attempt;
  const { format } = pass;
  const source = SOURCES.find(({ formats }) => formats.some((one) => one === format))?.name ?? "";
  // In a file of many chats, the state that one thread leaves must not reach the next.
  const sharesState = !isDatabase(pass) && !format?.holdsManyChats;
  const misreading = readWithOldHints(job, file, attempt);

  const updates = reading.threads().map((thread): ThreadUpdate => {
    const state = sharesState ? getContentState(reading) : createContentState();
    const misreadEvents = misreading?.thread(thread.chat, thread.name).allEvents();
    return {
      ...buildThreadContent(thread, state),
      source,
      reader: format?.version ?? 0,
      mode: isAppend ? "append" : "join",
      // The times of the records of many chats say nothing of any one chat.
      recordTimesMs: format?.holdsManyChats ? undefined : reading.recordTimesMs,
      retractedKeys: misreadEvents?.map(({ key }) => key),
    };
  });
  const retraction = buildRetraction(job.known, attempt);
  return retraction ? [...updates, retraction] : updates;
}

/**
 * If the time hints have changed, reads the file again with the old hints. A different zone or date order gives the
 * records different times, and so different keys. The events under the old keys must then be retracted.
 */
function readWithOldHints(job: ReadJob, file: OpenFile, { reading, pass, failure }: Attempt): Reading | undefined {
  const oldHints = job.known?.hints;
  if (!pass.format?.usesHints || failure || !oldHints) return undefined;
  if (oldHints === JSON.stringify(reading.hints)) return undefined;
  return readOnce({ ...job, hints: JSON.parse(oldHints) }, file).reading;
}

/**
 * If an older reader found a chat in this file and the current reader does not, makes the update that retracts the
 * older reader's events.
 */
function buildRetraction(known: FileRow | undefined, { reading, pass }: Attempt): ThreadUpdate | undefined {
  const { recordTimesMs } = reading;
  if (!known || known.chat === null || !pass.format || !recordTimesMs?.length) return undefined;
  const isByNewReader = known.reader !== readerVersion(known.source);
  const stillGivesChat = reading.threads().some(({ chat, name }) => chat === known.chat && name !== FALLBACK_THREAD);
  if (!isByNewReader || stillGivesChat) return undefined;
  return {
    chat: known.chat,
    name: MAIN_THREAD,
    source: "",
    project: null,
    cwd: null,
    remote: null,
    title: null,
    fork: 0,
    events: packEvents([]),
    reader: Math.max(...FORMATS.map(({ version }) => version)),
    mode: "retract",
    recordTimesMs,
  };
}

/** Null if the next pass must begin at the file's start, as in a text file that has not shown its chat yet. */
function buildCursor({ descriptor }: OpenFile, { reading, pass }: Attempt, chat: string | null): Cursor | null {
  const { offset } = pass;
  if (offset === null || (chat === null && !isDatabase(pass))) return null;
  const { line, digest } = reading;
  // `offset` must stay the first key: `anonymiseFileRow` knows a database's cursor by the start of its JSON.
  return {
    offset,
    fingerprint: takeFingerprint(descriptor, offset),
    line,
    digest,
    states: saveStates(reading),
  };
}

function describeProblem({ reading, failure }: Attempt): string | null {
  if (failure !== null) return failure;
  const remarks = reading.hasDrifted ? [...reading.remarks, DRIFT_WARNING] : reading.remarks;
  return remarks.length > 0 ? remarks.join("; ") : null;
}
