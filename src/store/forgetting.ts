import { sql } from "kysely";
import { keyOf } from "../core/hash.js";
import { anonymousPath, dropFiles, saveFiles } from "./files.js";
import type { Db } from "./schema.js";
import { DERIVED_TABLES } from "./schema.js";
import { anyOf, deleteMeta, getMeta, put, setMeta, writing } from "./statements.js";

/** What is to be gone: chats by id, and projects by their recorded repository. */
export type ForgetTarget = { readonly chats: readonly string[]; readonly projects: readonly string[] };

export type Owned = { readonly chat: string | null; readonly project: string | null };

/** Only hashes are kept, so that the store does not name what it has forgotten. */
const chatKey = (chat: string): number => keyOf(`chat ${chat}`);
const projectKey = (project: string): number => keyOf(`project ${project}`);

export async function forgottenTest(db: Db): Promise<(owned: Owned) => boolean> {
  const keys = await keysIn(db, "forgotten");
  return ({ chat, project }) =>
    keys.size > 0 &&
    ((chat !== null && keys.has(chatKey(chat))) || (project !== null && keys.has(projectKey(project))));
}

/** Whether a chat has been kept out under the present config. */
export async function keptOutTest(db: Db): Promise<(chat: string | null) => boolean> {
  const keys = await keysIn(db, "excluded");
  return (chat) => keys.size > 0 && chat !== null && keys.has(chatKey(chat));
}

async function keysIn(db: Db, table: "forgotten" | "excluded"): Promise<Set<number>> {
  return new Set((await db.selectFrom(table).select("key").execute()).map(({ key }) => key));
}

export async function markKeptOut(db: Db, keptOut: readonly string[], letIn: readonly string[]): Promise<void> {
  await put(
    db,
    "excluded",
    keptOut.map((chat) => ({ key: chatKey(chat) })),
  );
  if (letIn.length > 0)
    await db
      .deleteFrom("excluded")
      .where("key", "in", anyOf(letIn.map(chatKey)))
      .execute();
}

export async function clearKeptOut(db: Db): Promise<void> {
  await db.deleteFrom("excluded").execute();
}

/** Removes the parts of chats that came before nem could know that the chats were unwanted. */
export async function dropStrayParts(db: Db, chats: readonly string[]): Promise<void> {
  if (chats.length === 0) return;
  for (const table of ["threads", "segments", "etas"] as const)
    await db.deleteFrom(table).where("chat", "in", anyOf(chats)).execute();
  await anonymiseFiles(db, { chats, projects: [] });
}

/** Adds to the target every chat with a thread that belongs to it, listed or not: subagents may be filed apart. */
export async function withDependants(db: Db, { chats, projects }: ForgetTarget): Promise<ForgetTarget> {
  const threads = await db.selectFrom("threads").select(["chat", "name", "project"]).execute();
  const listed = new Set((await db.selectFrom("chats").select("id").execute()).map(({ id }) => id));
  const found = new Set(chats);
  for (const { chat, project } of threads) if (!listed.has(chat) && projects.includes(project ?? "")) found.add(chat);
  const filed = new Set(threads.map(({ chat }) => chat));
  for (let before = -1; before < found.size; ) {
    before = found.size;
    for (const { chat, name } of threads) if (found.has(chat) && filed.has(name) && !listed.has(name)) found.add(name);
  }
  return { chats: [...found], projects };
}

/**
 * Removes the target from the archive, and drops everything derived, for `refreshDerived` to rebuild. It also serves the
 * backups that migrations have left, so it goes by the tables that it finds.
 */
export async function erase(db: Db, { chats, projects }: ForgetTarget): Promise<void> {
  await sql`pragma secure_delete = on`.execute(db);
  await writing(db, async () => {
    const { rows } = await sql<{ name: string }>`select name from sqlite_schema where type = 'table'`.execute(db);
    const tables = new Set(rows.map(({ name }) => name));
    await put(
      db,
      "forgotten",
      [...chats.map(chatKey), ...projects.map(projectKey)].map((key) => ({ key })),
    );
    for (const table of ["threads", "segments", "etas"] as const)
      if (tables.has(table)) await db.deleteFrom(table).where("chat", "in", anyOf(chats)).execute();
    const noPlace = tables.has("segments") ? { project: null, cwd: null, remote: null } : { project: null };
    await db.updateTable("threads").set(noPlace).where("project", "in", anyOf(projects)).execute();
    await db.deleteFrom("etas").where("project", "in", anyOf(projects)).execute();
    if (tables.has("wrapped_runs")) {
      await sql`delete from wrapped_runs where project in ${anyOf(projects)}
        or exists (select 1 from json_each(run, '$.chats') where value in ${anyOf(chats)})`.execute(db);
    }
    await anonymiseFiles(db, { chats, projects });
    for (const project of projects) {
      await db
        .deleteFrom("folders")
        .where(sql<boolean>`instr(path || '/', ${`${project}/`}) = 1`)
        .execute();
    }
    for (const table of [...DERIVED_TABLES, "meta", "notes"])
      if (tables.has(table)) await sql`delete from ${sql.table(table)}`.execute(db);
    if (tables.has("meta")) await setMeta(db, "needs scrub");
  });
}

/** A file that names the target is read again, as it may hold other chats. A table keeps its zone and its order of dates. */
async function anonymiseFiles(db: Db, { chats, projects }: ForgetTarget): Promise<void> {
  const isForgotten = new Set(chats);
  const names = [...chats, ...projects].map((name) => name.replace(/\W/g, "\\$&")).join("|");
  const mention = new RegExp(`(?<![a-zA-Z\\d])(?:${names})(?![a-zA-Z\\d])`);
  const naming = (await db.selectFrom("files").selectAll().execute()).filter(
    ({ path, chat, cursor }) => isForgotten.has(chat ?? "") || mention.test(`${path} ${cursor}`),
  );
  await dropFiles(
    db,
    naming.map(({ path }) => path),
  );
  await saveFiles(
    db,
    naming.map((file) => ({
      ...file,
      path: anonymousPath(file.path),
      stamp: "",
      chat: null,
      cursor: null,
      problem: null,
    })),
  );
}

/** Finishes the work of a `nem forget`, also of one that was killed. False if it must be tried again. */
export async function scrubIfNeeded(db: Db): Promise<boolean> {
  if ((await getMeta(db, "needs scrub")) === undefined) return true;
  const isClean = await scrub(db);
  if (isClean) await deleteMeta(db, "needs scrub");
  return isClean;
}

/** Rewrites the file and empties its log, so that no old page is left. False if another process held the log open. */
export async function scrub(db: Db): Promise<boolean> {
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  return !rows[0]?.busy;
}
