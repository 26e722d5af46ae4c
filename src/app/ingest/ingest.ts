import { groupBy } from "../../core/collections.js";
import { HOOK_THREAD } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import type { Location } from "../../core/projects.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import { threadTraits } from "../../core/thread-traits.js";
import { isPlausibleSample } from "../../core/usage-limits.js";
import { locate } from "../../sources/repository.js";
import { type Eta, logEtas } from "../../store/archive/etas.js";
import { type ChatLimitSample, saveLimitSamples } from "../../store/archive/limit-samples.js";
import { logWrappedRuns } from "../../store/archive/wrapped-runs.js";
import { type ThreadUpdate, writeThreads } from "../../store/archive/write-threads.js";
import { areNamesOutdated } from "../../store/derivation/config-rows.js";
import { deriveAfterUpdates, deriveChats } from "../../store/derivation/derive.js";
import { inWriteTransaction } from "../../store/driver.js";
import { Forgotten } from "../../store/forgetting/forgotten.js";
import { countPackedEvents, packEvents } from "../../store/packing.js";
import { saveConfigRows } from "../config/apply-to-store.js";
import { removeHookRecord } from "../eta-record.js";
import type { Store } from "../store.js";
import { dropRepeatedTitles, withoutSuspectTitle } from "../stored-titles.js";
import { type HookReport, locateReport } from "./hook-reports.js";
import { keepOutChats, loadUnwantedTest, redact, screenVisits } from "./privacy.js";
import { readSpool } from "./spool.js";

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
    const newTurns =
      (await deriveAfterUpdates(db, wanted, changed)) + (await deriveChats(db, [...dropped, ...untitled]));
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
  return mode === "retract" || (!threadTraits(name).countsWhenEmpty && countPackedEvents(events) === 0);
}

/** A payload is not kept, so no later reader can read it again. */
const HOOK_READER = 1;

export function buildHookThreads(reports: readonly HookReport[]): ThreadUpdate[] {
  return [...groupBy(reports, ({ chat, cwd }) => `${chat}\n${cwd}`).values()].flatMap((own) =>
    own.slice(0, 1).map((first) => ({
      chat: first.chat,
      name: HOOK_THREAD,
      source: first.source,
      ...locateReport(first),
      title: null,
      fork: 0,
      events: packEvents(own.map(({ signal }) => signal)),
      reader: HOOK_READER,
      mode: "append",
    })),
  );
}

/** A guess that is written to nem goes beside the hooks' reports, since no transcript holds it. */
export function buildGuessThread(chat: string, source: string, atMs: number, leftMs: number): ThreadUpdate {
  const events = packEvents([{ kind: "guess", leftMs, key: hashKey(`${chat} guess ${atMs} ${leftMs}`), atMs, ref: 0 }]);
  const nowhere = { project: null, cwd: null, remote: null };
  return {
    chat,
    name: HOOK_THREAD,
    source,
    ...nowhere,
    title: null,
    fork: 0,
    events,
    reader: HOOK_READER,
    mode: "append",
  };
}
