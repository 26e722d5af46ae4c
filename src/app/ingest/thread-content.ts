/**
 * Makes what the store keeps of a thread that was read: its location, title and packed events. Readers say only which
 * folder an agent is in. Here each turn that starts in another repository is marked as a visit.
 */

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isTrunk } from "../../core/commits.js";
import { isOpener, isSubagent, type SourceEvent } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { isWithin, normalisePath } from "../../core/paths.js";
import { isProjectGuessed } from "../../core/projects.js";
import { sortAscending } from "../../core/statistics.js";
import type { FolderChange, Thread } from "../../sources/reading/reading.js";
import { defineState } from "../../sources/reading/state.js";
import { type FoundLocation, locate } from "../../sources/repository.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { packSourceEvents } from "../../store/packing.js";
import { listPrompts, screenTitle, type TitleState } from "./screen-titles.js";

/** What is remembered of a file from one pass to the next, beside its reader's own state. */
type ContentState = TitleState & {
  /** By chat, the folder in which it began. What is appended later belongs to the same project. */
  readonly startFolders: Map<string, StartFolder>;
  /** By chat, a hash of the branch that it last named in its own repository. None if that was the trunk. */
  readonly ownBranchKeys: Map<string, number>;
};

/** `root` is the repository's folder, if the agent recorded that. */
type StartFolder = { readonly cwd?: string; readonly root?: string };

/** The location in which a chat began. */
type Start = FoundLocation & { readonly root: string | undefined };

type ThreadContent = Omit<ThreadUpdate, "source" | "reader" | "mode">;

type LocatedEvents = { readonly events: readonly SourceEvent[]; readonly lastVisit?: FoundLocation };

export function createContentState(): ContentState {
  return { startFolders: new Map(), ownBranchKeys: new Map(), titleVerdicts: new Map(), isTitleChosen: false };
}

export const getContentState = defineState("content", createContentState);

/** Builds what is stored of a thread. `state` can be left out for a thread that is read whole, and only once. */
export function buildThreadContent(thread: Thread, state = createContentState()): ThreadContent {
  const { chat, name, metadata } = thread;
  const { cwd, root } = rememberStartFolder(thread, state);
  const location = cwd ? locate(cwd, { root, remote: metadata.remote }) : undefined;
  const { events, lastVisit } = locateTurns(thread, location && { ...location, root }, state);
  return {
    chat,
    name,
    ...(location ?? { project: null, cwd: null, remote: null }),
    isLocationCertain: root !== undefined || (cwd !== undefined && isAbsolute(cwd) && existsSync(cwd)),
    lastVisit,
    title: screenTitle(thread, state),
    prompts: listPrompts(thread, state),
    limits: thread.limits,
    fork: metadata.fork ? 1 : 0,
    events: packSourceEvents(withoutRepeats(events)),
  };
}

/** The first folder that any pass has seen for the thread's chat. */
function rememberStartFolder({ chat, metadata }: Thread, { startFolders }: ContentState): StartFolder {
  const known = startFolders.get(chat);
  if (known?.cwd !== undefined) return known;
  const start = { cwd: metadata.cwd, root: metadata.root || undefined };
  startFolders.set(chat, start);
  return start;
}

/** Drops each event whose key has come before, as when a compaction appends history again. */
function withoutRepeats(events: readonly SourceEvent[]): readonly SourceEvent[] {
  // Repeats are rare, and sorting proves that there are none in a fraction of the time that building a set takes.
  const sortedKeys = sortAscending(events.map(({ key }) => key));
  const hasRepeat = sortedKeys.some((key, index) => key === sortedKeys[index + 1]);
  if (!hasRepeat) return events;

  const seenKeys = new Set<number>();
  const firsts: SourceEvent[] = [];
  for (const event of events) {
    if (!seenKeys.has(event.key)) firsts.push(event);
    seenKeys.add(event.key);
  }
  return firsts;
}

/** The thread's events, with a `location` on each opener that is outside the repository in which the chat began. */
function locateTurns(thread: Thread, start: Start | undefined, { ownBranchKeys }: ContentState): LocatedEvents {
  const { chat, folderChanges } = thread;
  const events = thread.allEvents();
  const lastChange = folderChanges.at(-1);
  if (!start || !lastChange || isSubagent(thread.name)) return { events };

  const findVisit = createVisitFinder(start);
  let changesMade = 0;
  const located = events.map((event, position): SourceEvent => {
    const { data } = event;
    if (!isOpener(data)) return event;
    while ((folderChanges[changesMade]?.position ?? Infinity) <= position) changesMade++;
    const change = folderChanges[changesMade - 1];
    const location = change && findVisit(change);
    const branchKey = data.branch === undefined || isTrunk(data.branch) ? undefined : hashKey(data.branch);

    if (location && !mayBeInOwnRepository(location, start)) {
      // An agent may go on reporting the branch of the folder that it was started in, which is not a branch of the
      // visited repository.
      const isOwnBranch = branchKey !== undefined && branchKey === ownBranchKeys.get(chat);
      const branch = change?.keepsFirstBranch || isOwnBranch ? undefined : data.branch;
      return { ...event, data: { ...data, location, branch } };
    }

    if (branchKey !== undefined) ownBranchKeys.set(chat, branchKey);
    else if (data.branch !== undefined) ownBranchKeys.delete(chat);
    return location ? { ...event, data: { ...data, location } } : event;
  });
  return { events: located, lastVisit: findVisit(lastChange) ?? undefined };
}

/**
 * Makes a function that gives a folder's location, or null in the chat's own repository. Each folder is looked at once.
 */
function createVisitFinder(start: Start): (change: FolderChange) => FoundLocation | null {
  const visits = new Map<string, FoundLocation | null>([[start.cwd, null]]);
  return ({ cwd, root, remote }) => {
    if (!visits.has(cwd)) {
      const isBelowStart = isWithin(normalisePath(cwd), normalisePath(start.cwd));
      const inheritedRoot = isBelowStart ? start.root : undefined;
      const location = locate(cwd, { root: root ?? inheritedRoot, remote });
      visits.set(cwd, location.project === start.project ? null : location);
    }
    return visits.get(cwd) ?? null;
  };
}

/**
 * Whether an apparent visit may really be to a subfolder of the chat's own repository. Once a folder has been deleted,
 * git cannot tell whether it was a repository of its own.
 */
function mayBeInOwnRepository(visit: FoundLocation, start: Start): boolean {
  return visit.remote === null && isProjectGuessed(visit) && isWithin(visit.project, start.project);
}
