import type { ChatEvent } from "../../core/events.js";
import { addThreads, type ThreadUpdate } from "../../store/archive.js";
import { derive } from "../../store/derive.js";
import { forgottenTest } from "../../store/forgetting.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import type { Db } from "../../store/schema.js";
import type { Config } from "../config.js";
import { isExcluded } from "../scope/history.js";

/** What `admit` adds its results to. */
export type Admitted = { turns: number; readonly chats: Set<string>; readonly refused: Set<string> };

/**
 * The one way into the store, for files, hooks and other stores alike. It leaves out what the user has forgotten or
 * does not want kept. Call it inside a transaction.
 */
export async function admit(
  db: Db,
  threads: readonly ThreadUpdate[],
  config: Config,
  admitted: Admitted = { turns: 0, chats: new Set(), refused: new Set() },
): Promise<void> {
  const isForgotten = await forgottenTest(db);
  for (const thread of threads)
    if (isForgotten(thread) || isExcluded(thread.project, config)) admitted.refused.add(thread.chat);
  const wanted = threads
    .filter(({ chat }) => !admitted.refused.has(chat))
    .map((thread) => ({
      ...thread,
      title: config.storeTitles ? thread.title : null,
      events: config.storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
    }));
  for (const { chat } of wanted) admitted.chats.add(chat);
  admitted.turns += await derive(db, await addThreads(db, wanted));
}

export function withoutWords<Event extends ChatEvent>(event: Event): Event {
  if (event.kind === "call") return { ...event, program: undefined };
  if ("label" in event) return { ...event, label: undefined };
  return "traits" in event && event.traits
    ? { ...event, traits: { ...event.traits, words: undefined, lead: undefined } }
    : event;
}
