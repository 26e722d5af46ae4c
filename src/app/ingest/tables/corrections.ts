/**
 * Decides whether an imported table's rows are added to the stored rows, replace them, or are refused. In this folder,
 * "held" means already in the store.
 */

import { inBatches } from "../../../core/collections.js";
import type { ChatEvent } from "../../../core/events.js";
import { count } from "../../../core/numbers.js";
import { idInTable, type TableChat, UNKNOWN_TABLE } from "../../../core/tables/chat-identity.js";
import {
  correctsProject,
  findMissingChat,
  findRowsMissingFromFile,
  type MissingChat,
  type TableFacts,
} from "../../../core/tables/corrections.js";
import { iso } from "../../../core/time/json-units.js";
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

/** A file as it is to be stored. The `remark` is shown once, and is not recorded as a problem of the file. */
export type Admitted = { readonly result: ReadResult; readonly remark: string | null };

/** What the same import has read, and has not stored yet. */
type Unsaved = { listChats(): readonly string[]; save(): Promise<void> };

/** Whether the user typed `--replace`, and the files that they named one by one. */
type ReplaceRequest = { readonly replace: boolean; readonly files: ReadonlySet<string> };

/** A stored chat that came from an earlier version of the table, and is missing from the current one. */
type Missing = MissingChat & { readonly held: TableChat };

const REFUSAL =
  "Nothing was imported from it. If you corrected it, import it with --replace: its chats then have its rows alone.";

/** Whether a file's problem says that the table was refused, and will be until the user imports it with `--replace`. */
export function awaitsReplace(problem: string | null | undefined): boolean {
  return problem?.endsWith(REFUSAL) ?? false;
}

/** Screens the files of one import. It may change or refuse a table, and lets any other file through unchanged. */
export class TableGate {
  /** The chats whose rows this import has replaced. A later file only adds to them, since a chat may span files. */
  private readonly replacedChats = new Set<string>();

  constructor(
    private readonly db: Db,
    private readonly unsaved: Unsaved,
    private readonly request: ReplaceRequest | undefined,
  ) {}

  /** Decides what to store of one file. `known` is the file's row from the last time that it was read. */
  async admit(result: ReadResult, known: FileRow | undefined): Promise<Admitted> {
    if (!result.threads.some(isTableThread)) return { result, remark: null };
    await this.saveNamesakes(result.threads);
    const { db, request, replacedChats } = this;
    if (!request?.replace || result.failed) return addTable(db, result, known);
    const isOnlyFile = request.files.size === 1 && request.files.has(result.path);
    return { result: await replaceWithTable(db, result, known, { replacedChats, isOnlyFile }), remark: null };
  }

  /** A table's chats are matched against the store, so unsaved chats with the same ids must be stored first. */
  private async saveNamesakes(threads: readonly ThreadUpdate[]): Promise<void> {
    const unsavedIds = new Set(this.unsaved.listChats().map(idInTable));
    if (threads.some(({ chat }) => unsavedIds.has(idInTable(chat)))) await this.unsaved.save();
  }
}

/**
 * Adds a table's rows to the stored ones. A table that contradicts the stored rows is refused, until the user types
 * `--replace`.
 */
async function addTable(db: Db, result: ReadResult, known: FileRow | undefined): Promise<Admitted> {
  let facts: TableFacts | undefined;
  let firstCorrection: string | undefined;
  let rowsOutside = 0;
  const placed = await placeTableChats(db, result.threads, {
    ownRefs: listOwnRefs(result, known),
    onMatch(read, held) {
      // Gathering the facts takes a pass over all rows, so it is put off until a chat matches a stored one.
      facts ??= gatherFacts(result, known);
      const { corrected, outside } = findRowsMissingFromFile(read, held, facts);
      rowsOutside += outside.length;
      firstCorrection ??= describeCorrection(read, held, corrected);
    },
  });
  if (firstCorrection) return refuse(result, known, firstCorrection);

  const missing = await listMissingChats(db, result, known, placed);
  const renamed = missing.find(({ isRenamed }) => isRenamed);
  if (renamed) {
    return refuse(result, known, `it has the rows of the chat ${quoteCell(renamed.held.id)} under another id`);
  }
  return { result: { ...result, threads: placed }, remark: describeKept(missing, rowsOutside) };
}

/** Says how a table's chat contradicts the stored chat. Undefined if it does not. */
function describeCorrection(read: TableChat, held: TableChat, corrected: readonly ChatEvent[]): string | undefined {
  const chat = quoteCell(read.id);
  const [first] = corrected;
  if (first) {
    return `it lacks ${count(corrected.length, "row")} that nem holds of the chat ${chat}, from ${iso(first.atMs)}`;
  }
  if (correctsProject(read, held)) return `it has the chat ${chat} in another project than nem holds`;
  return undefined;
}

/** Says what nem keeps although the table no longer has it. Null if there is nothing. */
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

/** Stores none of a table's rows, and records why. */
function refuse(result: ReadResult, known: FileRow | undefined, cause: string): Admitted {
  const causes = result.problem ? `${result.problem}; ${cause}` : cause;
  const problem = `${causes}. ${REFUSAL}`;
  // An anonymous row must not be replaced by one that names the file. With no new row, the file is read again each
  // time.
  const wasAnonymous = known !== undefined && known.path !== result.path;
  let file: FileRow | null = null;
  if (result.file && !wasAnonymous) {
    // The old hints are kept, since the stored rows were read with them.
    file = { ...result.file, problem, hints: known?.hints ?? result.file.hints };
  }
  return { result: { ...result, file, threads: [], events: 0, problem, failed: true }, remark: null };
}

