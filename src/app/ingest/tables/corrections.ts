/** Decides what of a table is stored: all of it, in addition to or in place of the rows held, or nothing. */

import { inBatches } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { type TableChat, UNKNOWN_TABLE } from "../../../core/tables/chat-identity.js";
import {
  correctsProject,
  findLackingRows,
  findMissingChat,
  type MissingChat,
  type TableFacts,
} from "../../../core/tables/corrections.js";
import { iso } from "../../../core/time/figures.js";
import { tableRef } from "../../../sources/table/chats.js";
import { quoteCell } from "../../../sources/table/row.js";
import { CHATS_PER_BATCH } from "../../../store/archive/load-chats.js";
import { loadThreads } from "../../../store/archive/read-threads.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import { packEvents, unpackEvents } from "../../../store/packing.js";
import { listTableChatsDuring } from "../../../store/queries/table-chats.js";
import type { Db, FileRow } from "../../../store/schema.js";
import type { ReadResult } from "../read-file.js";
import { isTableThread, placeTableChats, unpackHeld } from "./placement.js";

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

/** Finds the held chats that a table gave before and has no more. */

export type Missing = MissingChat & { readonly held: TableChat };

/** `placed` are all the table's threads, under the ids that they are to be stored by. */
export async function listMissingChats(db: Db, placed: readonly ThreadUpdate[], table: TableFacts): Promise<Missing[]> {
  const present = new Set(placed.map(({ chat }) => chat));
  const absent = (await listTableChatsDuring(db, table.firstMs, table.lastMs)).filter((chat) => !present.has(chat));
  const missing: Missing[] = [];
  let newTimesMs: ReadonlySet<number> | undefined;
  for (const batch of inBatches(absent, CHATS_PER_BATCH)) {
    for (const held of await loadTableChats(db, batch)) {
      if (!held.rows.some(({ ref }) => table.ownRefs.has(ref))) continue;
      newTimesMs ??= await listNewTimes(db, placed);
      const found = findMissingChat(held, table, newTimesMs);
      if (found) missing.push({ ...found, held });
    }
  }
  return missing;
}

/**
 * The update that takes a missing chat's rows back. `like` is any thread of the same table. The chat's own thread stays,
 * with the keys of those rows, so that no merge brings them back.
 */
export function dropMissingChat({ held, rows }: Missing, like: ThreadUpdate): ThreadUpdate {
  const { id, project, cwd } = held;
  const retractedKeys = rows.map(({ key }) => key);
  return { ...like, chat: id, project, cwd, remote: null, mode: "join", events: packEvents([]), retractedKeys };
}

async function loadTableChats(db: Db, chats: readonly string[]): Promise<TableChat[]> {
  return (await loadThreads(db, chats)).filter(isTableThread).map(unpackHeld);
}

/** The times of the rows that their chats do not hold yet. */
async function listNewTimes(db: Db, placed: readonly ThreadUpdate[]): Promise<Set<number>> {
  const timesMs = new Set<number>();
  for (const batch of inBatches(placed, CHATS_PER_BATCH)) {
    const ids = batch.map(({ chat }) => chat);
    const heldRows = new Map((await loadTableChats(db, ids)).map(({ id, rows }) => [id, rows]));
    for (const { chat, events } of batch) {
      const heldTimesMs = new Set(heldRows.get(chat)?.map(({ atMs }) => atMs));
      for (const { atMs } of unpackEvents(events)) if (!heldTimesMs.has(atMs)) timesMs.add(atMs);
    }
  }
  return timesMs;
}
