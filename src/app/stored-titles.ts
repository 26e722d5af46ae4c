/** A title that is in a store already can prove to be a prompt: an earlier release kept it, or its prompt came later. */

import { basename, dirname } from "node:path";
import { groupBy, inBatches } from "../core/collections.js";
import type { ChatEvent } from "../core/events.js";
import { isSubagent } from "../core/events.js";
import { repeatsPrompt, resemblesPrompt } from "../core/privacy/titles.js";
import { listPathsOrEmpty } from "../platform/files/optional-files.js";
import { openSqlite } from "../platform/sqlite.js";
import { CHATS_PER_BATCH } from "../store/archive/load-chats.js";
import { joinReaders, loadThreadRows, loadThreads, threadId, unpackByReader } from "../store/archive/read-threads.js";
import { dropTitles, dropTitlesFromBackup, listTitledChats } from "../store/archive/titles.js";
import type { ThreadUpdate } from "../store/archive/write-threads.js";
import { deriveChats } from "../store/derivation/derive.js";
import { connect, inWriteTransaction } from "../store/driver.js";
import { scrub } from "../store/forgetting/erase.js";
import { IN_MEMORY } from "../store/open.js";
import { unpackEvents } from "../store/packing.js";
import type { Db, ThreadRow } from "../store/schema.js";
import { deleteMeta, getMeta, setMeta } from "../store/statements.js";

/** From this version of every reader on, a title was compared with the prompts' own text before it was stored. */
const FIRST_SCREENING_READER = 3;

/** Drops the held titles that repeat a prompt which these updates have read. Returns their chats. */
export async function dropRepeatedTitles(db: Db, updates: readonly ThreadUpdate[]): Promise<string[]> {
  const prompted = updates.filter(({ prompts }) => prompts?.length);
  if (prompted.length === 0) return [];
  const updatesById = groupBy(prompted, threadId);
  const held = await loadThreadRows(db, new Set(prompted.map(({ chat }) => chat)));
  const repeated = held.filter(({ title, ...thread }) =>
    updatesById.get(threadId(thread))?.some(({ prompts = [] }) => title !== null && repeatsPrompt(title, prompts)),
  );
  await dropTitles(db, repeated);
  return repeated.map(({ chat }) => chat);
}

/** A thread from an earlier release's store brings no title that looks like one of its prompts. */
export function withoutSuspectTitle(update: ThreadUpdate): ThreadUpdate {
  if (update.mode !== "merge" || update.reader >= FIRST_SCREENING_READER || update.title === null) return update;
  return isSuspect(update, unpackEvents(update.events)) ? { ...update, title: null } : update;
}

/** The same for this store's own, once. A good title comes back when its transcript is read again. */
export async function dropSuspectTitles(db: Db): Promise<void> {
  if ((await getMeta(db, "titles screened")) !== undefined) return;
  await inWriteTransaction(db, async () => {
    for (const chats of inBatches(await listTitledChats(db), CHATS_PER_BATCH)) {
      const suspects = (await loadThreads(db, chats)).filter(
        (thread) =>
          thread.segments.every(({ reader }) => reader < FIRST_SCREENING_READER) &&
          isSuspect(thread, joinReaders(unpackByReader(thread.segments))),
      );
      await dropTitles(db, suspects);
      await deriveChats(db, new Set(suspects.map(({ chat }) => chat)));
    }
    await setMeta(db, "titles screened");
  });
}

function isSuspect({ name, title }: ThreadRow, events: readonly ChatEvent[]): boolean {
  if (title === null) return false;
  if (isSubagent(name)) return true;
  return events.some((event) => event.kind === "prompt" && event.features && resemblesPrompt(title, event.features));
}

/** Erases dropped titles from the bytes of the store at `path` and of its backups. If that fails, it is tried again. */
export async function eraseDroppedTitles(db: Db, path: string): Promise<void> {
  if (path === IN_MEMORY || (await getMeta(db, "dropped titles")) === undefined) return;
  const isBackup = (name: string): boolean => name.startsWith(`${basename(path)}.`) && name.endsWith(".bak");
  for (const backup of listPathsOrEmpty(dirname(path)))
    if (isBackup(basename(backup))) await eraseFromBackup(db, backup);
  if (await scrub(db)) await deleteMeta(db, "dropped titles");
}

async function eraseFromBackup(db: Db, path: string): Promise<void> {
  let backup: Db | undefined;
  try {
    backup = connect(openSqlite(path));
    await dropTitlesFromBackup(db, backup);
    await scrub(backup);
  } catch {
    // A backup that is damaged or read-only is beyond nem's help, and must not stop every command.
  } finally {
    await backup?.destroy();
  }
}
