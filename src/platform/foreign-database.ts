import { closeSync, openSync } from "node:fs";
import { readAt } from "./chunks.js";
import { openSqlite } from "./sqlite.js";

type Row = Readonly<Record<string, unknown>>;

/** Another program's database, read-only. */
export type ForeignDatabase = {
  /** Whether there is such a table, with all these columns. */
  has(table: string, ...columns: string[]): boolean;
  /** The query comes from nem, never from data. It must name no table that holds sign-in tokens. */
  select(query: string, ...values: unknown[]): Row[];
};

/** The agent holds its write lock for milliseconds at a time. */
const PATIENCE_MS = 2000;

/** Opens another program's SQLite database read-only, and shows it at one moment. */
export function readForeignDatabase<Read>(path: string, read: (tables: ForeignDatabase) => Read): Read {
  const database = openSqlite(path, { readonly: true, fileMustExist: true, timeout: PATIENCE_MS });
  const select: ForeignDatabase["select"] = (query, ...values) => database.prepare<unknown[], Row>(query).all(...values);
  const has: ForeignDatabase["has"] = (table, ...columns) => {
    const present = select("select name from pragma_table_info(?)", table).map(({ name }) => name);
    return present.length > 0 && columns.every((column) => present.includes(column));
  };
  try {
    return database.transaction(read)({ has, select });
  } finally {
    database.close();
  }
}

export function hasSqliteHeader(file: number): boolean {
  return readAt(file, 0, 16).toString("latin1") === "SQLite format 3\0";
}

export function isSqliteFile(path: string): boolean {
  const file = openSync(path, "r");
  try {
    return hasSqliteHeader(file);
  } finally {
    closeSync(file);
  }
}
