import { type InsertObject, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/sqlite";
import type { Db, Schema } from "./schema.js";

/** Takes the write lock at once, so that a busy store means a wait and never a failed upgrade from reading. */
export function writing<T>(db: Db, work: () => Promise<T>): Promise<T> {
  return within(db, sql`begin immediate`, work);
}

/** Every query of `work` sees the store at one moment, whatever other processes import meanwhile. */
export function reading<T>(db: Db, work: () => Promise<T>): Promise<T> {
  return within(db, sql`begin`, work);
}

async function within<T>(db: Db, begin: RawBuilder<unknown>, work: () => Promise<T>): Promise<T> {
  await begin.execute(db);
  try {
    const result = await work();
    await sql`commit`.execute(db);
    return result;
  } catch (error) {
    // After a full disk, SQLite has rolled back by itself.
    await sql`rollback`.execute(db).catch(() => undefined);
    throw error;
  }
}

/** The right side of `in`, for any number of values. */
export function anyOf<T extends string | number>(values: Iterable<T>): RawBuilder<T> {
  return sql<T>`(select value from json_each(${JSON.stringify([...values])}))`;
}

/** A query's rows by way of JSON, which for thousands takes half the time of the driver's own objects. No blobs. */
export async function inBulk<Table extends keyof Schema, Row>(
  db: Db,
  query: SelectQueryBuilder<Schema, Table, Row>,
): Promise<Row[]> {
  const { rows } = await db.selectNoFrom(jsonArrayFrom(query).$castTo<string>().as("rows")).executeTakeFirstOrThrow();
  return JSON.parse(rows);
}

/** Few enough that there are few sizes of statement to prepare. */
const ROWS_PER_STATEMENT = 32;

export async function put<Table extends keyof Schema>(
  db: Db,
  table: Table,
  rows: readonly InsertObject<Schema, Table>[],
): Promise<void> {
  for (let at = 0; at < rows.length; at += ROWS_PER_STATEMENT) {
    await db
      .replaceInto(table)
      .values(rows.slice(at, at + ROWS_PER_STATEMENT))
      .execute();
  }
}

export async function getNote(db: Db, name: string): Promise<string | undefined> {
  return (await db.selectFrom("notes").select("value").where("name", "=", name).executeTakeFirst())?.value;
}

export function setNote(db: Db, name: string, value: string): Promise<void> {
  return put(db, "notes", [{ name, value }]);
}

/** Changes whenever any connection, this one included, has written. */
export async function changeCounter(db: Db): Promise<string> {
  const { rows } = await sql`select data_version, total_changes() from pragma_data_version`.execute(db);
  return JSON.stringify(rows);
}
