import { closeSync, openSync } from "node:fs";
import { readAt } from "./chunks.js";
import { openSqlite } from "./sqlite.js";

type Row = Readonly<Record<string, unknown>>;

/** Another program's database, read-only. */
export type Tables = {
  has(table: string): boolean;
  rows(table: string, where?: Readonly<Record<string, string>>, order?: string): Iterable<Row>;
  /** The greatest `column` for each value of `by`. */
  greatest(table: string, column: string, by: string): Map<string, number>;
};

/** The agent holds its write lock for milliseconds at a time. */
const PATIENCE_MS = 2000;

/** Opens another program's SQLite database read-only, and shows it at one moment. Names come from nem, never from data. */
export function withTables(path: string, read: (tables: Tables) => void): void {
  const database = openSqlite(path, { readonly: true, fileMustExist: true, timeout: PATIENCE_MS });
  const select = (query: string, ...values: unknown[]): Iterable<Row> =>
    database.prepare<unknown[], Row>(query).iterate(...values);
  const tables: Tables = {
    has: (table) => [...select("select 1 from sqlite_schema where type = 'table' and name = ?", table)].length > 0,
    *rows(table, where = {}, order = "rowid") {
      const conditions = Object.keys(where).map((column) => `"${column}" = ?`);
      const query = `select * from "${table}" where ${conditions.join(" and ") || "true"} order by ${order}`;
      yield* select(query, ...Object.values(where));
    },
    greatest(table, column, by) {
      const rows = [...select(`select "${by}" as key, max("${column}") as value from "${table}" group by 1`)];
      return new Map(rows.map(({ key, value }) => [String(key), Number(value)]));
    },
  };
  try {
    database.transaction(read)(tables);
  } finally {
    database.close();
  }
}

export function isDatabase(file: number): boolean {
  return readAt(file, 0, 16).toString("latin1") === "SQLite format 3\0";
}

export function isSqliteFile(path: string): boolean {
  const file = openSync(path, "r");
  try {
    return isDatabase(file);
  } finally {
    closeSync(file);
  }
}
