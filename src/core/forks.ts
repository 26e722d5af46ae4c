import type { ChatEvent } from "./events.js";
import { isOpener } from "./events.js";

/** Runs of a chat's main events that another chat owns, each from an index up to another. */
export type Inherited = readonly (readonly [from: number, to: number])[];

type Relative = { readonly id: string; readonly fork: boolean; readonly main: readonly ChatEvent[] };

/** Gives the history that chats share to the first of them, so that each event is counted once. Hidden chats come last. */
export function assignSharedHistory(
  relatives: readonly Relative[],
  hidden: ReadonlySet<string> = new Set(),
): Map<string, Inherited> {
  const owned = new Set<number>();
  const inheritance = new Map<string, Inherited>();
  for (const { id, main, fork } of relatives.toSorted(
    (a, b) => Number(hidden.has(a.id)) - Number(hidden.has(b.id)) || byPrecedence(a, b),
  )) {
    const runs: [number, number][] = [];
    for (const [index, { key }] of main.entries()) {
      const last = runs.at(-1);
      if (!owned.has(key)) owned.add(key);
      else if (last?.[1] === index) last[1]++;
      else runs.push([index, index + 1]);
    }
    // Some formats' keys are made of times, so two chats that a script prompted at once share that prompt alone.
    const isByChance = ([from, to]: [number, number]): boolean =>
      to - from === 1 && to < main.length && main[from]?.kind === "prompt";
    inheritance.set(id, !fork && runs.every(isByChance) ? [] : runs);
  }
  return inheritance;
}

/** The order is total and rests on the chats' events alone, so the order of imports changes nothing. */
function byPrecedence(a: Relative, b: Relative): number {
  const startMs = ({ main }: Relative): number => main.find(isOpener)?.atMs ?? 0;
  return startMs(a) - startMs(b) || Number(a.fork) - Number(b.fork) || endMs(a) - endMs(b) || (a.id < b.id ? -1 : 1);
}

/** Those whose place in that order may change when they grow, since another ends as late. */
export function findOutlastedChats(relatives: readonly Relative[]): Set<string> {
  const [last, ...others] = relatives.toSorted((a, b) => endMs(b) - endMs(a));
  const isTied = last && others[0] && endMs(last) === endMs(others[0]);
  return new Set((isTied ? relatives : others).map(({ id }) => id));
}

function endMs({ main }: Relative): number {
  return main.at(-1)?.atMs ?? 0;
}

export function withoutInherited(events: readonly ChatEvent[], inherited: Inherited): ChatEvent[] {
  const others = new Set(inherited.flatMap(([from, to]) => events.slice(from, to)));
  const own: ChatEvent[] = [];
  let isOpen = false;
  for (const event of events) {
    if (others.has(event)) {
      if (isOpener(event)) isOpen = false;
      continue;
    }
    // A chat that is forked in the middle of a turn works on, with nobody having asked it to.
    const resumes: boolean = !isOpen && (event.kind === "reply" || event.kind === "call");
    if (resumes) own.push({ key: event.key, atMs: event.atMs, ref: 0, kind: "wake" });
    isOpen ||= resumes || isOpener(event);
    own.push(event);
  }
  return own;
}
