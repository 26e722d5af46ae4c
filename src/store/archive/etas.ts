/** The log of the ETAs that were written, which `nem calibration` scores. */

import { hashKey } from "../../core/hash.js";
import type { TimeRange } from "../../core/time/time-range.js";
import type { Db, EtaRow } from "../schema.js";
import { upsertRows } from "../statements.js";

/** An ETA to log. `key` is given only for an ETA that is merged from another store, and is otherwise computed. */
export type Eta = Omit<EtaRow, "key"> & { readonly key?: number };

export function logEtas(db: Db, etas: readonly Eta[]): Promise<void> {
  const rows = etas.map((eta) => ({ key: hashKey(JSON.stringify(eta)), ...eta }));
  return upsertRows(db, "etas", rows);
}

/** The ETAs that were written in a range of time, oldest first. */
export function listWrittenEtas(db: Db, range: TimeRange): Promise<EtaRow[]> {
  return db
    .selectFrom("etas")
    .selectAll()
    .where("written_at_ms", ">=", range.startMs)
    .where("written_at_ms", "<", range.endMs)
    .orderBy("written_at_ms")
    .execute();
}
