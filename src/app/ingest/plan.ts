import type { TimeHints } from "../../core/time/parse-time.js";
import type { FoundFile } from "../../platform/files/find-files.js";
import { FORMATS } from "../../sources/index.js";
import { anonymisePath, listAnonymousFiles, listFileSummaries, loadFileRows } from "../../store/archive/files.js";
import { listArchivedChats } from "../../store/archive/read-threads.js";
import type { Db, FileRow } from "../../store/schema.js";
import { hashStoreSettings } from "../config/apply-to-store.js";
import type { Config } from "../config/settings.js";
import { readSideFacts, sizeWhenLastRead, withSideFacts } from "./cursor.js";
import type { ImportPlace } from "./places.js";
import { type ReadJob, readerVersion } from "./read-file.js";
import { awaitsReplace } from "./tables/corrections.js";

/** What the user typed at `nem import`. */
export type ImportRequest = {
  /** Files named one by one. What was wrong with them is told again. */
  readonly files: ReadonlySet<string>;
  readonly hints: TimeHints;
  /** A table's rows take the place of those held for its chats. */
  readonly replace: boolean;
};

/**
 * The files that have changed since they were read, or whose reader has. It takes the others out of `found`, and gives
 * `onRefused` those of them that still await `--replace`.
 */
export async function planReads(
  db: Db,
  found: Map<string, FoundFile<ImportPlace>>,
  config: Config,
  request?: ImportRequest,
  onRefused?: (path: string, problem: string | null) => void,
): Promise<ReadJob[]> {
  if (found.size === 0) return [];
  const rereadsTables = request?.replace || Object.keys(request?.hints ?? {}).length > 0;
  const changed: string[] = [];
  for (const { path, stamp, source, reader, problem } of await listFileSummaries(db, [...found.keys()])) {
    const file = found.get(path);
    if (!file) continue;
    const isRefused = awaitsReplace(problem);
    const isAsked =
      (rereadsTables && FORMATS.some(({ name, usesHints }) => usesHints && name === source)) ||
      (problem !== null && request?.files.has(path)) ||
      (isRefused && request !== undefined);
    if (
      stamp === withSideFacts(file.fingerprint, readSideFacts(path)) &&
      reader === readerVersion(source) &&
      !isAsked
    ) {
      found.delete(path);
      if (isRefused) onRefused?.(path, problem);
    } else changed.push(path);
  }
  if (found.size === 0) return [];

  const rows = new Map(
    [...(await loadFileRows(db, changed)), ...(await listAnonymousFiles(db))].map((row) => [row.path, row]),
  );
  // In an empty store there is no older reader's work to take back.
  const notesTimes = (await listArchivedChats(db, 1)).length > 0;
  return [...found].flatMap(
    ([
      path,
      {
        size,
        fingerprint: stamp,
        place: { hints },
      },
    ]): ReadJob[] => {
      const row = rows.get(path) ?? rows.get(anonymisePath(path));
      const isAnonymous = row !== undefined && row.path !== path;
      const isSameReader = row?.reader === (isAnonymous ? anonymousReader(config) : readerVersion(row?.source ?? null));
      if (isAnonymous && isSameReader && !rereadsTables && row.stamp === withSideFacts(stamp, readSideFacts(path)))
        return [];
      const known = row && (isSameReader ? row : { ...row, cursor: null });
      const readBytes = known?.cursor ? sizeWhenLastRead(known) : 0;
      return [
        {
          path,
          bytes: size > readBytes ? size - readBytes : size,
          known,
          notesTimes,
          hints: { zone: config.timeZone, ...hints, ...JSON.parse(known?.hints ?? "{}"), ...request?.hints },
        },
      ];
    },
  );
}

/** The note of a file with a forgotten or excluded chat in it. Only a database's cursor names no chat. */
export function anonymiseFileRow(file: FileRow, config: Config): FileRow {
  const cursor = file.cursor?.startsWith('{"offset":0,') ? file.cursor : null;
  return {
    ...file,
    path: anonymisePath(file.path),
    chat: null,
    cursor,
    problem: null,
    reader: anonymousReader(config),
  };
}

/** Such a file is read again when the exclusions change. */
function anonymousReader(config: Config): string {
  return `${readerVersion(null)} ${hashStoreSettings(config)}`;
}
