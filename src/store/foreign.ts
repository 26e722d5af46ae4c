import Database from "better-sqlite3";
import { fields } from "../sources/fields.js";
import type { Tables } from "../sources/source.js";

/** The agent holds its write lock for milliseconds at a time. */
const PATIENCE_MS = 2000;

/** Opens another program's SQLite database read-only, and shows it at one moment. Names come from nem, never from data. */
export function withTables(path: string, read: (tables: Tables) => void): void {
  const database = new Database(path, { readonly: true, fileMustExist: true, timeout: PATIENCE_MS });
  const select = (query: string, ...values: unknown[]): Iterable<unknown> => database.prepare(query).iterate(...values);
  const tables: Tables = {
    has: (table) => [...select("select 1 from sqlite_schema where type = 'table' and name = ?", table)].length > 0,
    *rows(table, where = {}, order = "rowid") {
      const conditions = Object.keys(where).map((column) => `"${column}" = ?`);
      const query = `select * from "${table}" where ${conditions.join(" and ") || "true"} order by ${order}`;
      for (const row of select(query, ...Object.values(where))) yield fields(row);
    },
    greatest(table, column, by) {
      const rows = [...select(`select "${by}" as key, max("${column}") as value from "${table}" group by 1`)];
      return new Map(rows.map(fields).map(({ key, value }) => [String(key), Number(value)]));
    },
  };
  try {
    database.transaction(read)(tables);
  } finally {
    database.close();
  }
}
