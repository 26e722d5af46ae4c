/** What `exclude`, `forget`, `store_titles` and `store_words` keep out of the store. */

import { groupBy } from "../../core/group-by.js";
import type { Location } from "../../core/location.js";
import { normalised } from "../../core/paths.js";
import { withoutWords } from "../../core/text-features.js";
import { HOOK_THREAD, isSubagent } from "../../core/threads.js";
import type { Owned } from "../../store/forgetting.js";
import { dropStrayParts, forgottenTest, keptOutTest, markKeptOut } from "../../store/forgetting.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { threadRowsOf } from "../../store/read-archive.js";
import type { ThreadRow } from "../../store/schema.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { Config } from "../config.js";
import { isExcluded } from "../exclusion.js";
import type { Store } from "../store.js";

type Test = (owned: Owned & Location) => boolean;

/** Whether a hook's report, a subagent or an ETA is unwanted: for where it ran, or for its chat. */
export async function unwantedTest(store: Store): Promise<Test> {
  const [isUnwantedItself, isKeptOut] = [await ownTest(store), await keptOutTest(store.db)];
  return (owned) => isUnwantedItself(owned) || isKeptOut(owned.chat);
}

async function ownTest({ db, config }: Store): Promise<Test> {
  const isForgotten = await forgottenTest(db);
  // An earlier release may have recorded the project as the folder itself, or as the one just below a pool of worktrees.
  const recordedAs = ({ project, cwd }: Location): (string | null)[] =>
    cwd ? [project, normalised(cwd), normalised(cwd).replace(/(\/worktrees\/[^/]+)\/.*/, "$1")] : [project];
  return (owned) =>
    recordedAs(owned).some((project) => isForgotten({ chat: owned.chat, project })) || isExcluded(owned, config);
}

/**
 * A transcript is judged by where it began. If none of a chat's is wanted, neither are its subagents, hooks and ETAs,
 * wherever they ran and whenever they come. Returns the chats whose stored parts were dropped for that.
 */
export async function keepOutChats(store: Store, threads: readonly ThreadUpdate[]): Promise<string[]> {
  const { db } = store;
  const [isUnwanted, isKeptOut] = [await ownTest(store), await keptOutTest(db)];
  const own = groupBy(
    threads.filter((thread) => isOwnThread(thread) && thread.mode !== "retract"),
    isUnwanted,
  );
  const wanted = new Set(own.get(false)?.map(({ chat }) => chat));
  const doubted = [...new Set(own.get(true)?.map(({ chat }) => chat))].filter(
    (chat) => !wanted.has(chat) && !isKeptOut(chat),
  );
  const stored = groupBy(doubted.length > 0 ? await threadRowsOf(db, doubted) : [], ({ chat }) => chat);
  const keptOut = doubted.filter(
    (chat) => !stored.get(chat)?.some((thread) => isOwnThread(thread) && !isUnwanted(thread)),
  );
  const strays = keptOut.filter((chat) => stored.get(chat)?.every((thread) => !isOwnThread(thread)));
  await markKeptOut(db, keptOut, [...wanted].filter(isKeptOut));
  await dropStrayParts(db, strays);
  return strays;
}

function isOwnThread({ name }: ThreadRow): boolean {
  return !isSubagent(name) && name !== HOOK_THREAD;
}

export function redacted(thread: ThreadUpdate, { storeTitles, storeWords }: Config): ThreadUpdate {
  return {
    ...thread,
    title: storeTitles ? thread.title : null,
    events: storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
  };
}
