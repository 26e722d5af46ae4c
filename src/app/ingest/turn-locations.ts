/** Readers only say which folder an agent is in. Here each turn that starts in another repository is marked as a visit. */

import { isTrunk } from "../../core/commits.js";
import { isOpener, type SourceEvent } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { isProjectGuessed } from "../../core/location.js";
import { isWithin, normalisePath } from "../../core/paths.js";
import { isSubagent } from "../../core/threads.js";
import type { Memory, FolderChange, Thread } from "../../sources/reading/reading.js";
import { type FoundLocation, locate } from "../../sources/repository.js";

/** Where a chat began, with the repository's folder if the agent recorded that. */
export type Start = FoundLocation & { readonly root: string | undefined };

type Located = { readonly events: readonly SourceEvent[]; readonly lastVisit?: FoundLocation };

/** The thread's events, with a `location` on each opener that is outside the repository in which the chat began. */
export function locateTurns(thread: Thread, start: Start | undefined, memory: Memory): Located {
  const events = thread.allEvents();
  const { folderChanges: moves } = thread;
  const lastMove = moves.at(-1);
  if (!start || !lastMove || isSubagent(thread.name)) return { events };

  const findVisit = createVisitFinder(start);
  const ownBranch = `own branch ${thread.chat}`;
  let movesMade = 0;
  const located = events.map((event, position): SourceEvent => {
    const { data } = event;
    if (!isOpener(data)) return event;
    while ((moves[movesMade]?.position ?? Infinity) <= position) movesMade++;
    const move = moves[movesMade - 1];
    const location = move && findVisit(move);
    const branchKey = data.branch === undefined || isTrunk(data.branch) ? undefined : hashKey(data.branch);
    if (!location || mayBeInOwnRepository(location, start)) {
      if (data.branch !== undefined) memory[ownBranch] = branchKey;
      return location ? { ...event, data: { ...data, location } } : event;
    }
    // A client may go on naming the branch of the folder that it was started in.
    const isLeftOver = move?.keepsFirstBranch || (branchKey !== undefined && branchKey === memory[ownBranch]);
    return { ...event, data: { ...data, location, branch: isLeftOver ? undefined : data.branch } };
  });
  return { events: located, lastVisit: findVisit(lastMove) ?? undefined };
}

/** Gives a folder's location, or null if that is in the chat's own repository. It looks at each folder once. */
function createVisitFinder(start: Start): (move: FolderChange) => FoundLocation | null {
  const visits = new Map<string, FoundLocation | null>([[start.cwd, null]]);
  return ({ cwd, root, remote }) => {
    if (!visits.has(cwd)) {
      const isBelowStart = isWithin(normalisePath(cwd), normalisePath(start.cwd));
      const location = locate(cwd, { root: root ?? (isBelowStart ? start.root : undefined), remote });
      visits.set(cwd, location.project === start.project ? null : location);
    }
    return visits.get(cwd) ?? null;
  };
}

/** Once a folder has gone, git cannot tell whether it was only a part of the repository above it. */
function mayBeInOwnRepository(visit: FoundLocation, start: Start): boolean {
  return visit.remote === null && isProjectGuessed(visit) && isWithin(visit.project, start.project);
}
