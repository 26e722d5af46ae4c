/** Connects Kysely to a SQLite database, with cached statements and transactions that take the write lock at once. */

import { Kysely, SqliteDialect, sql } from "kysely";
import type { Sqlite, Statement } from "../platform/sqlite.js";
import type { Db, Schema } from "./schema.js";

const connections = new WeakMap<Db, Sqlite>();

export function connect(sqlite: Sqlite): Db {
  const database = { prepare: createStatementCache(sqlite), close: () => sqlite.close() };
  const db = new Kysely<Schema>({ dialect: new SqliteDialect({ database }) });
  connections.set(db, sqlite);
  return db;
}

/** The better-sqlite3 connection under a `Db`, for what Kysely cannot do. */
export function getConnection(db: Db): Sqlite {
  const sqlite = connections.get(db);
  if (!sqlite) throw new Error("the store was not opened by `connect`");
  return sqlite;
}

/**
 * Runs `work` in an immediate transaction, which waits for the write lock at its start. A deferred transaction can
 * instead fail when it first writes to a busy store. Kysely's own `transaction()` is deferred, and also deadlocks any
 * query that is made on `db` inside it.
 */
export async function inWriteTransaction<Result>(db: Db, work: () => Promise<Result>): Promise<Result> {
  await sql`begin immediate`.execute(db);
  try {
    const result = await work();
    await sql`commit`.execute(db);
    return result;
  } catch (error) {
    // After a full disk SQLite has rolled back by itself, and the rollback's own error would hide the real one.
    await sql`rollback`.execute(db).catch(() => undefined);
    throw error;
  }
}

/**
 * Caches prepared statements. Kysely would prepare each query anew, and a statement's native memory is freed only at a
 * garbage collection.
 */
function createStatementCache(sqlite: Sqlite): (query: string) => Statement {
  const statements = new Map<string, Statement>();
  return (query) => {
    const cached = statements.get(query);
    // A statement is busy while its rows are being streamed.
    if (cached && !cached.busy) return cached;
    const statement = sqlite.prepare(query);
    statements.set(query, statement);
    return statement;
  };
}
