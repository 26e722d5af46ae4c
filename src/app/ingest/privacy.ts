/** What `exclude`, `forget`, `store_titles` and `store_words` keep out of the store. */

import { groupBy } from "../../core/collections.js";
import { isOwnThread } from "../../core/events.js";
import { withoutWords } from "../../core/privacy/text-features.js";
import { createVisitJudge, findUnwantedRuns, type VisitJudge, withhold } from "../../core/privacy/withholding.js";
import type { Location } from "../../core/projects.js";
import { dropLimitSamples } from "../../store/archive/limit-samples.js";
import { loadThreadRows } from "../../store/archive/read-threads.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { dropStrayParts } from "../../store/forgetting/erase.js";
import { Forgotten, loadKeptOutTest, markKeptOut, type Owned } from "../../store/forgetting/forgotten.js";
import { findWithheldChats, hasVisits, listThreadLocations } from "../../store/forgetting/withheld-turns.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { isExcluded } from "../config/exclusion.js";
import type { Config } from "../config/settings.js";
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

/** Keeps out what a wanted chat did in a project that is excluded or forgotten. */

/** For each thread that has been in such a project, what may be stored in its place: itself without those turns' details and its title, or nothing. */
export async function screenVisits(
  { db, config }: Store,
  forgotten: Forgotten,
  threads: readonly ThreadUpdate[],
): Promise<Map<ThreadUpdate, ThreadUpdate[]>> {
  const screened = new Map<ThreadUpdate, ThreadUpdate[]>();
  if (config.exclude.length === 0 && forgotten.isEmpty) return screened;
  const isUnwanted = (location: Location): boolean =>
    forgotten.coversLocation(location) || isExcluded(location, config);

  const held = await loadThreadRows(db, new Set(threads.map(({ chat }) => chat)));
  const starts = new Map(
    [...threads, ...held].filter(({ name }) => isOwnThread(name)).map((thread) => [thread.chat, thread]),
  );
  const screen = (thread: ThreadUpdate, judge: VisitJudge): ThreadUpdate[] | undefined => {
    if (isOwnThread(thread.name)) return withholdTurns(thread, (visit) => judge(visit, thread) === "unwanted");
    return judge(thread, starts.get(thread.chat) ?? thread) === "unwanted" ? [] : undefined;
  };

  // A title may come long after the visit that it tells of.
  const retitled = threads.filter(({ mode, title }) => mode === "append" && title !== null);
  const withheldChats = await findWithheldChats(
    db,
    retitled.map(({ chat }) => chat),
  );
  for (const thread of retitled) if (withheldChats.has(thread.chat)) screened.set(thread, [{ ...thread, title: null }]);

  // A project that the store keeps can only clear a visit, so the list of them is not loaded for a hook that needs none.
  const strictJudge = createVisitJudge(isUnwanted, []);
  const suspects = threads.filter((thread) => screen(thread, strictJudge));
  if (suspects.length === 0) return screened;
  const kept = [...(await listThreadLocations(db)), ...threads].filter(({ name }) => isOwnThread(name));
  const judge = createVisitJudge(isUnwanted, kept);
  for (const thread of suspects) {
    const allowed = screen(thread, judge);
    if (allowed) screened.set(thread, allowed);
  }
  return screened;
}

/** Undefined if the thread has not been in an unwanted place. */
function withholdTurns(thread: ThreadUpdate, isUnwanted: (visit: Location) => boolean): ThreadUpdate[] | undefined {
  const events = hasVisits(thread.events) ? unpackEvents(thread.events) : [];
  const unwanted = new Set(findUnwantedRuns(events, isUnwanted).flat());
  const untitled = { ...thread, title: null };
  if (unwanted.size === 0) return thread.lastVisit && isUnwanted(thread.lastVisit) ? [untitled] : undefined;
  return [{ ...untitled, events: packEvents(events.map((event) => (unwanted.has(event) ? withhold(event) : event))) }];
}
