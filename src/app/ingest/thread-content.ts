import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isTrunk } from "../../core/commits.js";
import { isOpener, isSubagent, type SourceEvent } from "../../core/events.js";
import { text } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { isWithin, normalisePath } from "../../core/paths.js";
import { isProjectGuessed } from "../../core/projects.js";
import { sortAscending } from "../../core/statistics.js";
import type { FolderChange, Memory, Thread } from "../../sources/reading/reading.js";
import { type FoundLocation, locate } from "../../sources/repository.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { packSourceEvents } from "../../store/packing.js";
import { listPrompts, screenTitle } from "./titles.js";

/** What the store keeps of a thread that was read. */
export function buildThreadContent(thread: Thread, memory: Memory): Omit<ThreadUpdate, "source" | "reader" | "mode"> {
  const { chat, name, metadata } = thread;
  // A chat's project is where it began, and what is appended later must be known to belong there.
  if (memory[`cwd ${chat}`] === undefined)
    [memory[`cwd ${chat}`], memory[`root ${chat}`]] = [metadata.cwd, metadata.root];
  const [cwd, root] = [text(memory[`cwd ${chat}`]), text(memory[`root ${chat}`]) || undefined];
  const location = cwd ? locate(cwd, { root, remote: metadata.remote }) : undefined;
  const { events, lastVisit } = locateTurns(thread, location && { ...location, root }, memory);
  return {
    chat,
    name,
    ...(location ?? { project: null, cwd: null, remote: null }),
    isLocationCertain: root !== undefined || (isAbsolute(cwd) && existsSync(cwd)),
    lastVisit,
    title: screenTitle(thread, memory),
    prompts: listPrompts(thread, memory),
    limits: thread.limits,
    fork: metadata.fork ? 1 : 0,
    events: packSourceEvents(withoutRepeats(events)),
  };
}

/** Compaction can append history again. That is rare, and a sort shows it in a fraction of the time that a set takes. */
function withoutRepeats(events: readonly SourceEvent[]): readonly SourceEvent[] {
  if (sortAscending(events.map(({ key }) => key)).every((key, at, sorted) => key !== sorted[at + 1])) return events;
  const keys = new Set<number>();
  return events.filter(({ key }) => !keys.has(key) && keys.add(key));
}

/** Readers only say which folder an agent is in. Here each turn that starts in another repository is marked as a visit. */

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
