import { sql } from "kysely";
import { keyOf } from "../core/hash.js";
import type { Db } from "./schema.js";
import { anyOf, put, writing } from "./statements.js";

/** What is to be gone: chats by id, and projects by their recorded repository. */
export type Doomed = { readonly chats: readonly string[]; readonly projects: readonly string[] };

type Owned = { readonly chat: string | null; readonly project: string | null };

/** Only hashes are kept, so that the store does not name what it has forgotten. */
const chatKey = (chat: string): number => keyOf(`chat ${chat}`);
const projectKey = (project: string): number => keyOf(`project ${project}`);

export async function forgottenTest(db: Db): Promise<(owned: Owned) => boolean> {
  const keys = new Set((await db.selectFrom("forgotten").select("key").execute()).map(({ key }) => key));
  return ({ chat, project }) =>
    keys.size > 0 &&
    ((chat !== null && keys.has(chatKey(chat))) || (project !== null && keys.has(projectKey(project))));
}

/** Widens it to every chat with a thread that belongs to it, listed or not: subagents may be filed apart. */
export async function withDependants(db: Db, { chats, projects }: Doomed): Promise<Doomed> {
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

/** Removes it from the permanent record, and drops everything derived, for `refreshDerived` to rebuild. */
export async function erase(db: Db, { chats, projects }: Doomed): Promise<void> {
  await sql`pragma secure_delete = on`.execute(db);
  await writing(db, async () => {
    await put(
      db,
      "forgotten",
      [...chats.map(chatKey), ...projects.map(projectKey)].map((key) => ({ key })),
    );
    await db.deleteFrom("threads").where("chat", "in", anyOf(chats)).execute();
    await db.updateTable("threads").set({ project: null }).where("project", "in", anyOf(projects)).execute();
    await db.deleteFrom("etas").where("chat", "in", anyOf(chats)).execute();
    await db.deleteFrom("etas").where("project", "in", anyOf(projects)).execute();
    const isDoomed = new Set(chats);
    const names = new RegExp([...chats, ...projects].map((name) => name.replace(/\W/g, "\\$&")).join("|"));
    const files = await db.selectFrom("files").select(["path", "chat", "cursor"]).execute();
    const naming = files.filter(
      ({ path, chat, cursor }) => isDoomed.has(chat ?? "") || names.test(`${path} ${cursor}`),
    );
    await db
      .deleteFrom("files")
      .where("path", "in", anyOf(naming.map(({ path }) => path)))
      .execute();
    for (const project of projects) {
      await db
        .deleteFrom("folders")
        .where(sql<boolean>`instr(path || '/', ${`${project}/`}) = 1`)
        .execute();
    }
    for (const table of ["openers", "chats", "turns", "notes"] as const) await db.deleteFrom(table).execute();
  });
}

/** Rewrites the file and empties its log, so that no old page is left. False if another process held the log open. */
export async function scrub(db: Db): Promise<boolean> {
  await sql`vacuum`.execute(db);
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
  return !rows[0]?.busy;
}
