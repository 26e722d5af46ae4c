import { sum } from "../../core/quantiles.js";
import { ALL_TIME } from "../../core/time-range.js";
import { causeOf, Failure } from "../../platform/errors.js";
import { openSqlite } from "../../platform/sqlite.js";
import { allThreadChats, threadsOf } from "../../store/archive.js";
import { forgottenTest } from "../../store/forgetting.js";
import { CHATS_PER_BATCH } from "../../store/load-chats.js";
import { connect, missingMigrations } from "../../store/open.js";
import { unpackEvents } from "../../store/packing.js";
import { etasWritten } from "../../store/queries.js";
import type { Db, ThreadRow } from "../../store/schema.js";
import { put, writing } from "../../store/statements.js";
import type { Config } from "../config.js";
import { isExcluded } from "../scope/history.js";
import type { Imported } from "./import-files.js";
import { admit } from "./ingest.js";

/** Adds another store's permanent record to this one. The other is only read, and what it has forgotten stays here. */
export async function mergeStore(db: Db, path: string, config: Config, imported: Imported): Promise<void> {
  const other = connect(openSqlite(path, { readonly: true }));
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
