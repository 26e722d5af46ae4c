/** What `exclude`, `forget`, `store_titles` and `store_words` keep out of the store. */

import { groupBy } from "../../core/collections.js";
import { isOwnThread } from "../../core/events.js";
import { withoutWords } from "../../core/privacy/text-features.js";
import { createVisitJudge, findUnwantedStretches, type VisitJudge, withhold } from "../../core/privacy/withholding.js";
import type { Location } from "../../core/projects.js";
import { dropLimitSamples } from "../../store/archive/limit-samples.js";
import { loadThreadRows } from "../../store/archive/read-threads.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { dropStrayParts } from "../../store/forgetting/erase.js";
import { type Forgotten, loadKeptOutTest, markKeptOut, type Owned } from "../../store/forgetting/forgotten.js";
import { findWithheldChats, hasVisits, listThreadLocations } from "../../store/forgetting/withheld-turns.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { isExcluded } from "../config/exclusion.js";
import type { Config } from "../config/settings.js";
import type { Store } from "../store.js";

export type UnwantedTest = (owned: Owned) => boolean;

/**
 * Makes the test of whether a thread, an ETA, a run or a limit sample must stay out of the store, either because of the
 * place where it was made or because of its chat.
 */
export async function loadUnwantedTest({ db, config }: Store, forgotten: Forgotten): Promise<UnwantedTest> {
  const isKeptOut = await loadKeptOutTest(db);
  return (owned) => isForgottenOrExcluded(owned, forgotten, config) || isKeptOut(owned.chat);
}

function isForgottenOrExcluded(owned: Owned, forgotten: Forgotten, config: Config): boolean {
  return forgotten.covers(owned) || isExcluded(owned, config);
}

/**
 * Marks a chat as kept out if all its transcripts began in a forgotten or excluded place. Its subagents, hooks and ETAs
 * are then refused too, wherever they ran and whenever they arrive. Returns the chats for which some of those had
 * already been stored, and have now been dropped.
 */
export async function keepOutChats(
  { db, config }: Store,
  forgotten: Forgotten,
  threads: readonly ThreadUpdate[],
): Promise<string[]> {
  const isUnwanted = (thread: Owned): boolean => isForgottenOrExcluded(thread, forgotten, config);
  const isKeptOut = await loadKeptOutTest(db);

  const wanted = new Set<string>();
  const unwanted = new Set<string>();
  for (const thread of threads) {
    if (!isOwnThread(thread.name) || thread.mode === "retract") continue;
    if (isUnwanted(thread)) unwanted.add(thread.chat);
    else wanted.add(thread.chat);
  }

  // The store may hold another transcript of the same chat, which began in a wanted place.
  const candidates = [...unwanted].filter((chat) => !wanted.has(chat) && !isKeptOut(chat));
  const heldRows = candidates.length > 0 ? await loadThreadRows(db, candidates) : [];
  const heldByChat = groupBy(heldRows, ({ chat }) => chat);
  const keptOut: string[] = [];
  const withoutHeldTranscript: string[] = [];
  for (const chat of candidates) {
    const heldTranscripts = heldByChat.get(chat)?.filter(({ name }) => isOwnThread(name)) ?? [];
    if (heldTranscripts.every(isUnwanted)) keptOut.push(chat);
    if (heldTranscripts.length === 0) withoutHeldTranscript.push(chat);
  }

  const letBackIn = [...wanted].filter(isKeptOut);
  await markKeptOut(db, keptOut, letBackIn);
  const withStrayParts = withoutHeldTranscript.filter((chat) => heldByChat.has(chat));
  await dropStrayParts(db, withStrayParts);
  // A status line can report usage limits for a chat of which nothing else is stored yet.
  await dropLimitSamples(db, withoutHeldTranscript);
  return withStrayParts;
}

/** Applies `store_titles` and `store_words`. */
export function redact(thread: ThreadUpdate, { storeTitles, storeWords }: Config): ThreadUpdate {
  return {
    ...thread,
    title: storeTitles ? thread.title : null,
    events: storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
  };
}

/**
 * Keeps out what a wanted chat did while it visited an excluded or forgotten project. Maps each thread with such a
 * visit to what may be stored in its place: a copy without its title and the details of those turns, or nothing.
 */
export async function screenVisits(
  { db, config }: Store,
  forgotten: Forgotten,
  threads: readonly ThreadUpdate[],
): Promise<Map<ThreadUpdate, ThreadUpdate[]>> {
  const substitutes = new Map<ThreadUpdate, ThreadUpdate[]>();
  if (config.exclude.length === 0 && forgotten.isEmpty) return substitutes;
  const isUnwanted = (location: Location): boolean =>
    forgotten.coversLocation(location) || isExcluded(location, config);

  const held = await loadThreadRows(db, new Set(threads.map(({ chat }) => chat)));
  const transcripts = [...threads, ...held].filter(({ name }) => isOwnThread(name));
  const startsByChat = new Map(transcripts.map((thread) => [thread.chat, thread]));
  const findSubstitute = (thread: ThreadUpdate, judge: VisitJudge): ThreadUpdate[] | undefined => {
    if (isOwnThread(thread.name)) return withholdTurns(thread, (visit) => judge(visit, thread) === "unwanted");
    const start = startsByChat.get(thread.chat) ?? thread;
    return judge(thread, start) === "unwanted" ? [] : undefined;
  };

  // An agent may give a chat its title long after the visit that the title describes.
  const retitled = threads.filter(({ mode, title }) => mode === "append" && title !== null);
  const retitledChats = retitled.map(({ chat }) => chat);
  const withheldChats = await findWithheldChats(db, retitledChats);
  for (const thread of retitled) {
    if (withheldChats.has(thread.chat)) substitutes.set(thread, [{ ...thread, title: null }]);
  }

  // Knowing the store's other projects can turn an unwanted visit into a wanted one, but never the reverse. So they are
  // loaded only if some visit looks unwanted without them, which saves most hooks the query.
  const strictJudge = createVisitJudge(isUnwanted, []);
  const suspects = threads.filter((thread) => findSubstitute(thread, strictJudge) !== undefined);
  if (suspects.length === 0) return substitutes;
  const keptLocations = [...(await listThreadLocations(db)), ...threads].filter(({ name }) => isOwnThread(name));
  const judge = createVisitJudge(isUnwanted, keptLocations);
  for (const thread of suspects) {
    const substitute = findSubstitute(thread, judge);
    if (substitute) substitutes.set(thread, substitute);
  }
  return substitutes;
}

/** A copy of a thread without its title and its unwanted turns' details. Undefined if it made no unwanted visit. */
function withholdTurns(thread: ThreadUpdate, isUnwanted: (visit: Location) => boolean): ThreadUpdate[] | undefined {
  const events = hasVisits(thread.events) ? unpackEvents(thread.events) : [];
  const unwanted = new Set(findUnwantedStretches(events, isUnwanted).flat());
  const untitled = { ...thread, title: null };
  if (unwanted.size > 0) {
    const allowed = events.map((event) => (unwanted.has(event) ? withhold(event) : event));
    return [{ ...untitled, events: packEvents(allowed) }];
  }
  const endsInUnwantedPlace = thread.lastVisit !== undefined && isUnwanted(thread.lastVisit);
  return endsInUnwantedPlace ? [untitled] : undefined;
}
