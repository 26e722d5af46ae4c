/** Decides which of the files that were found must be read, by comparing each with its row in the store's `files`. */

import type { TimeHints } from "../../core/time/parse-time.js";
import type { FoundFile } from "../../platform/files/find-files.js";
import { FORMATS } from "../../sources/index.js";
import { anonymisePath, listAnonymousFiles, listFileSummaries, loadFileRows } from "../../store/archive/files.js";
import { listArchivedChats } from "../../store/archive/read-threads.js";
import type { FileRow } from "../../store/schema.js";
import { hashStoreSettings } from "../config/apply-to-store.js";
import type { Config } from "../config/settings.js";
import type { Store } from "../store.js";
import { readSideFacts, sizeWhenLastRead, withSideFacts } from "./cursor.js";
import type { ImportPlace } from "./places.js";
import { type ReadJob, readerVersion } from "./read-file.js";
import { awaitsReplace } from "./tables/corrections.js";

/** What the user typed at `nem import`. */
export type ImportRequest = {
  /** The files that were named one by one. Their problems are reported even if an earlier import has done so. */
  readonly files: ReadonlySet<string>;
  readonly hints: TimeHints;
  /** Whether a table's rows replace the stored rows of its chats. */
  readonly replace: boolean;
};

type ReadPlan = {
  readonly jobs: readonly ReadJob[];
  /** The unchanged tables that still await `--replace`. */
  readonly refusedTables: readonly Pick<FileRow, "path" | "problem">[];
};

type FoundFiles = Map<string, FoundFile<ImportPlace>>;

/**
 * Plans to read each file that is new, has changed, or has a newer reader. The other files are deleted from `found`,
 * which saves a copy of a map that is usually large and unchanged.
 */
export async function planReads({ db, config }: Store, found: FoundFiles, request?: ImportRequest): Promise<ReadPlan> {
  if (found.size === 0) return { jobs: [], refusedTables: [] };
  const refusedTables: Pick<FileRow, "path" | "problem">[] = [];
  const changedPaths: string[] = [];
  for (const row of await listFileSummaries(db, [...found.keys()])) {
    const { path, problem } = row;
    const file = found.get(path);
    if (!file) continue;
    const isCurrent = isUnchanged(path, file, row) && row.reader === readerVersion(row.source);
    if (!isCurrent || (request && asksToReread(request, row))) {
      changedPaths.push(path);
      continue;
    }
    found.delete(path);
    if (awaitsReplace(problem)) refusedTables.push({ path, problem });
  }
  if (found.size === 0) return { jobs: [], refusedTables };

  const rows = [...(await loadFileRows(db, changedPaths)), ...(await listAnonymousFiles(db))];
  const rowsByPath = new Map(rows.map((row) => [row.path, row]));
  // Record times serve to retract an older reader's events. An empty store has none, so the times are not collected.
  const collectsRecordTimes = (await listArchivedChats(db, 1)).length > 0;
  // An anonymous row may belong to a table, so its file is read again when the user gives hints or `--replace`.
  const rereadsAnonymous = request !== undefined && changesHowTablesAreRead(request);

  const jobs: ReadJob[] = [];
  for (const [path, file] of found) {
    const row = rowsByPath.get(path) ?? rowsByPath.get(anonymisePath(path));
    const isAnonymous = row !== undefined && row.path !== path;
    const reader = isAnonymous ? anonymousReaderVersion(config) : readerVersion(row?.source ?? null);
    const isSameReader = row?.reader === reader;
    if (isAnonymous && isSameReader && !rereadsAnonymous && isUnchanged(path, file, row)) continue;

    // A newer reader starts from the beginning.
    const known = row && !isSameReader ? { ...row, cursor: null } : row;
    const readBytes = known?.cursor ? sizeWhenLastRead(known) : 0;
    const storedHints: TimeHints = JSON.parse(known?.hints ?? "{}");
    jobs.push({
      path,
      bytes: file.size > readBytes ? file.size - readBytes : file.size,
      known,
      collectsRecordTimes,
      hints: { zone: config.timeZone, ...file.place.hints, ...storedHints, ...request?.hints },
    });
  }
  return { jobs, refusedTables };
}

function isUnchanged(
  path: string,
  { fingerprint }: FoundFile<ImportPlace>,
  { stamp }: Pick<FileRow, "stamp">,
): boolean {
  return stamp === withSideFacts(fingerprint, readSideFacts(path));
}

/** Whether `nem import` is to read a file again although neither the file nor its reader has changed. */
function asksToReread(request: ImportRequest, row: Pick<FileRow, "path" | "source" | "problem">): boolean {
  if (awaitsReplace(row.problem)) return true;
  if (row.problem !== null && request.files.has(row.path)) return true;
  return changesHowTablesAreRead(request) && FORMATS.some(({ name, usesHints }) => usesHints && name === row.source);
}

function changesHowTablesAreRead({ replace, hints }: ImportRequest): boolean {
  return replace || Object.keys(hints).length > 0;
}

/** The row to store for a file that holds a forgotten or excluded chat. The row names neither the file nor the chat. */
export function anonymiseFileRow(file: FileRow, config: Config): FileRow {
  // A database's cursor, whose offset is always 0, is the only kind that names no chat.
  const isDatabaseCursor = file.cursor?.startsWith('{"offset":0,');
  return {
    ...file,
    path: anonymisePath(file.path),
    chat: null,
    cursor: isDatabaseCursor ? file.cursor : null,
    problem: null,
    reader: anonymousReaderVersion(config),
  };
}

/** An anonymous row's reader version holds a hash of the settings, so its file is read again when `exclude` changes. */
function anonymousReaderVersion(config: Config): string {
  return `${readerVersion(null)} ${hashStoreSettings(config)}`;
}
