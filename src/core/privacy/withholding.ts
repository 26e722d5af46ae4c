/**
 * Strips the turns that ran in an excluded or forgotten project. The store keeps only as much of such a turn as it
 * needs to leave the neighbouring turns unchanged.
 */

import { type ChatEvent, isOpener } from "../events.js";
import { comparablePath } from "../paths.js";
import type { Location } from "../projects.js";
import { listVisitedRepositories } from "../visits.js";

/** Every field that says where work was done, with what, or what it was about. */
const BLANKS = {
  location: undefined,
  branch: undefined,
  features: undefined,
  program: undefined,
  name: undefined,
  label: undefined,
  model: undefined,
  mode: undefined,
  effort: undefined,
  version: undefined,
  tokens: undefined,
} as const;

/**
 * Strips an event of the details in `BLANKS`, and keeps its time and kind. A commit or a pull request becomes an empty
 * `usage` event with the same key, so that a later copy of it is still recognised.
 */
export function withhold(event: ChatEvent): ChatEvent {
  const { key, atMs, ref, stated } = event;
  if (event.kind === "commit" || event.kind === "pr") return { key, atMs, ref, kind: "usage", withheld: true };
  return {
    ...event,
    ...BLANKS,
    ...("tool" in event && { tool: "unknown" }),
    stated: stated?.turn ? { ...stated, turn: { ...stated.turn, branch: undefined, model: undefined } } : stated,
    withheld: true,
  };
}

/**
 * The stretches of events to withhold. Each runs from an opener in an unwanted location up to the next opener that is
 * not in one.
 */
export function findUnwantedStretches(
  events: readonly ChatEvent[],
  isUnwanted: (visit: Location) => boolean,
): ChatEvent[][] {
  const stretches: ChatEvent[][] = [];
  let current: ChatEvent[] | undefined;
  for (const event of events) {
    if (isOpener(event)) {
      if (!event.location || !isUnwanted(event.location)) {
        current = undefined;
      } else if (!current) {
        current = [];
        stretches.push(current);
      }
    }
    current?.push(event);
  }
  return stretches;
}

/**
 * The project that a visit (a turn outside its chat's repository) belongs to: an `unwanted` one, some `other` project
 * in the store, or else the chat's `own`.
 */
type VisitOwner = "unwanted" | "other" | "own";

export type VisitJudge = (visit: Location, start: Location) => VisitOwner;

/**
 * Makes a function that decides which project a visit belongs to. `kept` are the locations in which the store's chats
 * began. If the visited folder may lie in several repositories, the innermost known one decides.
 */
export function createVisitJudge(isUnwanted: (location: Location) => boolean, kept: readonly Location[]): VisitJudge {
  const keptPaths = new Set<string>();
  for (const { project } of kept) {
    if (project !== null) keptPaths.add(comparablePath(project));
  }
  return (visit, start) => {
    for (const project of listVisitedRepositories(visit, start)) {
      if (isUnwanted(project === visit.project ? visit : { project })) return "unwanted";
      if (project === start.project) return "own";
      if (keptPaths.has(comparablePath(project))) return "other";
    }
    return "own";
  };
}
