import { keyOf } from "../../core/hash.js";
import type { Found } from "../../platform/find-files.js";
import type { Hints } from "../../sources/reading/reading.js";
import { fileStamps, filesAt, veiledFiles } from "../../store/files.js";
import type { Db, FileRow } from "../../store/schema.js";
import type { Config } from "../config.js";
import { stampedSize } from "./cursor.js";
import { type ReadJob, readerOf } from "./read-file.js";

/** What the user typed at `nem import`. */
export type ImportRequest = {
  /** Files named one by one. What was wrong with them is told again. */
  readonly files: ReadonlySet<string>;
  readonly hints: Hints;
  /** A table's rows take the place of those held for its chats. */
  readonly replace: boolean;
};

/** The files that have changed since they were read, or whose reader has. It takes the others out of `found`. */
export async function plan(
  db: Db,
  found: Map<string, Found>,
  config: Config,
  request?: ImportRequest,
): Promise<ReadJob[]> {
  if (found.size === 0) return [];
  const rereadsTables = request?.replace || Object.keys(request?.hints ?? {}).length > 0;
  const changed: string[] = [];
  for (const { path, stamp, source, reader, problem } of await fileStamps(db, [...found.keys()])) {
    const file = found.get(path);
    if (!file) continue;
    const isAsked = (rereadsTables && source === "table") || (problem !== null && request?.files.has(path));
    if (stamp === file.stamp && reader === readerOf(source) && !isAsked) found.delete(path);
    else changed.push(path);
  }
  if (found.size === 0) return [];

  const rows = new Map([...(await filesAt(db, changed)), ...(await veiledFiles(db))].map((row) => [row.path, row]));
  return [...found].flatMap(([path, { size, stamp, hints }]): ReadJob[] => {
    const row = rows.get(path) ?? rows.get(veiledPath(path));
    const isVeiled = row !== undefined && row.path !== path;
    const isSameReader = row?.reader === (isVeiled ? veiledReader(config) : readerOf(row?.source ?? null));
    if (isVeiled && isSameReader && !rereadsTables && row.stamp === stamp) return [];
    const known = row && (isSameReader ? row : { ...row, cursor: null });
    const readBytes = known?.cursor ? stampedSize(known) : 0;
    return [
      {
        path,
        bytes: size > readBytes ? size - readBytes : size,
        known,
        hints: { zone: config.timeZone, ...hints, ...JSON.parse(known?.hints ?? "{}"), ...request?.hints },
      },
    ];
  });
}

/** A file with a forgotten or excluded chat in it is noted under a hash, since its path and cursor name the chat. */
export function veiled(file: FileRow, config: Config): FileRow {
  const isDatabase = file.cursor?.startsWith('{"offset":0,');
  const cursor = isDatabase ? file.cursor : null;
  return { ...file, path: veiledPath(file.path), chat: null, cursor, problem: null, reader: veiledReader(config) };
}

function veiledPath(path: string): string {
  return `#${keyOf(path)}`;
}

/** Such a file is read again when the exclusions change. */
function veiledReader({ exclude }: Config): string {
  return `${readerOf(null)} ${keyOf(exclude.join("\n"))}`;
}
