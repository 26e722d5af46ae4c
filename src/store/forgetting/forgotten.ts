import { sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import { isOwnThread } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { comparablePath, lastPathParts, normalisePath } from "../../core/paths.js";
import { createVisitJudge, type VisitJudge } from "../../core/privacy/withholding.js";
import {
  collectKnownRepositories,
  isPlaceless,
  type KnownRepositories,
  type Location,
  resolveRepository,
} from "../../core/projects.js";
import { isUniqueId, listLocalChatKeys } from "../../core/tables/chat-identity.js";
import { threadTraits } from "../../core/thread-traits.js";
import { canonicalForm, type HiddenNameTest, spellProject } from "../../core/timesheet/mentions.js";
import { anonymisePath, dropFiles, saveFiles } from "../archive/files.js";
import { joinReaders, loadThreadRows, loadThreads, unpackByReader } from "../archive/read-threads.js";
import { listDerivedTables } from "../derivation/derive.js";
import { type Packed, unpackEvents } from "../packing.js";
import type { Db } from "../schema.js";
import { anyOf, deleteMeta, getMeta, inWriteTransaction, setMeta, upsertRows } from "../statements.js";
import {
  dropFromFirstRelease,
  type FoundVisits,
  findVisits,
  listThreadLocations,
  type Withholding,
  withholdStored,
} from "./withheld-turns.js";

/** What is to be gone. */
export type ForgetTarget = {
  readonly chats: readonly string[];
  /** The recorded paths of the projects' repositories. */
  readonly projects: readonly string[];
  /** The keys of their remotes, which their clones share. */
  readonly remotes: readonly number[];
  /** Their names, which is all that a table or a deleted worktree may tell. */
  readonly names: readonly string[];
};

/** A thread, an ETA or a run: whose it is, and where it was made. */
export type Owned = Location & {
  readonly chat: string | null;
  readonly name?: string | null;
  readonly events?: Packed;
};

// Only hashes are kept, so that the store does not name what it has forgotten.
const chatKey = (chat: string): number => hashKey(`chat ${chat}`);
const projectKey = (path: string): number => hashKey(`project ${path}`);
const remoteKey = (remote: number): number => hashKey(`remote ${remote}`);
const nameKey = (name: string): number => hashKey(`name ${name.toLowerCase()}`);
// Wider than `nameKey`: it keeps a name off timesheets, and must not keep a project of a like name out of the store.
const mentionKey = (form: string): number => hashKey(`mention ${form}`);
const cloneKey = (path: string): number => hashKey(`clone ${comparablePath(path)}`);

/** The keys by which these stored chats will be known again. */
async function listChatKeys(db: Db, chats: readonly string[]): Promise<number[]> {
  const threads = groupBy(await loadThreadRows(db, chats), ({ chat }) => chat);
  const byKind = groupBy(
    chats,
    (chat) => !isUniqueId(chat) && threads.get(chat)?.every(({ name }) => threadTraits(name).hasLocalId) === true,
  );
  const local = await loadThreads(db, byKind.get(true) ?? []);
  return [
    ...(byKind.get(false) ?? []).map(chatKey),
    ...local.flatMap(({ chat, segments }) => listLocalChatKeys(chat, joinReaders(unpackByReader(segments)))),
  ];
}

function listProjectKeys({ projects, remotes, names }: ForgetTarget): number[] {
  return [
    ...[...projects, ...projects.map(comparablePath)].map(projectKey),
    ...remotes.map(remoteKey),
    ...names.map(nameKey),
  ];
}

/** What the user has forgotten. It covers all that nem would have counted as part of a forgotten project. */
export class Forgotten {
  private constructor(
    private readonly keys: Set<number>,
    /** The repositories that the store still holds. A name or a remote of theirs is not forgotten. */
    private readonly kept: KnownRepositories,
    private readonly keptRemotes: ReadonlySet<number | null>,
  ) {}

  static async load(db: Db): Promise<Forgotten> {
    const keys = await keysIn(db, "forgotten");
    const locations = db.selectFrom("chats").select(["project", "cwd", "remote"]).distinct();
    const kept = keys.size > 0 ? await locations.execute() : [];
    return new Forgotten(keys, collectKnownRepositories(kept), new Set(kept.map(({ remote }) => remote)));
  }

  /** Tells whose a visit will be once the target has been forgotten. */
  static async judgeWithout(db: Db, target: ForgetTarget): Promise<VisitJudge> {
    const leaving = new Set(target.chats);
    const kept = (await listThreadLocations(db)).filter(({ chat, name }) => isOwnThread(name) && !leaving.has(chat));
    const keys = new Set(listProjectKeys(target));
    const forgotten = new Forgotten(keys, collectKnownRepositories(kept), new Set(kept.map(({ remote }) => remote)));
    return createVisitJudge((location) => forgotten.coversLocation(location), kept);
  }

  get isEmpty(): boolean {
    return this.keys.size === 0;
  }

  covers(owned: Owned): boolean {
    if (this.keys.size === 0) return false;
    return this.coversChat(owned) || this.coversLocation(owned);
  }

  /**
   * Notes what these threads show of a forgotten repository: the path of a clone, for what comes from there with no
   * remote, and the remote of a path that was forgotten without it.
   */
  async learnFrom(db: Db, threads: readonly Owned[]): Promise<void> {
    if (this.keys.size === 0) return;
    const learned: number[] = [];
    for (const { chat, project, remote } of threads) {
      if (chat === null || project === null || !remote || this.keptRemotes.has(remote)) continue;
      if (this.keys.has(remoteKey(remote))) learned.push(cloneKey(project));
      else if (this.keys.has(chatKey(chat)) && this.hasPath(project)) learned.push(remoteKey(remote));
    }
    const added = [...new Set(learned)].filter((key) => !this.keys.has(key));
    for (const key of added) this.keys.add(key);
    await saveKeys(db, added);
  }

  private coversChat({ chat, name, events }: Owned): boolean {
    if (chat === null) return false;
    const localKeys =
      name && threadTraits(name).hasLocalId && events ? listLocalChatKeys(chat, unpackEvents(events)) : [];
    return [chatKey(chat), ...localKeys].some((key) => this.keys.has(key));
  }

  coversLocation(location: Location): boolean {
    const { project, cwd, remote } = location;
    if (project === null) return false;
    if (remote && this.keys.has(remoteKey(remote))) return true;

    const repository = resolveRepository(location, {
      hasPath: (path) => this.hasPath(path) || this.kept.hasPath(path),
      hasName: (name) => this.keys.has(nameKey(name)) || this.kept.hasName(name),
    });
    // An earlier release may have recorded the project as the folder itself, or as the one just below a pool of worktrees.
    const recordedOnce = cwd ? [normalisePath(cwd), normalisePath(cwd).replace(/(\/worktrees\/[^/]+)\/.*/, "$1")] : [];
    if ([project, repository, ...recordedOnce].some((path) => this.hasPath(path))) return true;

    // A folder can hold another repository later, and two can share a name, so a remote outranks both.
    if (remote) return false;
    const name = lastPathParts(repository);
    const isByName = isPlaceless(repository) && this.keys.has(nameKey(name)) && !this.kept.hasName(name);
    return isByName || this.keys.has(cloneKey(project));
  }

  private hasPath(path: string): boolean {
    return this.keys.has(projectKey(path)) || this.keys.has(projectKey(comparablePath(path)));
  }
}

function saveKeys(db: Db, keys: readonly number[]): Promise<void> {
  return upsertRows(
    db,
    "forgotten",
    keys.map((key) => ({ key })),
  );
}

/** Knows the names of the forgotten projects. Undefined if nothing is forgotten. */
export async function loadForgottenNameTest(db: Db): Promise<HiddenNameTest | undefined> {
  const keys = await keysIn(db, "forgotten");
  return keys.size > 0 ? (form) => keys.has(mentionKey(form)) : undefined;
}

/** Whether a chat has been kept out under the present config. */
export async function loadKeptOutTest(db: Db): Promise<(chat: string | null) => boolean> {
  const keys = await keysIn(db, "excluded");
  return (chat) => keys.size > 0 && chat !== null && keys.has(chatKey(chat));
}

async function keysIn(db: Db, table: "forgotten" | "excluded"): Promise<Set<number>> {
  return new Set((await db.selectFrom(table).select("key").execute()).map(({ key }) => key));
}

export async function markKeptOut(db: Db, keptOut: readonly string[], letIn: readonly string[]): Promise<void> {
  await upsertRows(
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
export async function addDependentChats(db: Db, target: ForgetTarget): Promise<ForgetTarget> {
  const { chats, projects } = target;
  const threads = await db.selectFrom("threads").select(["chat", "name", "project"]).execute();
  const listed = new Set((await db.selectFrom("chats").select("id").execute()).map(({ id }) => id));
  const found = new Set(chats);
  for (const { chat, project } of threads) if (!listed.has(chat) && projects.includes(project ?? "")) found.add(chat);
  const filed = new Set(threads.map(({ chat }) => chat));
  for (let before = -1; before < found.size; ) {
    before = found.size;
    for (const { chat, name } of threads) if (found.has(chat) && filed.has(name) && !listed.has(name)) found.add(name);
  }
  return { ...target, chats: [...found] };
}

/** The work that other chats did in the target, and that its chats did in other projects. */
export async function findTargetVisits(db: Db, target: ForgetTarget): Promise<FoundVisits> {
  return findVisits(db, new Set(target.chats), await Forgotten.judgeWithout(db, target));
}

/**
 * Removes the target from the archive, and drops everything derived, for `refreshDerived` to rebuild. It also serves the
 * backups that migrations have left, so it goes by the tables that it finds. A backup may not know where its turns
 * were, and is told what is withheld `ofStore`.
 */
export async function erase(db: Db, target: ForgetTarget, ofStore?: readonly Withholding[]): Promise<void> {
  const { chats, projects, names } = target;
  await sql`pragma secure_delete = on`.execute(db);
  await inWriteTransaction(db, async () => {
    const { rows } = await sql<{ name: string }>`select name from sqlite_schema where type = 'table'`.execute(db);
    const tables = new Set(rows.map(({ name }) => name));
    const withholdings = ofStore ?? (await findTargetVisits(db, target)).withholdings;
    await saveKeys(db, [
      ...(tables.has("segments") ? await listChatKeys(db, chats) : chats.map(chatKey)),
      ...listProjectKeys(target),
      ...[...names, ...projects].map((path) => mentionKey(canonicalForm(spellProject(lastPathParts(path))))),
    ]);
    for (const table of ["threads", "segments", "etas", "limit_samples"] as const)
      if (tables.has(table)) await db.deleteFrom(table).where("chat", "in", anyOf(chats)).execute();
    const noPlace = tables.has("segments") ? { project: null, cwd: null, remote: null } : { project: null };
    await db.updateTable("threads").set(noPlace).where("project", "in", anyOf(projects)).execute();
    await db.deleteFrom("etas").where("project", "in", anyOf(projects)).execute();
    if (tables.has("wrapped_runs")) {
      await sql`delete from wrapped_runs where project in ${anyOf(projects)}
        or exists (select 1 from json_each(run, '$.chats') where value in ${anyOf(chats)})`.execute(db);
    }
    const visitors = await (tables.has("segments") ? withholdStored : dropFromFirstRelease)(db, withholdings);
    await anonymiseFiles(db, { chats: [...chats, ...visitors], projects });
    for (const project of projects) {
      await db
        .deleteFrom("folders")
        .where(sql<boolean>`instr(path || '/', ${`${project}/`}) = 1`)
        .execute();
    }
    for (const table of [...(await listDerivedTables(db)), "meta"])
      if (tables.has(table)) await sql`delete from ${sql.table(table)}`.execute(db);
    if (tables.has("meta")) await setMeta(db, "needs scrub");
  });
}

/** Finds any of these ids or paths in a text, with any separators: Claude Code files `/code/api` under `-code-api`. */
export function buildMentionPattern(names: readonly string[]): RegExp {
  const spellings = names.map((name) => name.match(/[a-z\d]+/gi)?.join("[^a-z\\d]+")).filter(Boolean);
  return new RegExp(`(?<![a-z\\d])(?:${spellings.join("|") || "(?!)"})(?![a-z\\d])`, "i");
}

/** A file that names the target is read again, as it may hold other chats. A table keeps its zone and its order of dates. */
async function anonymiseFiles(db: Db, { chats, projects }: Pick<ForgetTarget, "chats" | "projects">): Promise<void> {
  const isForgotten = new Set(chats);
  const mention = buildMentionPattern([...chats, ...projects]);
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
      path: anonymisePath(file.path),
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
