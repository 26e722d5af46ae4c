import type { Location } from "../../core/location.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import { TABLE_THREAD } from "../../core/threads.js";
import { isPlausibleSample } from "../../core/usage-limits.js";
import { locate } from "../../sources/repository.js";
import { areNamesOutdated } from "../../store/config-rows.js";
import { deriveChats, deriveAfterUpdates } from "../../store/derive.js";
import { Forgotten } from "../../store/forgetting.js";
import { type ChatLimitSample, saveLimitSamples } from "../../store/limit-samples.js";
import { countPackedEvents } from "../../store/packing.js";
import type { Eta } from "../../store/queries.js";
import { logEtas } from "../../store/queries.js";
import { logWrappedRuns } from "../../store/run-rows.js";
import { inWriteTransaction } from "../../store/statements.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { writeThreads } from "../../store/write-archive.js";
import { removeHookRecord } from "../eta/record.js";
import { saveConfigRows } from "../follow-config.js";
import type { Store } from "../store.js";
import { buildHookThreads } from "./hook-threads.js";
import { keepOutChats, redact, loadUnwantedTest } from "./privacy.js";
import { readSpool } from "./spool.js";
import { dropRepeatedTitles, withoutSuspectTitle } from "./stored-titles.js";
import { screenVisits } from "./unwanted-visits.js";

/** What is on its way into the store. */
export type Arrivals = {
  readonly threads?: readonly ThreadUpdate[];
  readonly etas?: readonly (Eta & Location)[];
  readonly runs?: readonly WrappedRun[];
  /** The samples that come with no thread. */
  readonly limits?: readonly (ChatLimitSample & Location)[];
};

export type Ingested = {
  readonly chats: ReadonlySet<string>;
  readonly newTurns: number;
  /** What was left out, whole or in part, because the user has forgotten or excluded it. */
  readonly refused: ReadonlySet<ThreadUpdate>;
};

/**
 * The one way into the store, for files, hooks, other stores, ETAs, usage limits and `nem run` alike. It leaves out what the user has forgotten
 * or does not want kept. `alongside` runs in the same transaction, so that both happen or neither does.
 */
export function ingest(
  store: Store,
  { threads = [], etas = [], runs = [], limits = [] }: Arrivals,
  alongside?: (ingested: Ingested) => Promise<void> | void,
): Promise<Ingested> {
  const { db, config } = store;
  return inWriteTransaction(db, async () => {
    const forgotten = await Forgotten.load(db);
    await forgotten.learnFrom(db, threads);
    const dropped = await keepOutChats(store, forgotten, threads);
    const isUnwanted = await loadUnwantedTest(store, forgotten);
    const refused = new Set(threads.filter(isUnwanted));
    const admitted = threads.filter((thread) => !refused.has(thread));
    const screened = await screenVisits(store, forgotten, admitted);
    for (const thread of screened.keys()) refused.add(thread);
    const wanted = admitted
      .flatMap((thread) => screened.get(thread) ?? thread)
      .map((thread) => redact(withoutSuspectTitle(thread), config));
    await logEtas(
      db,
      etas.filter((eta) => !isUnwanted(eta)).map(({ cwd: _, ...eta }) => eta),
    );
    await logWrappedRuns(
      db,
      runs.filter((run) => {
        // A run records no remote, which is all that shows a clone.
        const remote = run.cwd === null ? null : locate(run.cwd).remote;
        return ![null, ...run.chats].some((chat) => isUnwanted({ ...run, remote, chat }));
      }),
    );
    const samples = [
      ...admitted.flatMap(({ chat, limits = [] }) => limits.map((sample) => ({ ...sample, chat }))),
      ...limits.filter((sample) => !isUnwanted(sample)),
    ];
    await saveLimitSamples(db, samples.filter(isPlausibleSample));
    const untitled = await dropRepeatedTitles(db, wanted);
    const changed = await writeThreads(db, wanted);
    const newTurns = (await deriveAfterUpdates(db, wanted, changed)) + (await deriveChats(db, [...dropped, ...untitled]));
    if (await areNamesOutdated(db, changed)) await saveConfigRows(store);
    const ingested = {
      chats: new Set(wanted.filter((thread) => !takesBackOnly(thread)).map(({ chat }) => chat)),
      newTurns,
      refused,
    };
    await alongside?.(ingested);
    return ingested;
  });
}

/** Moves the waiting reports into the store, and returns the transcripts that they named. */
export async function ingestSpool(store: Store): Promise<string[]> {
  const hooks = readSpool(store.dataFolder, "hooks");
  const runs = readSpool(store.dataFolder, "runs");
  const told = readSpool(store.dataFolder, "limits");
  const limits = told.reports.flatMap(({ chat, cwd, samples }) => {
    const location = cwd === undefined ? { project: null } : locate(cwd);
    return samples.map((sample) => ({ ...sample, ...location, chat }));
  });
  if (hooks.reports.length + runs.reports.length + limits.length > 0) {
    const { refused } = await ingest(store, { threads: buildHookThreads(hooks.reports), runs: runs.reports, limits });
    // A hook cannot know what was forgotten, so it has written an ETA record for such a chat too.
    for (const { chat } of refused) removeHookRecord(store.dataFolder, chat);
  }
  hooks.remove();
  runs.remove();
  told.remove();
  return [...new Set(hooks.reports.flatMap(({ transcript }) => transcript ?? []))];
}

/** Whether the update only takes back what a file gave before, and so is no chat that was imported. */
function takesBackOnly({ mode, name, events }: ThreadUpdate): boolean {
  return mode === "retract" || (name === TABLE_THREAD && countPackedEvents(events) === 0);
}
