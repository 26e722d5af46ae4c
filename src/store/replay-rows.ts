/** What the replay has worked out so far. Each row adds the forecasts up to its moment. */

import { deflateSync, inflateSync } from "node:zlib";
import type { Db } from "./schema.js";
import { upsertRows, inWriteTransaction } from "./statements.js";

export type SavedReplay<Forecast> = {
  readonly untilMs: number;
  /** A hash of the turns that it rests on. */
  readonly fingerprint: number;
  /** What the forecaster had learned by then. */
  readonly state: string;
  readonly forecasts: readonly Forecast[];
};

export async function loadSavedReplay<Forecast>(db: Db): Promise<SavedReplay<Forecast> | undefined> {
  const rows = await db.selectFrom("replays").selectAll().orderBy("until_ms").execute();
  const last = rows.at(-1);
  if (!last?.state) return undefined;
  const forecasts = rows.flatMap((row): Forecast[] => JSON.parse(String(inflateSync(row.forecasts))));
  return { untilMs: last.until_ms, fingerprint: last.fingerprint, state: last.state, forecasts };
}

/** It adds to `before`, unless another process has done so. With no `before`, it takes the place of all. */
export function saveReplay<Forecast>(db: Db, more: SavedReplay<Forecast>, before?: SavedReplay<Forecast>): Promise<void> {
  const { untilMs, fingerprint, state } = more;
  const forecasts = deflateSync(JSON.stringify(more.forecasts), { level: 1 });
  return inWriteTransaction(db, async () => {
    if (before) {
      const { numUpdatedRows } = await db
        .updateTable("replays")
        .set({ state: null })
        .where("fingerprint", "=", before.fingerprint)
        .where("until_ms", "=", before.untilMs)
        .where("state", "is not", null)
        .executeTakeFirst();
      if (numUpdatedRows === 0n) return;
    } else await db.deleteFrom("replays").execute();
    await upsertRows(db, "replays", [{ until_ms: untilMs, fingerprint, state, forecasts }]);
  });
}
