import type { ChatEvent } from "../../core/events.js";
import { HOOK_THREAD, isSubagent } from "../../core/threads.js";
import { derive } from "../../store/derive.js";
import type { Owned } from "../../store/forgetting.js";
import { forgottenTest } from "../../store/forgetting.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import type { Eta } from "../../store/queries.js";
import { logEtas } from "../../store/queries.js";
import { writing } from "../../store/statements.js";
import { hasUnnamedProject } from "../../store/views.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { writeThreads } from "../../store/write-archive.js";
import type { Config } from "../config.js";
import type { Whereabouts } from "../exclusion.js";
import { isExcluded } from "../exclusion.js";
import { applyConfig } from "../follow-config.js";
import type { Store } from "../store.js";

/** What is on its way into the store. */
export type Arrivals = { readonly threads?: readonly ThreadUpdate[]; readonly etas?: readonly (Eta & Whereabouts)[] };

export type Ingested = {
  readonly chats: ReadonlySet<string>;
  readonly newTurns: number;
  /** What was left out, because the user has forgotten or excluded it. */
  readonly refused: ReadonlySet<ThreadUpdate>;
};

/**
 * The one way into the store, for files, hooks, other stores and ETAs alike. It leaves out what the user has forgotten
 * or does not want kept. `alongside` runs in the same transaction, so that both happen or neither does.
 */
export function ingest(
  store: Store,
  { threads = [], etas = [] }: Arrivals,
  alongside?: (ingested: Ingested) => Promise<void> | void,
): Promise<Ingested> {
  const { db, config } = store;
  return writing(db, async () => {
    const isUnwanted = await unwantedTest(store);
    // A chat is where its own thread ran. A subagent or a hook in an excluded folder is left out alone.
    const refusedChats = new Set(
      threads.filter((thread) => isOwnThread(thread.name) && isUnwanted(thread)).map(({ chat }) => chat),
    );
    const refused = new Set(threads.filter((thread) => refusedChats.has(thread.chat) || isUnwanted(thread)));
    const wanted = threads.filter((thread) => !refused.has(thread)).map((thread) => redacted(thread, config));
    await logEtas(
      db,
      etas.filter((eta) => !isUnwanted(eta)).map(({ cwd: _, ...eta }) => eta),
    );
    const changed = await writeThreads(db, wanted);
    const newTurns = await derive(db, changed);
    if (await hasUnnamedProject(db, changed)) await applyConfig(store);
    const ingested = {
      chats: new Set(wanted.flatMap(({ chat, mode }) => (mode === "retract" ? [] : chat))),
      newTurns,
      refused,
    };
    await alongside?.(ingested);
    return ingested;
  });
}

export async function unwantedTest({ db, config }: Store): Promise<(owned: Owned & Whereabouts) => boolean> {
  const isForgotten = await forgottenTest(db);
  return (owned) => isForgotten(owned) || isExcluded(owned, config);
}

function isOwnThread(name: string): boolean {
  return !isSubagent(name) && name !== HOOK_THREAD;
}

function redacted(thread: ThreadUpdate, { storeTitles, storeWords }: Config): ThreadUpdate {
  return {
    ...thread,
    title: storeTitles ? thread.title : null,
    events: storeWords ? thread.events : packEvents(unpackEvents(thread.events).map(withoutWords)),
  };
}

export function withoutWords<Event extends ChatEvent>(event: Event): Event {
  if (event.kind === "call") return { ...event, program: undefined };
  if ("label" in event) return { ...event, label: undefined };
  return "features" in event && event.features
    ? { ...event, features: { ...event.features, words: undefined, lead: undefined } }
    : event;
}
