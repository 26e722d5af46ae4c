import Database from "better-sqlite3";
import type { Config } from "../config.js";
import { causeOf, Failure } from "../errors.js";
import { isExcluded } from "../reports/history.js";
import { CHATS_PER_BATCH } from "../store/chat.js";
import { forgottenTest } from "../store/forgetting.js";
import { connect, missingMigrations } from "../store/open.js";
import { unpackEvents } from "../store/packing.js";
import { etasWritten } from "../store/queries.js";
import type { Db, ThreadRow } from "../store/schema.js";
import { put, writing } from "../store/statements.js";
import { allThreadChats, threadsOf } from "../store/threads.js";
import { sum } from "../timing/quantiles.js";
import { ALL_TIME } from "../timing/stretches.js";
import { admit } from "./admit.js";
import type { Imported } from "./import.js";

/** Adds another store's permanent record to this one. The other is only read, and what it has forgotten stays here. */
export async function mergeStore(db: Db, path: string, config: Config, imported: Imported): Promise<void> {
  const other = connect(new Database(path, { readonly: true }));
  // A fault in the other store must not be blamed on this one.
  const fromOther = <T>(read: Promise<T>): Promise<T> =>
    read.catch((error) => {
      throw error instanceof Failure ? error : new Failure(`the store is damaged (${causeOf(error)})`);
    });
  const counted = (threads: ThreadRow[]): ThreadRow[] => {
    imported.events += sum(threads.map(({ events }) => unpackEvents(events).length));
    return threads;
  };
  try {
    if ((await fromOther(missingMigrations(other, path))).length > 0) {
      throw new Failure("an older nem wrote it. Upgrade nem on that machine, run it once, and copy the store again.");
    }
    const chats = await fromOther(allThreadChats(other));
    for (let at = 0; at < chats.length; at += CHATS_PER_BATCH) {
      const threads = await fromOther(threadsOf(other, chats.slice(at, at + CHATS_PER_BATCH)).then(counted));
      const updates = threads.map((thread) => ({ ...thread, appended: false }));
      await writing(db, () => admit(db, updates, config, imported));
    }
    const etas = await fromOther(etasWritten(other, ALL_TIME));
    await writing(db, async () => {
      const isForgotten = await forgottenTest(db);
      await put(
        db,
        "etas",
        etas.filter((eta) => !isForgotten(eta) && !isExcluded(eta.project, config)),
      );
    });
  } finally {
    await other.destroy();
  }
}
