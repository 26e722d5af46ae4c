import { CompiledQuery, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/sqlite";
import { inBatches } from "../core/collections.js";
import type { Fields } from "../core/fields.js";
import { type Caps, withDefaultCaps } from "../core/time/span.js";
import { getErrorCode } from "../platform/errors.js";
import type { Db, MetaName, Schema } from "./schema.js";

/** The right side of `in`, for any number of values. */
export function anyOf<T extends string | number>(values: Iterable<T>): RawBuilder<T> {
  return sql<T>`(select value from json_each(${JSON.stringify([...values])}))`;
}

/** A query's rows by way of JSON, which for thousands takes half the time of the driver's own objects. No blobs. */
export async function selectInBulk<Table extends keyof Schema, Row>(
  db: Db,
  query: SelectQueryBuilder<Schema, Table, Row>,
): Promise<Row[]> {
  const { rows } = await db.selectNoFrom(jsonArrayFrom(query).$castTo<string>().as("rows")).executeTakeFirstOrThrow();
  return JSON.parse(rows);
}

/** Few enough that there are few sizes of statement to prepare. */
const ROWS_PER_STATEMENT = 32;

/** Inserts rows, each in place of any with its key. The query is built once, which for many rows halves the time. */
export async function upsertRows<Table extends keyof Schema>(
  db: Db,
  table: Table,
  rows: readonly Schema[Table][],
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {});
  const [into, blanks] = [`replace into ${table} (${columns}) values `, `(${columns.map(() => "?")})`];
  for (const some of inBatches<Fields>(rows, ROWS_PER_STATEMENT)) {
    const values = [];
    for (const row of some) for (const column of columns) values.push(row[column]);
    await db.executeQuery(CompiledQuery.raw(into + some.map(() => blanks).join(), values));
  }
}

/** Rows for each of some tables. */
export type Rows<Table extends keyof Schema> = { readonly [Name in Table]: readonly Schema[Name][] };

/** Inserts the rows of several chats, one table at a time. */
export async function upsertRowSets<Table extends keyof Schema>(db: Db, all: readonly Rows<Table>[]): Promise<void> {
  for (const table in all[0]) {
    await upsertRows(
      db,
      table,
      all.flatMap((rows) => rows[table]),
    );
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

/** Changes whenever any connection, this one included, has written. */
export async function readChangeCounter(db: Db): Promise<string> {
  const { rows } = await sql`select data_version, total_changes() from pragma_data_version`.execute(db);
  return JSON.stringify(rows);
}

/** How long a statement waits for another program's lock. */
export async function setBusyTimeout(db: Db, patienceMs: number): Promise<void> {
  await sql`pragma busy_timeout = ${sql.lit(patienceMs)}`.execute(db);
}

/** For a write that only saves time later. A store that is busy or cannot be written must not cost the answer. */
export async function ifWritable(write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (!/^SQLITE_(?:BUSY|READONLY|FULL)/.test(getErrorCode(error))) throw error;
  }
}

/**
 * Moves what the write-ahead log holds into the store's file, so that a copy of that file alone is whole. SQLite does
 * this by itself only when the last connection closes. It waits for nobody, and costs nothing if nothing is new.
 */
export function checkpoint(db: Db): Promise<void> {
  return ifWritable(async () => {
    await sql`pragma wal_checkpoint(passive)`.execute(db);
  });
}
