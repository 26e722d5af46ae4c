/** `nem forget`: works out what belongs to a project or a chat, and erases it from everywhere in the data folder. */

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runUnmeasured } from "../../core/collections.js";
import { lastPathParts, remoteKey } from "../../core/paths.js";
import type { Project } from "../../core/projects.js";
import { ALL_TIME } from "../../core/time/time-range.js";
import { isPlaceless } from "../../core/worktrees.js";
import { STORE_FILE } from "../../platform/app-folders.js";
import { Failure, UsageError } from "../../platform/errors.js";
import { openSqlite } from "../../platform/sqlite.js";
import { listWrittenEtas } from "../../store/archive/etas.js";
import { listChatsSharingTurns } from "../../store/derivation/relatives.js";
import { connect } from "../../store/driver.js";
import {
  addDependentChats,
  buildMentionPattern,
  erase,
  findTargetVisits,
  scrub,
  scrubIfNeeded,
} from "../../store/forgetting/erase.js";
import type { ForgetTarget } from "../../store/forgetting/forgotten.js";
import type { Withholding } from "../../store/forgetting/withheld-turns.js";
import { applyConfigToStore } from "../config/apply-to-store.js";
import { isExcluded } from "../config/exclusion.js";
import { chatRecordPath, recordsFolder } from "../eta-record.js";
import type { Host } from "../host.js";
import { sync } from "../ingest/import-files.js";
import { ingestSpool } from "../ingest/ingest.js";
import { lastLimitsPath } from "../ingest/spool-limits.js";
import { dropFailures } from "../live/failure-log.js";
import { followerFile } from "../live/follower-process.js";
import { dropNotices } from "../notify/outbox.js";
import type { History } from "../scope/history.js";
import { buildScope } from "../scope/open-scope.js";
import { SYNC_OPTION, TARGET_OPTION } from "../scope/options.js";
import { describeScope, listChatIds, type Scope } from "../scope/scope.js";
import { listTargetedEntries } from "../scope/tracked-time.js";
import type { Store } from "../store.js";
import { withStore } from "../store.js";
import { defineUseCase } from "../use-case.js";

/** What would be erased, to show to the user before `apply` erases it. */
export type ForgetPlan = ForgetTarget & {
  readonly label: string;
  /** Other chats that repeat some of the target's turns, and will count those turns from now on. */
  readonly forks: readonly string[];
  /**
   * How many turns ran in the forgotten project but belong to chats that stay. Only those turns' times will be kept.
   */
  readonly turnsWithheld: number;
  /** How many turns the forgotten chats made in other projects, which will lose them. */
  readonly turnsElsewhere: number;
  apply(): Promise<void>;
};

export const planForget = defineUseCase({
  name: "forget",
  summary: "Remove a project or a chat for good",
  options: {
    target: {
      ...TARGET_OPTION.target,
      describe: "A project, a client, a path, or a chat's id or its start",
      required: true,
    },
    ...SYNC_OPTION,
  },
  async run(host, { target, sync: shouldSync }): Promise<ForgetPlan> {
    if (!target) throw new UsageError("name the project or the chat to forget");
    return withStore(host, async (store) => {
      if (shouldSync === false) await ingestSpool(store);
      else await sync(store, host);
      const scope = await buildUnhiddenScope(store, host, target);
      const unwanted = buildForgetTarget(scope);
      const own = new Set(unwanted.chats);
      const forks = (await listChatsSharingTurns(store.db, unwanted.chats)).filter((chat) => !own.has(chat));
      const { turnsWithheld, turnsElsewhere } = await findTargetVisits(store.db, unwanted);
      return {
        ...unwanted,
        forks,
        turnsWithheld,
        turnsElsewhere,
        label: describeScope(scope),
        apply: () => withStore(host, (open) => forgetOrFail(open, unwanted)),
      };
    });
  },
});

/**
 * The target's scope with `exclude` ignored, since what the config hides may still be in the store, and can be
 * forgotten.
 */
async function buildUnhiddenScope(store: Store, host: Host, target: string): Promise<Scope> {
  try {
    return await buildScope({ ...store, config: { ...store.config, exclude: [] } }, host, { target });
  } catch (error) {
    if (!(error instanceof Failure) || !isExcluded({ project: target }, store.config)) throw error;
    throw new Failure(`nothing of "${target}" is stored, since the config's "exclude" keeps it out.`);
  }
}

const NOTHING: ForgetTarget = { chats: [], projects: [], remotes: [], names: [], entries: [], clients: [] };

function buildForgetTarget(scope: Scope): ForgetTarget {
  const { target, history } = scope;
  switch (target.is) {
    case "commits":
      throw new UsageError(
        `only a whole chat can be forgotten. ${target.label} is in ${[...target.commits.keys()].join(", ")}`,
      );
    case "projects":
      return {
        ...buildProjectsForgetTarget(history, target.projects),
        entries: listTargetedEntries(scope).map(({ id }) => id),
        clients: [...(target.clients ?? [])],
      };
    case "chat":
      return { ...NOTHING, chats: [target.chat.id] };
    case "everything":
      // The command requires a target, so this is never reached. It must not mean "forget all".
      return NOTHING;
  }
}

