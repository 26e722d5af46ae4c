import { setTimeout as sleep } from "node:timers/promises";
import { count } from "../../../core/numbers.js";
import { type Exit, earliestTimestampMs } from "../../../core/runs/wrapped.js";
import { format, MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import { explainError, UsageError } from "../../../platform/errors.js";
import { locate } from "../../../sources/repository.js";
import { IN_MEMORY } from "../../../store/open.js";
import { isExcluded } from "../../config/exclusion.js";
import { loadConfig, salvageConfig } from "../../config/file.js";
import { type Config, DEFAULT_CONFIG } from "../../config/settings.js";
import type { Host } from "../../host.js";
import { sync } from "../../ingest/import-files.js";
import { ingest } from "../../ingest/ingest.js";
import { namedPlace } from "../../ingest/places.js";
import { spool } from "../../ingest/spool.js";
import { listDestinations } from "../../notify/destinations.js";
import { dropHiddenNotices, notifyOfFailure, sendNotices } from "../../notify/notify.js";
import { buildScope } from "../../scope/open-scope.js";
import { readDurationOption } from "../../scope/options.js";
import { explainFailure, openStore, type Store, withStore } from "../../store.js";
import type { Options, Values } from "../../use-case.js";
import { type JudgedRun, judgeRuns } from "../judged-runs.js";
import { pickStalls, type Stall, stallNotice } from "../stalls.js";
import { type AttemptOptions, type AttemptResult, runAttempt } from "./attempt.js";
import { listTranscriptsWrittenSince } from "./written-transcripts.js";

export const WRAP = {
  name: "run",
  summary: "Run an agent's command, and record how it ends",
  options: {
    name: { describe: "What to call this job" },
    every: { describe: "How often a job of this name is due, such as 24h" },
    timeout: { describe: "End the command after this long" },
    "stall-after": { describe: "End it when its output and its transcripts have been still for this long" },
    "wait-for-limit": { describe: "At a usage limit, wait for the reset and run it again, at most this many times" },
  } as const satisfies Options,
};

const LONGEST_NAME = 100;
/** A reset is given to the minute, and clocks differ. */
const AFTER_RESET_MS = MINUTE_MS;
const UNKNOWN_RESET_MS = 15 * MINUTE_MS;

/** Gives the command's exit, with a status of 1 if that was 0 and the run has stalled. */
export async function wrapCommand(
  host: Host,
  values: Values<typeof WRAP.options>,
  command: Pick<AttemptOptions, "words" | "inheritance">,
): Promise<Pick<Exit, "code" | "signal">> {
  const { name = null, "wait-for-limit": reruns = "0" } = values;
  if (!command.words[0]) throw new UsageError('give the command after --, as in: nem run -- claude -p "fix the build"');
  if (!/^\d{1,3}$/.test(reruns))
    throw new UsageError(`--wait-for-limit (${reruns}) is not how many times to run again, like 1`);
  if (name !== null && (!name.trim() || name.length > LONGEST_NAME))
    throw new UsageError(`--name must have 1 to ${LONGEST_NAME} characters`);
  if (values.every !== undefined && name === null)
    throw new UsageError("--every needs a --name, by which to know the next run");
  const [everyMs = null, timeoutMs, stallAfterMs] = (["every", "timeout", "stall-after"] as const).map(
    (flag) => readDurationOption(`--${flag}`, values[flag]) || undefined,
  );
  const config = await configOrWhatIsLeft(host);
  const isRecorded = !isExcluded(locate(host.cwd), config);
  const launch = { ...command, name, everyMs, timeoutMs, stallAfterMs, isRecorded };

  for (let left = Number(reruns); ; left--) {
    const attempted = await runAttempt(host, launch);
    const stalls = await checkAttempt(host, attempted, isRecorded);
    for (const { reason, evidence, advice } of stalls)
      host.warn(`the run is a stall (${reason}). ${evidence} ${advice}`);
    const [last] = stalls;
    const waitMs = left > 0 && last?.reason === "limit" ? waitFor(last, host.now()) : undefined;
    const remark = waitMs === undefined ? "" : ` It will be run again in ${format(waitMs)}.`;
    if (remark) host.warn(remark.trim());
    const notices = stalls.map((stall) => stallNotice(stall, remark));
    await sendNotices(host, listDestinations(config), notices);
    const { code, signal } = attempted.run.exit;
    if (waitMs === undefined) return { code: code || Number(stalls.length > 0), signal };
    // A timer stands still while the machine sleeps, and the reset does not.
    for (const untilMs = Date.now() + waitMs; Date.now() < untilMs; )
      await sleep(Math.min(untilMs - Date.now(), 30 * SECOND_MS));
    if (isRecorded) spool(host.dataFolder, "runs", `${attempted.run.id}-rerun`, { ...attempted.run, isRerun: true });
  }
}

async function configOrWhatIsLeft(host: Host): Promise<Config> {
  try {
    return loadConfig(host.dataFolder, host.home);
  } catch (error) {
    await notifyOfFailure(host, "run", explainError(error));
    return salvageConfig(host.dataFolder, host.home).config;
  }
}

function waitFor({ resets_at }: Stall, nowMs: number): number {
  return resets_at === null ? UNKNOWN_RESET_MS : Math.max(0, Date.parse(resets_at) + AFTER_RESET_MS - nowMs);
}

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
