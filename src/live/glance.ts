import type { Config } from "../config.js";
import { codeOf } from "../errors.js";
import { importPlaces } from "../import/import.js";
import { loadChat } from "../store/chat.js";
import { isDerivationCurrent, refreshDerived } from "../store/derive.js";
import { forecasterAt } from "../store/forecaster.js";
import { openDb, storePath } from "../store/open.js";
import type { Db } from "../store/schema.js";
import { allThreadChats } from "../store/threads.js";
import { livePlaces, placesOf } from "./catch-up.js";
import { type Outlook, outlookOf } from "./outlook.js";
import type { ClientStatus } from "./session-files.js";

export type Glance = {
  readonly dataFolder: string;
  readonly config: Config;
  readonly chat: string;
  readonly transcript: string | undefined;
  readonly nowMs: number;
  readonly client?: ClientStatus;
};

/** The agent is waiting for us, so we wait for nobody for long, and leave a large backlog to `nem import`. */
const PATIENCE_MS = 200;
const MOST_BYTES = 64 * 2 ** 20;

/** Brings one chat up to date and looks at it, in a time that does not depend on the size of the history. */
export async function glance<T>(
  { dataFolder, config, chat, transcript, nowMs, client }: Glance,
  look: (outlook: Outlook | null, db: Db, isBehind: boolean) => Promise<T>,
): Promise<T> {
  const db = await openDb(storePath(dataFolder), PATIENCE_MS);
  try {
    let isBehind = false;
    try {
      // Rebuilding a whole history after an upgrade is left to the next report.
      if (!(await isDerivationCurrent(db)) && (await allThreadChats(db, 1)).length === 0) await refreshDerived(db);
      const places = await livePlaces(db, dataFolder, config, nowMs);
      await importPlaces(db, [...places, ...(transcript ? placesOf(transcript) : [])], {
        config,
        mostBytes: MOST_BYTES,
      });
    } catch (error) {
      if (!codeOf(error).startsWith("SQLITE_BUSY")) throw error;
      isBehind = true;
    }
    const stored = await loadChat(db, chat);
    return await look(stored && (await outlookOf(stored, nowMs, () => forecasterAt(db, nowMs), client)), db, isBehind);
  } finally {
    await db.destroy();
  }
}
