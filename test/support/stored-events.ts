import { isOpener } from "../../src/core/events.js";
import { joinReaders, loadThreads, unpackByReader } from "../../src/store/archive/read-threads.js";
import { openOtherDb } from "../../src/store/open.js";

/** The events that a store's file holds of a chat's first thread. */
export async function readStoredEvents(path, chat) {
  const db = await openOtherDb(path);
  const [thread] = await loadThreads(db, [chat]);
  await db.destroy();
  return joinReaders(unpackByReader(thread?.segments ?? []));
}

/** Each opener as `kind project branch`, with `-` for what it does not have, or as `kind withheld`. */
export async function describeOpeners(path, chat) {
  const openers = (await readStoredEvents(path, chat)).filter(isOpener);
  return openers.map(({ kind, location, branch, withheld }) =>
    withheld ? `${kind} withheld` : `${kind} ${location?.project ?? "-"} ${branch ?? "-"}`,
  );
}
