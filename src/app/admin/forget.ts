import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../../core/collections.js";
import { lastPathParts, remoteKey } from "../../core/paths.js";
import { isPlaceless } from "../../core/projects.js";
import { ALL_TIME } from "../../core/time/range.js";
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
import { STORE_FILE } from "../../store/open.js";
import { applyConfigToStore } from "../config/apply-to-store.js";
import { isExcluded } from "../config/exclusion.js";
import { chatRecordPath, recordsFolder } from "../eta-record.js";
import { sync } from "../ingest/import-files.js";
import { ingestSpool } from "../ingest/ingest.js";
import { lastLimitsPath } from "../ingest/spool-limits.js";
import { dropFailures } from "../live/failure-log.js";
import { followerFile } from "../live/follower-process.js";
import { dropNotices } from "../notify/outbox.js";
import { buildScope } from "../scope/open-scope.js";
import { SYNC_OPTION, TARGET_OPTION } from "../scope/options.js";
import { describeScope, listChatIds, type Scope } from "../scope/scope.js";
import type { Store } from "../store.js";
import { withStore } from "../store.js";
import { defineUseCase } from "../use-case.js";

/** What would go, and the step that makes it so. */
export type ForgetPlan = ForgetTarget & {
  readonly label: string;
  /** Other chats that repeat some of its turns, and will count them from now on. */
  readonly forks: readonly string[];
  /** How many turns other chats made in it. Only their times will be kept. */
  readonly turnsWithheld: number;
  /** How many turns its chats made in other projects, which lose them. */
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
  async run(host, { target, sync: syncs }): Promise<ForgetPlan> {
    if (!target) throw new UsageError("name the project or the chat to forget");
    return withStore(host, async (store) => {
      await (syncs === false ? ingestSpool(store) : sync(store, host));
      // What the config hides from reports is still in the store, and can be forgotten.
      const scope = await buildScope({ ...store, config: { ...store.config, exclude: [] } }, host, { target }).catch(
        (error) => {
          if (!(error instanceof Failure) || !isExcluded({ project: target }, store.config)) throw error;
          throw new Failure(`nothing of "${target}" is stored, since the config's "exclude" keeps it out.`);
        },
      );
      const unwanted = forgetTargetOf(scope);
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

function forgetTargetOf(scope: Scope): ForgetTarget {
  if (scope.target.is === "commits")
    throw new UsageError(
      `only a whole chat can be forgotten. ${scope.target.label} is in ${[...scope.target.commits.keys()].join(", ")}`,
    );
  const { target, history } = scope;
  const byFate = groupBy(history.chats, (chat) =>
    target.is === "projects" ? target.projects.has(chat.project) : target.is === "chat" && chat.id === target.chat.id,
  );
  const chats = byFate.get(true) ?? [];
  if (target.is !== "projects") return { chats: listChatIds(chats), projects: [], remotes: [], names: [] };

  // Worktrees of two projects can have been recorded under one guess, and one folder can have held two repositories.
  const kept = byFate.get(false) ?? [];
  const keptRepositories = new Set(kept.map(({ repository }) => repository));
  const keptRemotes = new Set(kept.map(({ remote }) => remote));
  const ofRuns = [...history.projects].flatMap(([path, project]) => (target.projects.has(project) ? path : []));
  const repositories = new Set([...chats.flatMap(({ repository }) => repository ?? []), ...ofRuns]);
  const projects = [...repositories].filter((path) => !keptRepositories.has(path));
  // A clone that was made on this disk has the repository's path for its remote.
  const remotes = new Set([...chats.flatMap(({ remote }) => remote ?? []), ...projects.map(remoteKey)]);
  const named = [
    ...projects.filter((path) => !isPlaceless(path)),
    ...[...target.projects].flatMap(({ path }) => path ?? []),
  ];
  return {
    chats: listChatIds(chats),
    projects,
    remotes: [...remotes].filter((remote) => !keptRemotes.has(remote)),
    names: named.map((path) => lastPathParts(path)),
  };
}

async function forgetOrFail(store: Store, unwanted: ForgetTarget): Promise<void> {
  const unclean = await forget(store, unwanted);
  if (unclean.length === 0) return;
  throw new Failure(
    `it is forgotten, but ${unclean.join(" and ")} could not be cleaned. ` +
      "Delete such a backup; a -wal file goes by itself once every nem has exited.",
  );
}

/** Removes it from the store, its backups, the spool, the log and nem's own ETA records. Returns the files that may still hold it. */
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
    // A backup that was cut off is no use to anyone.
    if (name.endsWith(".tmp")) rmSync(path, { force: true });
    else if (name.endsWith(".bak") && !(await eraseBackup(path, unwanted, withholdings))) unclean.push(path);
  }
  await erase(db, unwanted);
  await applyConfigToStore(store);
  // Reports that came meanwhile are refused now, and leave the spool.
  await ingestSpool(store);
  // A follower that has not seen the erasure yet may have written these again meanwhile, so they go last.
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
    return false;
  } finally {
    await backup.destroy();
  }
}
