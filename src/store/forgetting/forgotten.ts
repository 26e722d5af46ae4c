/**
 * The lists of what must stay out of the store: what the user has forgotten, and the chats that the config has
 * excluded. Both hold only hashes, so that the store does not name what it has forgotten.
 */

import { groupBy } from "../../core/collections.js";
import { isOwnThread } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { comparablePath, lastPathParts, normalisePath } from "../../core/paths.js";
import { createVisitJudge, type VisitJudge } from "../../core/privacy/withholding.js";
import { collectKnownRepositories, type Location, resolveRepository } from "../../core/projects.js";
import { isUniqueId, listLocalChatKeys } from "../../core/tables/chat-identity.js";
import { threadTraits } from "../../core/thread-traits.js";
import { canonicalForm, type HiddenNameTest, spellProject } from "../../core/timesheet/mentions.js";
import { isPlaceless, type KnownRepositories } from "../../core/worktrees.js";
import { joinReaders, loadThreadRows, loadThreads, unpackByReader } from "../archive/read-threads.js";
import { type Packed, unpackEvents } from "../packing.js";
import type { Db, TrackedTimeRow } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";
import { listThreadLocations } from "./withheld-turns.js";

/** What `nem forget` is to remove. */
export type ForgetTarget = {
  readonly chats: readonly string[];
  /** The recorded paths of the projects' repositories. */
  readonly projects: readonly string[];
  /** The hashes of the projects' remotes, which their clones share. */
  readonly remotes: readonly number[];
  /** The projects' names. An imported table or a deleted worktree may identify a project by nothing else. */
  readonly names: readonly string[];
  /** The ids of the target's tracked entries. */
  readonly entries: readonly string[];
  /** The clients that were named. Their tracked time that belongs to no project goes too. */
  readonly clients: readonly string[];
};

/** Anything that may belong to a forgotten chat or project: a thread, an ETA or a run. */
export type Owned = Location & {
  readonly chat: string | null;
  readonly name?: string | null;
  readonly events?: Packed;
};

/**
 * Tests whether something belongs to a forgotten chat or project. That includes anything that nem would have counted as
 * part of the project, such as a clone or a worktree.
 */
export class Forgotten {
  private constructor(
    private readonly keys: Set<number>,
    /** The repositories that the store still holds. Their names and remotes are never taken for forgotten ones. */
    private readonly kept: KnownRepositories,
    private readonly keptRemotes: ReadonlySet<number | null>,
  ) {}

  static async load(db: Db): Promise<Forgotten> {
    const keys = await loadKeys(db, "forgotten");
    const locations = db.selectFrom("chats").select(["project", "cwd", "remote"]).distinct();
    const kept = keys.size > 0 ? await locations.execute() : [];
    return new Forgotten(keys, collectKnownRepositories(kept), new Set(kept.map(({ remote }) => remote)));
  }

  /**
   * Returns a function that says which project each visit (a turn outside its chat's own repository) will belong to
   * once the target has been forgotten.
   */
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

  /** Whether a tracked entry was forgotten, itself or with its client. `covers` tests its project. */
  coversEntry({ id, client }: TrackedTimeRow): boolean {
    return this.keys.has(entryKey(id)) || (client !== null && this.keys.has(clientKey(client)));
  }

  /**
   * Records what new threads reveal of a forgotten repository: the path of a clone, which catches later threads from
   * there that have no remote, and the remote of a path that was forgotten without one.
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
    if (this.keys.has(chatKey(chat))) return true;
    if (!name || !events || !threadTraits(name).hasLocalId) return false;
    return listLocalChatKeys(chat, unpackEvents(events)).some((key) => this.keys.has(key));
  }

  coversLocation(location: Location): boolean {
    const { project, cwd, remote } = location;
    if (project === null) return false;
    if (remote && this.keys.has(remoteKey(remote))) return true;

    const repository = resolveRepository(location, {
      hasPath: (path) => this.hasPath(path) || this.kept.hasPath(path),
      hasName: (name) => this.keys.has(nameKey(name)) || this.kept.hasName(name),
    });
    // An earlier release may have recorded the project as the working folder itself, or as the folder just below
    // `worktrees/`.
    const formerPaths = cwd ? [normalisePath(cwd), normalisePath(cwd).replace(/(\/worktrees\/[^/]+)\/.*/, "$1")] : [];
    if ([project, repository, ...formerPaths].some((path) => this.hasPath(path))) return true;

    // A location whose remote is not forgotten is not matched by name or by a clone's path, since two repositories can
    // share a name, and a folder can later hold another repository.
    if (remote) return false;
    const name = lastPathParts(repository);
    const isByName = isPlaceless(repository) && this.keys.has(nameKey(name)) && !this.kept.hasName(name);
    return isByName || this.keys.has(cloneKey(project));
  }

  private hasPath(path: string): boolean {
    return this.keys.has(projectKey(path)) || this.keys.has(projectKey(comparablePath(path)));
  }
}

