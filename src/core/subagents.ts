import type { ChatEvent } from "./events.js";
import { isOpener, isStep } from "./events.js";
import { hashRef } from "./hash.js";
import { LONGEST_PAUSE_MS } from "./turns.js";

/** A chat's subagents and teammates, each by the ref of its id, with the events that are its own work. */
export type Subagents = ReadonlyMap<number, readonly ChatEvent[]>;

export function collectSubagentWork(main: readonly ChatEvent[], threads: ReadonlyMap<string, readonly ChatEvent[]>): Subagents {
  if (threads.size === 0) return new Map();
  // A side question's file replays records of its parent.
  const seen = new Set(main.map(({ key }) => key));
  const isOwn = (event: ChatEvent): boolean => isStep(event) && !seen.has(event.key) && Boolean(seen.add(event.key));
  return new Map(
    [...threads].map(([name, events]) => [hashRef(name), events.filter(isOwn).sort((a, b) => a.atMs - b.atMs)]),
  );
}

/** The times of a subagent's events, in one list for each assignment. Between two assignments it was idle. */
export function splitIntoAssignments(events: readonly ChatEvent[]): number[][] {
  const assignments: number[][] = [];
  for (const [index, event] of events.entries()) {
    const before = events[index - 1];
    const isInstruction = event.kind === "note" || isOpener(event);
    const goesOn =
      before && !(isInstruction ? !isAtWork(before) || event.atMs - before.atMs > LONGEST_PAUSE_MS : hasEnded(before));
    if (goesOn) assignments.at(-1)?.push(event.atMs);
    else assignments.push([event.atMs]);
  }
  return assignments;
}

/** Whether a subagent has more to do after this event. */
export function isAtWork(event: ChatEvent): boolean {
  return !hasEnded(event) && event.kind !== "error" && (event.kind !== "reply" || event.more !== undefined);
}

function hasEnded({ kind }: ChatEvent): boolean {
  return kind === "end" || kind === "interrupt";
}
