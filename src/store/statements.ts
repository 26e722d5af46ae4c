/** Small pieces of SQL that the whole store uses: bulk reads and writes, the `meta` table, and pragmas. */

import { CompiledQuery, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/sqlite";
import { inBatches } from "../core/collections.js";
import type { Fields } from "../core/fields.js";
import { type Caps, withDefaultCaps } from "../core/time/span.js";
import { getErrorCode } from "../platform/errors.js";
import type { Db, MetaName, Schema } from "./schema.js";

/** A list for the right side of `in`. It is one JSON parameter, so SQLite's limit on parameters does not apply. */
export function anyOf<T extends string | number>(values: Iterable<T>): RawBuilder<T> {
  return sql<T>`(select value from json_each(${JSON.stringify([...values])}))`;
}

/**
 * Runs a query and fetches its rows as one JSON text, which halves the time for thousands of rows. It cannot carry
 * blobs.
 */
export async function selectInBulk<Table extends keyof Schema, Row>(
  db: Db,
  query: SelectQueryBuilder<Schema, Table, Row>,
): Promise<Row[]> {
  const { rows } = await db.selectNoFrom(jsonArrayFrom(query).$castTo<string>().as("rows")).executeTakeFirstOrThrow();
  return JSON.parse(rows);
}

/** Each different number of rows needs its own prepared and cached statement, so the batch size is kept small. */
const ROWS_PER_STATEMENT = 32;

/**
 * Inserts rows, replacing any with the same key. The SQL is written by hand, since Kysely's builder takes twice as
 * long.
 */
export async function upsertRows<Table extends keyof Schema>(
  db: Db,
  table: Table,
  rows: readonly Schema[Table][],
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {});
  const prefix = `replace into ${table} (${columns}) values `;
  const placeholders = `(${columns.map(() => "?")})`;
  for (const batch of inBatches<Fields>(rows, ROWS_PER_STATEMENT)) {
    const values = [];
    for (const row of batch) {
      for (const column of columns) values.push(row[column]);
    }
    await db.executeQuery(CompiledQuery.raw(prefix + batch.map(() => placeholders).join(), values));
  }
}

/** A list of rows for each of the named tables. */
export type Rows<Table extends keyof Schema> = { readonly [Name in Table]: readonly Schema[Name][] };

/** Upserts several sets of rows, such as one for each chat, one table at a time. */
export async function upsertRowSets<Table extends keyof Schema>(db: Db, sets: readonly Rows<Table>[]): Promise<void> {
  for (const table in sets[0]) {
    const rows = sets.flatMap((set) => set[table]);
    await upsertRows(db, table, rows);
  }
}

export async function getMeta(db: Db, name: MetaName): Promise<string | undefined> {
  return (await db.selectFrom("meta").select("value").where("name", "=", name).executeTakeFirst())?.value;
}

export function setMeta(db: Db, name: MetaName, value = ""): Promise<void> {
  return upsertRows(db, "meta", [{ name, value }]);
}

export async function deleteMeta(db: Db, ...names: readonly MetaName[]): Promise<void> {
  await db.deleteFrom("meta").where("name", "in", names).execute();
}

/** The caps under which the stored intervals and causes were worked out. */
export async function getStoredCaps(db: Db): Promise<Caps> {
  return withDefaultCaps(JSON.parse((await getMeta(db, "caps")) ?? "{}"));
}

/** A text that changes whenever any connection, this one included, has written to the store. */
export async function readChangeCounter(db: Db): Promise<string> {
  const { rows } = await sql`select data_version, total_changes() from pragma_data_version`.execute(db);
  return JSON.stringify(rows);
}

/** Sets how long a statement waits for another program's lock. */
export async function setBusyTimeout(db: Db, timeoutMs: number): Promise<void> {
  await sql`pragma busy_timeout = ${sql.lit(timeoutMs)}`.execute(db);
}

/** Tries an optional write, such as to a cache. If the store is busy, full or read-only, the write is skipped. */
export async function ifWritable(write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (!/^SQLITE_(?:BUSY|READONLY|FULL)/.test(getErrorCode(error))) throw error;
  }
}

/**
 * Copies the write-ahead log into the store's file, so that a copy of that file alone is complete. Until the log is
 * large, SQLite does this by itself only when the last connection closes. The checkpoint waits for no other process,
 * and costs nothing if the log has nothing new.
 */
export function checkpoint(db: Db): Promise<void> {
  return ifWritable(async () => {
    await sql`pragma wal_checkpoint(passive)`.execute(db);
  });
}
