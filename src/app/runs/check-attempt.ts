import { count, SECOND_MS } from "../../core/format.js";
import { earliestStampMs } from "../../core/runs/wrapped.js";
import { causeOf } from "../../platform/errors.js";
import { IN_MEMORY } from "../../store/open.js";
import { DEFAULT_CONFIG } from "../config.js";
import type { Host } from "../host.js";
import { ingest } from "../ingest/ingest.js";
import { namedPlace } from "../ingest/places.js";
import { sync } from "../ingest/sync.js";
import { dropHiddenNotices } from "../notify/notify.js";
import { scopeOf } from "../scope/open-scope.js";
import type { Store } from "../store.js";
import { failureOf, openStore, withStore } from "../store.js";
import type { Attempted } from "./attempt.js";
import type { JudgedRun } from "./judged-runs.js";
import { judgedRuns } from "./judged-runs.js";
import type { Stall } from "./stalls.js";
import { stallsAmong } from "./stalls.js";
import { transcriptsWrittenSince } from "./written-transcripts.js";

/** The stalls of a command that has just ended, newest first. Where the store cannot or may not hold it, it is judged in memory. */
export async function checkAttempt(host: Host, attempted: Attempted, isRecorded: boolean): Promise<Stall[]> {
  try {
    const own = isRecorded ? await withStore(host, (store) => ownRuns(host, store, attempted)) : [];
    if (own.length > 0) return stallsAmong(own);
  } catch (error) {
    host.warn(`this run is not in the store yet: ${causeOf(failureOf(error, host) ?? error)}`);
  }
  const store = await openStore({ dataFolder: host.dataFolder }, DEFAULT_CONFIG, { path: IN_MEMORY });
  const written = transcriptsWrittenSince(host, earliestStampMs(attempted.run) - SECOND_MS);
  return stallsAmong(await ownRuns(host, store, attempted, written).finally(() => store.close()));
}

async function ownRuns(
  host: Host,
  store: Store,
  { run, threads }: Attempted,
  files?: readonly string[],
): Promise<JudgedRun[]> {
  // Trouble with other files is not this job's.
  await sync(store, { ...host, warn: () => undefined }, files?.map(namedPlace));
  await ingest(store, { threads, runs: [run] });
  const scope = await scopeOf(store, host, {});
  // This run's notices go out with all that still wait.
  if (store.path !== IN_MEMORY) dropHiddenNotices(scope);
  const all = await judgedRuns({ ...scope, range: { startMs: earliestStampMs(run), endMs: Infinity } });
  const own = all.filter(({ wrapped, verdict }) => wrapped?.id === run.id && verdict?.reason !== "missed");
  const chats = own.flatMap(({ chat }) => chat?.id ?? []);
  const strays = all.filter(({ wrapped, startedAtMs }) => !wrapped && (startedAtMs ?? 0) >= run.startedAtMs);
  if (chats.length === 0 && strays.length > 0)
    host.warn(
      `only the exit status was checked: nem cannot tell whether ${count(strays.length, "run")} that began meanwhile came from this command.`,
    );
  // A link that rests on times alone is kept, or the next wrapper in a loop could contest it.
  await ingest(store, { runs: [{ ...run, chats }] });
  return own;
}
