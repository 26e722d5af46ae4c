/** What `exclude`, `forget`, `store_titles` and `store_words` keep out of the store. */

import { groupBy } from "../../core/group-by.js";
import { withoutWords } from "../../core/text-features.js";
import { isOwnThread } from "../../core/threads.js";
import type { Owned } from "../../store/forgetting.js";
import { dropStrayParts, Forgotten, loadKeptOutTest, markKeptOut } from "../../store/forgetting.js";
import { dropLimitSamples } from "../../store/limit-samples.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { loadThreadRows } from "../../store/read-archive.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { Config } from "../config.js";
import { isExcluded } from "../exclusion.js";
import type { Store } from "../store.js";

type Test = (owned: Owned) => boolean;

/** Whether a hook's report, a subagent, an ETA or a run is unwanted: for where it ran, or for its chat. */
export async function loadUnwantedTest({ db, config }: Store, known?: Forgotten): Promise<Test> {
  const isUnwantedItself = ownTest(known ?? (await Forgotten.load(db)), config);
  const isKeptOut = await loadKeptOutTest(db);
  return (owned) => isUnwantedItself(owned) || isKeptOut(owned.chat);
}

function ownTest(forgotten: Forgotten, config: Config): Test {
  return (owned) => forgotten.covers(owned) || isExcluded(owned, config);
}

/**
 * A transcript is judged by where it began. If none of a chat's is wanted, neither are its subagents, hooks and ETAs,
 * wherever they ran and whenever they come. Returns the chats whose stored parts were dropped for that.
 */
export async function keepOutChats(
  { db, config }: Store,
  forgotten: Forgotten,
  threads: readonly ThreadUpdate[],
): Promise<string[]> {
  const isUnwanted = ownTest(forgotten, config);
  const isKeptOut = await loadKeptOutTest(db);
  const own = groupBy(
    threads.filter((thread) => isOwnThread(thread.name) && thread.mode !== "retract"),
    isUnwanted,
  );
  const wanted = new Set(own.get(false)?.map(({ chat }) => chat));
  const doubted = [...new Set(own.get(true)?.map(({ chat }) => chat))].filter(
    (chat) => !wanted.has(chat) && !isKeptOut(chat),
  );
  const stored = groupBy(doubted.length > 0 ? await loadThreadRows(db, doubted) : [], ({ chat }) => chat);
  const keptOut = doubted.filter(
    (chat) => !stored.get(chat)?.some((thread) => isOwnThread(thread.name) && !isUnwanted(thread)),
  );
  const strays = keptOut.filter((chat) => stored.get(chat)?.every((thread) => !isOwnThread(thread.name)));
  await markKeptOut(db, keptOut, [...wanted].filter(isKeptOut));
  await dropStrayParts(db, strays);
  // A status line can tell of a chat before anything else does.
  await dropLimitSamples(
    db,
    keptOut.filter((chat) => !stored.has(chat) || strays.includes(chat)),
  );
  return strays;
}

export function redact(thread: ThreadUpdate, { storeTitles, storeWords }: Config): ThreadUpdate {
  return {
    ...thread,
    title: storeTitles ? thread.title : null,
    events: storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
  };
}
