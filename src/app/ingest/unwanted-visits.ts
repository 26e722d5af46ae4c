/** Keeps out what a wanted chat did in a project that is excluded or forgotten. */

import type { Location } from "../../core/location.js";
import { isOwnThread } from "../../core/threads.js";
import { createVisitJudge, findUnwantedRuns, type VisitJudge, withhold } from "../../core/withholding.js";
import type { Forgotten } from "../../store/forgetting.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { loadThreadRows } from "../../store/read-archive.js";
import { findWithheldChats, hasVisits, listThreadLocations } from "../../store/withheld-turns.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { isExcluded } from "../exclusion.js";
import type { Store } from "../store.js";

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
