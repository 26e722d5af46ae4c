/** Decides what of a table is stored: all of it, in addition to or in place of the rows held, or nothing. */

import { count } from "../../core/format.js";
import { correctsProject, findLackingRows, type TableFacts } from "../../core/tables/corrections.js";
import { UNKNOWN_TABLE } from "../../core/tables/same-chat.js";
import { iso } from "../../core/units.js";
import { tableRef } from "../../sources/table/chats.js";
import { shown } from "../../sources/table/row.js";
import { unpackEvents } from "../../store/packing.js";
import type { Db, FileRow } from "../../store/schema.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { ReadResult } from "./read-file.js";
import { placeTableChats } from "./table-placement.js";

const REFUSAL =
  "Nothing was imported from it. If you corrected it, import it with --replace: its chats then have its rows alone.";

/** Whether a file's problem is that it awaits `--replace`. */
export function awaitsReplace(problem: string | null | undefined): boolean {
  return problem?.endsWith(REFUSAL) ?? false;
}

/** `remark` is told once, and is no problem of the file's. */
export type Admitted = { readonly result: ReadResult; readonly remark: string | null };

/** Adds a table to what is held, unless it corrects that. `known` is the note of the last time that the file was read. */
export async function addTable(db: Db, result: ReadResult, known: FileRow | undefined): Promise<Admitted> {
  const ownRefs = listOwnRefs(result, known);
  let facts: TableFacts | undefined;
  let correction: string | undefined;
  let rowsOutside = 0;
  const threads = await placeTableChats(db, result.threads, {
    ownRefs,
    onMatch(read, held) {
      facts ??= { ownRefs, ...measureTable(result.threads) };
      const { corrected, outside } = findLackingRows(read, held, facts);
      rowsOutside += outside.length;
      if (corrected[0])
        correction ??= `it lacks ${count(corrected.length, "row")} that nem holds of the chat ${shown(read.id)}, from ${iso(corrected[0].atMs)}`;
      if (correctsProject(read, held))
        correction ??= `it has the chat ${shown(read.id)} in another project than nem holds`;
    },
  });
  if (correction) return { result: refuse(result, known, correction), remark: null };
  const remark = `nem keeps ${count(rowsOutside, "row")} of its chats from other times. If those were mistakes, --replace drops them.`;
  return { result: { ...result, threads }, remark: rowsOutside > 0 ? remark : null };
}

/** Lets a table's rows take the place of those held. A chat in `replaced` is only added to, since it may span files. */
export async function replaceWithTable(
  db: Db,
  result: ReadResult,
  known: FileRow | undefined,
  { replaced, isOnlyFile }: { readonly replaced: Set<string>; readonly isOnlyFile: boolean },
): Promise<Admitted> {
  const placed = await placeTableChats(db, result.threads, {
    ownRefs: listOwnRefs(result, known),
    replaces: true,
    isNamedCorrection: isOnlyFile && !known,
  });
  const threads = placed.map((thread): ThreadUpdate => {
    if (thread.mode === "retract" || replaced.has(thread.chat)) return thread;
    replaced.add(thread.chat);
    return { ...thread, mode: "replace" };
  });
  return { result: { ...result, threads }, remark: null };
}

/** Rows whose table was not noted may be this file's, if it has been read before and has changed since. */
function listOwnRefs({ path, file }: ReadResult, known: FileRow | undefined): Set<number> {
  const hasChanged = known !== undefined && (known.stamp !== file?.stamp || awaitsReplace(known.problem));
  const mayHaveUnnoted = hasChanged && (known.reader !== file?.reader || awaitsReplace(known.problem));
  return new Set(mayHaveUnnoted ? [tableRef(path), UNKNOWN_TABLE] : [tableRef(path)]);
}

function measureTable(threads: readonly ThreadUpdate[]): Pick<TableFacts, "firstMs" | "lastMs"> {
  let firstMs = Infinity;
  let lastMs = -Infinity;
  for (const { events } of threads) {
    for (const { atMs } of unpackEvents(events)) {
      firstMs = Math.min(firstMs, atMs);
      lastMs = Math.max(lastMs, atMs);
    }
  }
  return { firstMs, lastMs };
}

/** The file's note keeps the hints by which the held rows were read. */
function refuse(result: ReadResult, known: FileRow | undefined, cause: string): ReadResult {
  const problem = `${[result.problem, cause].filter(Boolean).join("; ")}. ${REFUSAL}`;
  const note = result.file && { ...result.file, problem, hints: known?.hints ?? result.file.hints };
  // A note that names no path must not gain one, so such a file is read again each time.
  const file = known && known.path !== result.path ? null : note;
  return { ...result, file, threads: [], events: 0, problem, failed: true };
}