/**
 * Replaces the stored rows of a table's chats, and drops the chats that are no longer in the table. Adds the replaced
 * chats to `replacedChats`.
 */
async function replaceWithTable(
  db: Db,
  result: ReadResult,
  known: FileRow | undefined,
  { replacedChats, isOnlyFile }: { readonly replacedChats: Set<string>; readonly isOnlyFile: boolean },
): Promise<ReadResult> {
  const placed = await placeTableChats(db, result.threads, {
    ownRefs: listOwnRefs(result, known),
    replaces: true,
    isNamedCorrection: isOnlyFile && !known,
  });
  const threads: ThreadUpdate[] = [];
  for (const thread of placed) {
    if (thread.mode === "retract" || replacedChats.has(thread.chat)) {
      threads.push(thread);
    } else {
      threads.push({ ...thread, mode: "replace" });
      replacedChats.add(thread.chat);
    }
  }

  const [template] = result.threads;
  for (const missing of await listMissingChats(db, result, known, placed)) {
    // A missing chat that an earlier file of this import has replaced has only moved to that file.
    if (template && !replacedChats.has(missing.held.id)) threads.push(retractMissingChat(missing, template));
  }
  return { ...result, threads };
}

/**
 * Makes the update that retracts a missing chat's rows. `template` is any thread of the same table. The chat's thread
 * stays, with the keys of the retracted rows, so that merging another store cannot bring those rows back.
 */
function retractMissingChat({ held, rows }: Missing, template: ThreadUpdate): ThreadUpdate {
  const { id, project, cwd } = held;
  const retractedKeys = rows.map(({ key }) => key);
  return { ...template, chat: id, project, cwd, remote: null, mode: "join", events: packEvents([]), retractedKeys };
}

/** The `ref`s that stored rows from this file may have. In a table's rows, `ref` is a hash of the table's path. */
function listOwnRefs({ path, file }: ReadResult, known: FileRow | undefined): Set<number> {
  const refs = new Set([tableRef(path)]);
  if (!known) return refs;
  // An older reader did not note which table gave a row. Its rows may be this file's, if the file has changed since.
  const hasChangedSinceOlderReader = known.stamp !== file?.stamp && known.reader !== file?.reader;
  if (hasChangedSinceOlderReader || awaitsReplace(known.problem)) refs.add(UNKNOWN_TABLE);
  return refs;
}

function gatherFacts(result: ReadResult, known: FileRow | undefined): TableFacts {
  let firstMs = Infinity;
  let lastMs = -Infinity;
  for (const { events } of result.threads) {
    for (const { atMs } of unpackEvents(events)) {
      firstMs = Math.min(firstMs, atMs);
      lastMs = Math.max(lastMs, atMs);
    }
  }
  return { ownFileRefs: listOwnRefs(result, known), firstMs, lastMs };
}

/**
 * Finds the stored chats that came from this table and are no longer in it. `placed` are the table's threads, under
 * their ids in the store.
 */
async function listMissingChats(
  db: Db,
  result: ReadResult,
  known: FileRow | undefined,
  placed: readonly ThreadUpdate[],
): Promise<Missing[]> {
  // No chat can be missing from a file that is read for the first time. In a file that was not read to its end, an
  // absent chat may be in the unread part.
  if (!known || result.failed) return [];
  const table = gatherFacts(result, known);
  const present = new Set(placed.map(({ chat }) => chat));
  const heldChats = await listTableChatsDuring(db, table.firstMs, table.lastMs);
  const absent = heldChats.filter((chat) => !present.has(chat));

  const missing: Missing[] = [];
  let newTimesMs: ReadonlySet<number> | undefined;
  for (const batch of inBatches(absent, CHATS_PER_BATCH)) {
    for (const held of await loadTableChats(db, batch)) {
      const isFromThisFile = held.rows.some(({ ref }) => table.ownFileRefs.has(ref));
      if (!isFromThisFile) continue;
      newTimesMs ??= await listNewTimes(db, placed);
      const found = findMissingChat(held, table, newTimesMs);
      if (found) missing.push({ ...found, held });
    }
  }
  return missing;
}

/** The times of those rows of a table that are not yet stored under their chats. */
async function listNewTimes(db: Db, placed: readonly ThreadUpdate[]): Promise<Set<number>> {
  const timesMs = new Set<number>();
  for (const batch of inBatches(placed, CHATS_PER_BATCH)) {
    const ids = batch.map(({ chat }) => chat);
    const heldChats = await loadTableChats(db, ids);
    const heldRows = new Map(heldChats.map(({ id, rows }) => [id, rows]));
    for (const { chat, events } of batch) {
      const heldTimesMs = new Set(heldRows.get(chat)?.map(({ atMs }) => atMs));
      for (const { atMs } of unpackEvents(events)) {
        if (!heldTimesMs.has(atMs)) timesMs.add(atMs);
      }
    }
  }
  return timesMs;
}

async function loadTableChats(db: Db, chats: readonly string[]): Promise<TableChat[]> {
  const threads = await loadThreads(db, chats);
  return threads.filter(isTableThread).map(unpackHeld);
}
