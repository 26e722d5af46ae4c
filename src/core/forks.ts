/** A fork or a resumed chat copies the history of another chat. Each copied event must count for one chat only. */

import type { ChatEvent } from "./events.js";
import { isOpener } from "./events.js";

/** The ranges of a chat's main events that another chat owns, as indexes. `to` is not part of its range. */
export type Inherited = readonly Readonly<IndexRange>[];

type IndexRange = [from: number, to: number];

/** One of several chats that have events in common. */
type Relative = { readonly id: string; readonly fork: boolean; readonly main: readonly ChatEvent[] };

/**
 * Assigns each shared event to one owner: the first chat that has it, in the order of `comparePrecedence` with `hidden`
 * chats last. Returns, for each chat, the ranges of its events that another chat owns.
 */
export function assignSharedHistory(
  relatives: readonly Relative[],
  hidden: ReadonlySet<string> = new Set(),
): Map<string, Inherited> {
  const inOrder = relatives.toSorted(
    (a, b) => Number(hidden.has(a.id)) - Number(hidden.has(b.id)) || comparePrecedence(a, b),
  );
  const ownedKeys = new Set<number>();
  const inheritance = new Map<string, Inherited>();
  for (const { id, main, fork } of inOrder) {
    const ranges: IndexRange[] = [];
    for (const [index, { key }] of main.entries()) {
      const lastRange = ranges.at(-1);
      if (!ownedKeys.has(key)) ownedKeys.add(key);
      else if (lastRange?.[1] === index) lastRange[1]++;
      else ranges.push([index, index + 1]);
    }
    const isCoincidence = !fork && ranges.every((range) => isLonePrompt(range, main));
    inheritance.set(id, isCoincidence ? [] : ranges);
  }
  return inheritance;
}

/**
 * Whether a shared range is a single prompt, with more events after it. That does not prove a fork: some formats derive
 * event keys from timestamps, so unrelated chats that a script prompted at the same moment share that prompt's key.
 */
function isLonePrompt([from, to]: IndexRange, main: readonly ChatEvent[]): boolean {
  return to - from === 1 && to < main.length && main[from]?.kind === "prompt";
}

/**
 * Orders two chats so that the owner of their shared events comes first. The order is total and depends only on the
 * chats themselves, so the order in which they were imported makes no difference.
 */
function comparePrecedence(a: Relative, b: Relative): number {
  return (
    firstOpenerMs(a) - firstOpenerMs(b) ||
    Number(a.fork) - Number(b.fork) ||
    lastEventMs(a) - lastEventMs(b) ||
    (a.id < b.id ? -1 : 1)
  );
}

/** The chats that end no later than some relative. Their precedence may change when they grow. */
export function findOutlastedChats(relatives: readonly Relative[]): Set<string> {
  const [latest, ...others] = relatives.toSorted((a, b) => lastEventMs(b) - lastEventMs(a));
  const isTied = latest && others[0] && lastEventMs(latest) === lastEventMs(others[0]);
  return new Set((isTied ? relatives : others).map(({ id }) => id));
}

function firstOpenerMs({ main }: Relative): number {
  return main.find(isOpener)?.atMs ?? 0;
}

function lastEventMs({ main }: Relative): number {
  return main.at(-1)?.atMs ?? 0;
}

/**
 * A chat's own events. Where they begin in the middle of an inherited turn, a `wake` is added to open a turn for them.
 */
export function withoutInherited(events: readonly ChatEvent[], inherited: Inherited): ChatEvent[] {
  const inheritedEvents = new Set(inherited.flatMap(([from, to]) => events.slice(from, to)));
  const own: ChatEvent[] = [];
  let hasOwnOpener = false;
  for (const event of events) {
    if (inheritedEvents.has(event)) {
      if (isOpener(event)) hasOwnOpener = false;
      continue;
    }
    if (isOpener(event)) {
      hasOwnOpener = true;
    } else if (!hasOwnOpener && (event.kind === "reply" || event.kind === "call")) {
      own.push({ key: event.key, atMs: event.atMs, ref: 0, kind: "wake" });
      hasOwnOpener = true;
    }
    own.push(event);
  }
  return own;
}