const chatKey = (chat: string): number => hashKey(`chat ${chat}`);
const entryKey = (id: string): number => hashKey(`tracked ${id}`);
const clientKey = (client: string): number => hashKey(`client ${client.toLowerCase()}`);
const projectKey = (path: string): number => hashKey(`project ${path}`);
const remoteKey = (remote: number): number => hashKey(`remote ${remote}`);
const nameKey = (name: string): number => hashKey(`name ${name.toLowerCase()}`);
// A `mentionKey` matches more spellings of a name than a `nameKey`. It is used only to keep the name out of timesheets,
// and never to keep a project out of the store.
const mentionKey = (form: string): number => hashKey(`mention ${form}`);
const cloneKey = (path: string): number => hashKey(`clone ${comparablePath(path)}`);

/** The keys by which a later import will recognise these stored chats. */
async function listChatKeys(db: Db, chats: readonly string[]): Promise<number[]> {
  const threads = groupBy(await loadThreadRows(db, chats), ({ chat }) => chat);
  // A chat from an imported table may have an id, such as `1`, that another table uses too. Such a chat is recognised
  // by its id together with its rows.
  const hasLocalId = (chat: string): boolean =>
    !isUniqueId(chat) && threads.get(chat)?.every(({ name }) => threadTraits(name).hasLocalId) === true;
  const ordinaryKeys = chats.filter((chat) => !hasLocalId(chat)).map(chatKey);
  const localThreads = await loadThreads(db, chats.filter(hasLocalId));
  const localKeys = localThreads.flatMap(({ chat, segments }) =>
    listLocalChatKeys(chat, joinReaders(unpackByReader(segments))),
  );
  return [...ordinaryKeys, ...localKeys];
}

function listProjectKeys({ projects, remotes, names }: ForgetTarget): number[] {
  return [
    ...[...projects, ...projects.map(comparablePath)].map(projectKey),
    ...remotes.map(remoteKey),
    ...names.map(nameKey),
  ];
}

function saveKeys(db: Db, keys: readonly number[]): Promise<void> {
  const rows = keys.map((key) => ({ key }));
  return upsertRows(db, "forgotten", rows);
}

/** A test for the names of forgotten projects. Undefined if nothing is forgotten. */
export async function loadForgottenNameTest(db: Db): Promise<HiddenNameTest | undefined> {
  const keys = await loadKeys(db, "forgotten");
  return keys.size > 0 ? (form) => keys.has(mentionKey(form)) : undefined;
}

/** A test for the chats that an import has kept out under the present config. */
export async function loadKeptOutTest(db: Db): Promise<(chat: string | null) => boolean> {
  const keys = await loadKeys(db, "excluded");
  return (chat) => keys.size > 0 && chat !== null && keys.has(chatKey(chat));
}

async function loadKeys(db: Db, table: "forgotten" | "excluded"): Promise<Set<number>> {
  const rows = await db.selectFrom(table).select("key").execute();
  return new Set(rows.map(({ key }) => key));
}

export async function markKeptOut(db: Db, keptOut: readonly string[], letIn: readonly string[]): Promise<void> {
  const rows = keptOut.map((chat) => ({ key: chatKey(chat) }));
  await upsertRows(db, "excluded", rows);
  const letInKeys = letIn.map(chatKey);
  if (letInKeys.length > 0) await db.deleteFrom("excluded").where("key", "in", anyOf(letInKeys)).execute();
}

export async function clearKeptOut(db: Db): Promise<void> {
  await db.deleteFrom("excluded").execute();
}

/** Records the target's keys, so that no later import brings it back. Call it while its threads are still stored. */
export async function markForgotten(db: Db, target: ForgetTarget, isFirstRelease: boolean): Promise<void> {
  const { chats, projects, names, entries, clients } = target;
  const chatKeys = isFirstRelease ? chats.map(chatKey) : await listChatKeys(db, chats);
  const mentions = [...names, ...projects].map((path) => canonicalForm(spellProject(lastPathParts(path))));
  const trackedKeys = [...entries.map(entryKey), ...clients.map(clientKey)];
  await saveKeys(db, [...chatKeys, ...listProjectKeys(target), ...trackedKeys, ...mentions.map(mentionKey)]);
}
