import type { Config } from "../config.js";
import { isExcluded } from "../reports/history.js";
import { derive } from "../store/derive.js";
import { packEvents, unpackEvents } from "../store/packing.js";
import type { Db } from "../store/schema.js";
import { addThreads, type ThreadUpdate } from "../store/threads.js";
import type { ChatEvent } from "../timing/events.js";

/**
 * The one way into the store, for files, hooks and other stores alike. It leaves out what the user does not want
 * kept, and returns how many turns are new. Call it inside a transaction.
 */
export async function admit(db: Db, threads: readonly ThreadUpdate[], config: Config): Promise<number> {
  const wanted = threads
    .filter(({ project }) => !isExcluded(project, config))
    .map((thread) => ({
      ...thread,
      title: config.storeTitles ? thread.title : null,
      events: config.storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
    }));
  return derive(db, await addThreads(db, wanted));
}

export function withoutWords<Event extends ChatEvent>(event: Event): Event {
  if (event.kind === "call") return { ...event, program: undefined };
  return "traits" in event && event.traits
    ? { ...event, traits: { ...event.traits, words: undefined, lead: undefined } }
    : event;
}
