import { hashKey } from "../../core/hash.js";
import type { TimeRange } from "../../core/time/range.js";
import type { Db, EtaRow } from "../schema.js";
import { upsertRows } from "../statements.js";

/** One that comes from another store brings its key. */
export type Eta = Omit<EtaRow, "key"> & { readonly key?: number };

export function logEtas(db: Db, etas: readonly Eta[]): Promise<void> {
  return upsertRows(
    db,
    "etas",
    etas.map((eta) => ({ key: hashKey(JSON.stringify(eta)), ...eta })),
  );
}

export function listWrittenEtas(db: Db, range: TimeRange): Promise<EtaRow[]> {
  return db
    .selectFrom("etas")
    .selectAll()
    .where("written_at_ms", ">=", range.startMs)
    .where("written_at_ms", "<", range.endMs)
    .orderBy("written_at_ms")
    .execute();
}