/**
 * Lists what to erase for some projects. A path or a remote is forgotten only if no remaining chat has it too:
 * worktrees of two projects may have been recorded under one path, and one folder may have contained two repositories
 * in turn.
 */
function buildProjectsForgetTarget(
  history: History,
  unwanted: ReadonlySet<Project>,
): Omit<ForgetTarget, "entries" | "clients"> {
  const chats = history.chats.filter(({ project }) => unwanted.has(project));
  const kept = history.chats.filter(({ project }) => !unwanted.has(project));

  const paths = new Set(chats.map(({ repository }) => repository).filter((path) => path !== null));
  // A project's path may also be known only from tracked time, or from a `nem run` that made no chat.
  for (const [path, project] of history.projects) if (unwanted.has(project)) paths.add(path);
  for (const { repository } of kept) if (repository !== null) paths.delete(repository);
  const projects = [...paths];

  const entries = history.trackedEntries.filter(({ project }) => project !== null && unwanted.has(project));
  // A clone that was made on this disk has the repository's path for its remote.
  const remotes = new Set([
    ...[...chats, ...entries].flatMap(({ remote }) => remote ?? []),
    ...projects.map(remoteKey),
  ]);
  const keptRemotes = new Set(kept.map(({ remote }) => remote));

  const namedPaths = projects.filter((path) => !isPlaceless(path));
  for (const { path } of unwanted) if (path !== null) namedPaths.push(path);
  return {
    chats: listChatIds(chats),
    projects,
    remotes: [...remotes].filter((remote) => !keptRemotes.has(remote)),
    names: namedPaths.map((path) => lastPathParts(path)),
  };
}

async function forgetOrFail(store: Store, unwanted: ForgetTarget): Promise<void> {
  const unclean = await runUnmeasured(["Forgetting", store.onProgress], "blocking", () => forget(store, unwanted));
  if (unclean.length === 0) return;
  throw new Failure(
    `it is forgotten, but ${unclean.join(" and ")} could not be cleaned. ` +
      "Delete such a backup; a -wal file goes by itself once every nem has exited.",
  );
}

/**
 * Erases the target from the store, its backups, the spool, the log and nem's own ETA records. Returns the files that
 * may still hold it.
 */
async function forget(store: Store, listed: ForgetTarget): Promise<string[]> {
  const { db, dataFolder } = store;
  const unwanted = await addDependentChats(db, listed);
  const chats = new Set(unwanted.chats);
  const records = (await listWrittenEtas(db, ALL_TIME))
    .filter(({ chat, project }) => chats.has(chat ?? "") || unwanted.projects.includes(project ?? ""))
    .map(({ file }) => file)
    .filter((file) => file.startsWith(recordsFolder(dataFolder)));
  for (const file of [...records, ...unwanted.chats.map((chat) => chatRecordPath(dataFolder, chat))])
    rmSync(file, { force: true });
  for (const chat of chats) rmSync(lastLimitsPath(dataFolder, chat), { force: true });

  const { withholdings } = await findTargetVisits(store.db, unwanted);
  const unclean: string[] = [];
  for (const name of readdirSync(dataFolder).filter((file) => file.startsWith(`${STORE_FILE}.`))) {
    const path = join(dataFolder, name);
    // A `.tmp` file is a backup that was cut off midway, and is of no use.
    if (name.endsWith(".tmp")) rmSync(path, { force: true });
    else if (name.endsWith(".bak") && !(await eraseBackup(path, unwanted, withholdings))) unclean.push(path);
  }
  await erase(db, unwanted);
  await applyConfigToStore(store);
  // Ingesting refuses any report on the target that a hook has spooled meanwhile, and so clears it from the spool.
  await ingestSpool(store);
  // Notices, statuses and log lines are erased last, since a follower may write them again until it has seen the
  // erasure.
  const names = unwanted.projects.map((path) => lastPathParts(path));
  dropNotices(dataFolder, ({ chat, project }) =>
    chat === null ? names.includes(lastPathParts(project ?? "")) : chats.has(chat),
  );
  rmSync(followerFile(dataFolder, "statuses"), { force: true });
  dropFailures(dataFolder, buildMentionPattern([...unwanted.chats, ...unwanted.projects]));
  return (await scrubIfNeeded(db)) ? unclean : [...unclean, join(dataFolder, `${STORE_FILE}-wal`)];
}

async function eraseBackup(
  path: string,
  unwanted: ForgetTarget,
  withholdings: readonly Withholding[],
): Promise<boolean> {
  const backup = connect(openSqlite(path));
  try {
    await erase(backup, unwanted, withholdings);
    return await scrub(backup);
  } catch {
    // The caller names a backup that could not be cleaned, so that the user can delete it.
    return false;
  } finally {
    await backup.destroy();
  }
}
