import Database from "better-sqlite3";

export type Sqlite = Database.Database;
export type Statement = Database.Statement;

/** The one place where a SQLite file, or its bytes, is opened. */
export function openSqlite(file: string | Buffer, options?: Database.Options): Sqlite {
  return new Database(file, options);
}
