import { Kysely, SqliteDialect, sql } from "kysely";
import type { Sqlite, Statement } from "../platform/sqlite.js";
import type { Db, Schema } from "./schema.js";

const connections = new WeakMap<Db, Sqlite>();

export function connect(database: Sqlite): Db {
  // Kysely prepares each query anew, and a statement's memory is freed only when the collector gets round to it.
  const statements = new Map<string, Statement>();
  const prepare = (query: string): Statement => {
    const known = statements.get(query);
    const statement = known && !known.busy ? known : database.prepare(query);
    statements.set(query, statement);
    return statement;
  };
  const db = new Kysely<Schema>({
    dialect: new SqliteDialect({ database: { prepare, close: () => database.close() } }),
  });
  connections.set(db, database);
  return db;
}

export function getConnection(db: Db): Sqlite {
  const sqlite = connections.get(db);
  if (!sqlite) throw new Error("the store was not opened by `connect`");
  return sqlite;
}

/** Takes the write lock at once, so that a busy store means a wait and never a failed upgrade from reading. */
export async function inWriteTransaction<T>(db: Db, work: () => Promise<T>): Promise<T> {
  await sql`begin immediate`.execute(db);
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
