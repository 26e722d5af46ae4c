/** Decides what of a table is stored: all of it, in addition to or in place of the rows held, or nothing. */

import { count } from "../../core/format.js";
import { correctsProject, findLackingRows, type TableFacts } from "../../core/tables/corrections.js";
import { UNKNOWN_TABLE } from "../../core/tables/same-chat.js";
import { iso } from "../../core/units.js";
import { tableRef } from "../../sources/table/chats.js";
import { quoteCell } from "../../sources/table/row.js";
import { unpackEvents } from "../../store/packing.js";
import type { Db, FileRow } from "../../store/schema.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { ReadResult } from "./read-file.js";
import { dropMissingChat, listMissingChats, type Missing } from "./table-missing-chats.js";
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
        correction ??= `it lacks ${count(corrected.length, "row")} that nem holds of the chat ${quoteCell(read.id)}, from ${iso(corrected[0].atMs)}`;
      if (correctsProject(read, held))
        correction ??= `it has the chat ${quoteCell(read.id)} in another project than nem holds`;
    },
  });
  if (correction) return { result: refuse(result, known, correction), remark: null };

  const missing = await findMissing(db, result, known, threads);
  const renamed = missing.find(({ isRenamed }) => isRenamed);
  if (renamed) {
    const cause = `it has the rows of the chat ${quoteCell(renamed.held.id)} under another id`;
    return { result: refuse(result, known, cause), remark: null };
  }
  return { result: { ...result, threads }, remark: describeKept(missing, rowsOutside) };
}

/** A file that is read for the first time has lost no chat, and one that was not read to its end may still have them. */
async function findMissing(
  db: Db,
  result: ReadResult,
  known: FileRow | undefined,
  placed: readonly ThreadUpdate[],
): Promise<Missing[]> {
  if (!known || result.failed) return [];
  return listMissingChats(db, placed, { ownRefs: listOwnRefs(result, known), ...measureTable(result.threads) });
}

function describeKept([first, ...others]: readonly Missing[], rowsOutside: number): string | null {
  const kept: string[] = [];
  if (first) {
    const more = others.length > 0 ? ` and ${count(others.length, "other")}` : "";
    kept.push(`the chat ${quoteCell(first.held.id)}${more} that it no longer has`);
  }
  if (rowsOutside > 0) kept.push(`${count(rowsOutside, "row")} of its chats from other times`);
  if (kept.length === 0) return null;
  return `nem keeps ${kept.join(", and ")}. If those were mistakes, --replace drops them.`;
}

/**
 * Lets a table's rows take the place of those held, and drops the chats that it has lost. A chat in `replaced` is only
 * added to, since it may span files, or have moved to another.
 */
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
  const [like] = result.threads;
  const missing = (await findMissing(db, result, known, placed)).filter(({ held }) => !replaced.has(held.id));
  const drops = like ? missing.map((chat) => dropMissingChat(chat, like)) : [];
  return { result: { ...result, threads: [...threads, ...drops] }, remark: null };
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
