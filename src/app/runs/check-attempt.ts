import { count, SECOND_MS } from "../../core/format.js";
import { earliestTimestampMs } from "../../core/runs/wrapped.js";
import { explainError } from "../../platform/errors.js";
import { IN_MEMORY } from "../../store/open.js";
import { DEFAULT_CONFIG } from "../config.js";
import type { Host } from "../host.js";
import { ingest } from "../ingest/ingest.js";
import { namedPlace } from "../ingest/places.js";
import { sync } from "../ingest/sync.js";
import { dropHiddenNotices } from "../notify/notify.js";
import { buildScope } from "../scope/open-scope.js";
import type { Store } from "../store.js";
import { explainFailure, openStore, withStore } from "../store.js";
import type { AttemptResult } from "./attempt.js";
import type { JudgedRun } from "./judged-runs.js";
import { judgeRuns } from "./judged-runs.js";
import type { Stall } from "./stalls.js";
import { pickStalls } from "./stalls.js";
import { listTranscriptsWrittenSince } from "./written-transcripts.js";

/** The stalls of a command that has just ended, newest first. Where the store cannot or may not hold it, it is judged in memory. */
export async function checkAttempt(host: Host, attempted: AttemptResult, isRecorded: boolean): Promise<Stall[]> {
  try {
    const own = isRecorded ? await withStore(host, (store) => ownRuns(host, store, attempted)) : [];
    if (own.length > 0) return pickStalls(own);
  } catch (error) {
    host.warn(`this run is not in the store yet: ${explainError(explainFailure(error, host) ?? error)}`);
  }
  const store = await openStore({ dataFolder: host.dataFolder }, DEFAULT_CONFIG, { path: IN_MEMORY });
  const written = listTranscriptsWrittenSince(host, earliestTimestampMs(attempted.run) - SECOND_MS);
  return pickStalls(await ownRuns(host, store, attempted, written).finally(() => store.close()));
}

async function ownRuns(
  host: Host,
  store: Store,
  { run, threads }: AttemptResult,
  files?: readonly string[],
): Promise<JudgedRun[]> {
  // Trouble with other files is not this job's.
  await sync(store, { ...host, warn: () => undefined }, files?.map(namedPlace));
  await ingest(store, { threads, runs: [run] });
  const scope = await buildScope(store, host, {});
  // This run's notices go out with all that still wait.
  if (store.path !== IN_MEMORY) dropHiddenNotices(scope);
  const all = await judgeRuns({ ...scope, range: { startMs: earliestTimestampMs(run), endMs: Infinity } });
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
