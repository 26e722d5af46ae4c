import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Migrator, sql } from "kysely";
import { MIGRATIONS } from "../../migrations/index.js";
import { explainError, Failure, getErrorCode } from "../platform/errors.js";
import { openSqlite } from "../platform/sqlite.js";
import { connect, inWriteTransaction } from "./driver.js";
import type { Db } from "./schema.js";

export const STORE_FILE = "nem.db";
export const IN_MEMORY = ":memory:";

/** Longer than any other nem holds the write lock. */
const PATIENCE_MS = 60_000;

/** A later release has migrated the store. */
export class NewerStore extends Failure {}

export function storePath(dataFolder: string): string {
  return join(dataFolder, STORE_FILE);
}

export type OpenOptions = {
  /** How long a statement waits for another program's lock. */
  readonly busyTimeoutMs?: number;
  /** False for a background process, which must not bring back a data folder that the user has deleted. */
  readonly createsFolder?: boolean;
};

/** Opens the store, creating or migrating it as needed. */
export async function openDb(
  path: string,
  { busyTimeoutMs: patienceMs = PATIENCE_MS, createsFolder = true }: OpenOptions = {},
): Promise<Db> {
  let db: Db | undefined;
  try {
    if (path !== IN_MEMORY) {
      if (createsFolder && !existsSync(dirname(path))) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      createPrivately(path);
    }
    db = connect(openSqlite(path, { timeout: patienceMs }));
    const isCurrent = (await missingMigrations(db, path)).length === 0;
    // In WAL mode a power cut can then lose the last commit, which the next import reads again, and no more.
    await sql`pragma synchronous = normal`.execute(db);
    // A first import would otherwise stop to flush the log a dozen times.
    await sql`pragma wal_autocheckpoint = 8000`.execute(db);
    if (!isCurrent) await migrate(db, path, patienceMs);
    return db;
  } catch (error) {
    await db?.destroy();
    throw (
      explainStoreError(error, path) ??
      new Failure(`cannot open the store ${path}: ${explainError(error)}. ${ELSEWHERE}`)
    );
  }
}

/** Opens another machine's store, which is only read. One from an older nem is copied into memory and migrated there. */
export async function openOtherDb(path: string): Promise<Db> {
  const file = openSqlite(path, { readonly: true });
  let isKept = false;
  try {
    const db = connect(file);
    isKept = (await missingMigrations(db, path)).length === 0;
    if (isKept) return db;
    // These two bytes say that a log lies beside the file, which a copy in memory cannot have.
    const copy = connect(openSqlite(file.serialize().fill(1, 18, 20)));
    await migrateToLatest(copy);
    return copy;
  } finally {
    if (!isKept) file.close();
  }
}

/** SQLite gives its side files the permissions of the store. */
function createPrivately(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (getErrorCode(error) !== "EEXIST") throw error;
  }
}

/** Whether opening the store would migrate it, or fail this test of what it holds. It is only read. */
export async function isStoreOutdated(path: string, isCurrent: (db: Db) => Promise<boolean>): Promise<boolean> {
  const db = connect(openSqlite(path));
  try {
    return (await missingMigrations(db, path)).length > 0 || !(await isCurrent(db));
  } finally {
    await db.destroy();
  }
}

/** Refuses, before anything is written, a file that is not a store or that a newer nem has migrated. */
async function missingMigrations(db: Db, path: string): Promise<string[]> {
  const tables = (await sql<{ name: string }>`select name from sqlite_schema where type = 'table'`.execute(db)).rows;
  if (tables.length === 0) return Object.keys(MIGRATIONS);
  if (!tables.some(({ name }) => name === "kysely_migration")) {
    throw new Failure(`${path} is a database, but not a nem store. It was left untouched.`);
  }
  const applied = (await sql<{ name: string }>`select name from kysely_migration`.execute(db)).rows;
  if (applied.some(({ name }) => !Object.hasOwn(MIGRATIONS, name))) {
    throw new NewerStore(`${path} was written by a newer nem, and was left untouched. Upgrade nem to read it.`);
  }
  return Object.keys(MIGRATIONS).filter((migration) => !applied.some(({ name }) => name === migration));
}

async function migrate(db: Db, path: string, patienceMs: number): Promise<void> {
  await useWriteAheadLog(db, patienceMs);
  // Kysely runs SQLite migrations outside a transaction, where a kill would leave half of one.
  await inWriteTransaction(db, async () => {
    const missing = await missingMigrations(db, path);
    if (missing.length > 0 && missing.length < Object.keys(MIGRATIONS).length) backUp(path, `before-${missing[0]}`);
    await migrateToLatest(db);
  });
}

async function migrateToLatest(db: Db): Promise<void> {
  const { error } = await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateToLatest();
  if (error) throw error;
}

/** When several processes switch a new store at once, SQLite fails all but one at once and does not wait. */
async function useWriteAheadLog(db: Db, patienceMs: number): Promise<void> {
  const pauseMs = 10;
  for (let waitedMs = 0; ; waitedMs += pauseMs) {
    try {
      await sql`pragma journal_mode = wal`.execute(db);
      return;
    } catch (error) {
      if (!isBusy(error) || waitedMs >= patienceMs) throw error;
      await new Promise((resume) => setTimeout(resume, pauseMs));
    }
  }
}

/** Copies through a second connection, because the first holds the write lock in a transaction. */
function backUp(path: string, label: string): void {
  const draft = `${path}.${label}.tmp`;
  const original = openSqlite(path, { readonly: true });
  try {
    rmSync(draft, { force: true });
    createPrivately(draft);
    original.prepare("vacuum into ?").run(draft);
    renameSync(draft, `${path}.${label}.bak`);
  } finally {
    original.close();
    // On a full disk, half a copy would keep it full.
    rmSync(draft, { force: true });
  }
}

/** Reads every page, and throws as SQLite would on meeting the damage. */
export async function checkIntegrity(db: Db): Promise<void> {
  const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db);
  const verdict = rows[0]?.quick_check ?? "ok";
  if (verdict !== "ok") throw Object.assign(new Error(verdict.replace(/\s+/g, " ")), { code: "SQLITE_CORRUPT" });
}

export function isBusy(error: unknown): boolean {
  return getErrorCode(error instanceof Failure ? error.cause : error).startsWith("SQLITE_BUSY");
}

const ELSEWHERE = "Mend that, or set NEM_HOME to a folder that you can write to.";

/** Turns SQLite's own errors into the cause and the way out. */
export function explainStoreError(error: unknown, path: string): Failure | undefined {
  if (error instanceof Failure) return error;
  const code = getErrorCode(error);
  if (/^SQLITE_(?:CORRUPT|NOTADB)/.test(code)) {
    return new Failure(
      `the store ${path} is damaged (${explainError(error)}), and was left as it is. Restore it from a backup, ` +
        "or move it aside: nem then starts a new one from the transcripts that are still on disk.",
    );
  }
  if (/^SQLITE_(?:FULL|IOERR)/.test(code)) {
    return new Failure(
      `cannot write the store ${path}: the disk is full or failing. Nothing was lost. Free some space.`,
    );
  }
  if (/^SQLITE_(?:READONLY|CANTOPEN|PERM)/.test(code)) {
    return new Failure(`cannot write the store ${path}: it or its folder is read-only. ${ELSEWHERE}`);
  }
  if (isBusy(error)) {
    return new Failure(`another program is keeping the store ${path} locked. Wait for it to finish, or close it.`, {
      cause: error,
    });
  }
  return undefined;
}
