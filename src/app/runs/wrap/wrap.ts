/**
 * `nem run`: starts a command, judges how it ended, and reports any stall on standard error and in a notice. With
 * `--wait-for-limit`, it starts the command again after a usage limit has reset.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { REQUIREMENTS } from "../../../core/runs/verdict.js";
import { type Exit, earliestTimestampMs } from "../../../core/runs/wrapped.js";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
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
import { judgeRuns } from "../judged-runs.js";
import { makeStallNotice, pickStalls, type Stall } from "../stalls.js";
import { type AttemptOptions, type AttemptResult, runAttempt } from "./attempt.js";
import { RequirementWatch } from "./requirement.js";
import { listTranscriptsWrittenSince } from "./written-transcripts.js";

export const WRAP = {
  name: "run",
  summary: "Run an agent's command, and record how it ends",
  options: {
    name: { describe: "What to call this job" },
    every: { describe: "How often a job of this name is due, such as 24h" },
    must: { choices: REQUIREMENTS, describe: "Call the run a stall unless it makes a commit, or changes a file" },
    timeout: { describe: "End the command after this long" },
    "stall-after": { describe: "End it when its output and its transcripts have been still for this long" },
    "wait-for-limit": { describe: "At a usage limit, wait for the reset and run it again, at most this many times" },
  } as const satisfies Options,
};

export type WrapValues = Values<typeof WRAP.options>;

/** Returns the command's exit, with a status of 1 if that was 0 and the run has stalled. */
export async function wrapCommand(
  callerHost: Host,
  values: WrapValues,
  command: Pick<AttemptOptions, "words" | "inheritance">,
): Promise<Pick<Exit, "code" | "signal">> {
  requireProgram(command.words);
  const { host, onErrorOutput } = startWarningsOnNewLine(callerHost, command.inheritance);
  const { mostReruns, ...job } = readWrapOptions(values);
  const config = await loadOrSalvageConfig(host);
  const isRecorded = !isExcluded(locate(host.cwd), config);
  const { outputs, descriptors } = command.inheritance;
  const outputDescriptors = [...outputs.map(({ fd }) => fd), ...descriptors];
  const requirement = values.must && (await RequirementWatch.start(host, values.must, outputDescriptors));

  for (let reruns = 0; ; reruns++) {
    const attempt = await runAttempt(host, { ...command, ...job, isRecorded, requirement, onErrorOutput });
    const stalls = await checkAttempt(host, attempt, isRecorded);
    const newestStall = stalls[0];
    const willLift = newestStall?.reason === "limit" && newestStall.kind !== "no-credit";
    const willRerun = willLift && reruns < mostReruns;
    const rerunInMs = willRerun ? computeWaitForResetMs(newestStall, host.now()) : undefined;
    await tellOfStalls(host, config, stalls, rerunInMs);

    if (rerunInMs === undefined) {
      const { code, signal } = attempt.run.exit;
      return { code: code === 0 && stalls.length > 0 ? 1 : code, signal };
    }
    const wait = (): Promise<void> => sleepByWallClock(host, rerunInMs);
    await (requirement ? requirement.pauseFor(wait) : wait());
    if (isRecorded) recordRerun(host, attempt);
  }
}

/** Records that the command is started again. A failure to record that must not keep it from starting. */
function recordRerun(host: Host, { run }: AttemptResult): void {
  try {
    spool(host.dataFolder, "runs", `${run.id}-rerun`, { ...run, isRerun: true });
  } catch (error) {
    host.warn(`cannot record that the command is run again: ${explainError(error)}`);
  }
}

/**
 * Gives a host whose warnings start on a line of their own, since an agent may end its last message without a newline.
 * If nem has nothing to say, the command's output stays as it was written.
 */
function startWarningsOnNewLine(
  host: Host,
  { outputs: [, stderr] }: AttemptOptions["inheritance"],
): { readonly host: Host } & Pick<AttemptOptions, "onErrorOutput"> {
  let isLineOpen = false;
  const warn = (problem: string): void => {
    if (isLineOpen) stderr.stream.write("\n");
    isLineOpen = false;
    host.warn(problem);
  };
  const onErrorOutput = (chunk: Buffer): void => {
    if (chunk.length > 0) isLineOpen = chunk.at(-1) !== NEWLINE_BYTE;
  };
  return { host: { ...host, warn }, onErrorOutput };
}

const NEWLINE_BYTE = 0x0a;

/** The first word of the command. */
export function requireProgram([program]: readonly string[]): string {
  if (!program) throw new UsageError('give the command after --, as in: nem run -- claude -p "fix the build"');
  return program;
}

const LONGEST_NAME = 100;

export function readWrapOptions(
  values: WrapValues,
): Pick<AttemptOptions, "name" | "everyMs" | "timeoutMs" | "stallAfterMs"> & { readonly mostReruns: number } {
  const { name = null, "wait-for-limit": reruns = "0" } = values;
  if (!/^\d{1,3}$/.test(reruns)) {
    throw new UsageError(`--wait-for-limit (${reruns}) is not how many times to run again, like 1`);
  }
  if (name !== null && (!name.trim() || name.length > LONGEST_NAME)) {
    throw new UsageError(`--name must have 1 to ${LONGEST_NAME} characters`);
  }
  if (values.every !== undefined && name === null) {
    throw new UsageError("--every needs a --name, by which to know the next run");
  }
  // A duration of 0 is the same as leaving the option out.
  return {
    name,
    everyMs: readDurationOption("--every", values.every) || null,
    timeoutMs: readDurationOption("--timeout", values.timeout) || undefined,
    stallAfterMs: readDurationOption("--stall-after", values["stall-after"]) || undefined,
    mostReruns: Number(reruns),
  };
}

/**
 * Loads the config. A mistake in it must not keep a night job from running, so the user gets a notice, and the valid
 * settings are used.
 */
async function loadOrSalvageConfig(host: Host): Promise<Config> {
  try {
    return loadConfig(host.dataFolder, host.home);
  } catch (error) {
    await notifyOfFailure(host, "run", explainError(error));
    return salvageConfig(host.dataFolder, host.home).config;
  }
}

/** Prints a warning on standard error for each stall, and sends a notice of each to every configured destination. */
async function tellOfStalls(
  host: Host,
  config: Config,
  stalls: readonly Stall[],
  rerunInMs: number | undefined,
): Promise<void> {
  const wording = await host.loadWording();
  for (const { reason, label, evidence, advice, unclear } of stalls) {
    host.warn(wording.describeRunWarning({ type: "stall", reason, label, evidence, advice, isUnclear: unclear }));
  }
  if (rerunInMs !== undefined) host.warn(wording.describeRunWarning({ type: "rerun", inMs: rerunInMs }));
  const notices = stalls.map((stall) => makeStallNotice(stall, wording, rerunInMs));
  await sendNotices(host, listDestinations(config), notices);
}

/** The extra wait after a limit's reset, since the reset is given only to the minute, and clocks differ. */
const AFTER_RESET_MS = MINUTE_MS;
/** The wait where the agent did not say when its limit resets. */
const UNKNOWN_RESET_MS = 15 * MINUTE_MS;

function computeWaitForResetMs({ resets_at }: Stall, nowMs: number): number {
  return resets_at === null ? UNKNOWN_RESET_MS : Math.max(0, Date.parse(resets_at) + AFTER_RESET_MS - nowMs);
}

const LONGEST_TIMER_MS = 30 * SECOND_MS;

/** Sleeps in short steps, because a timer stands still while the machine is suspended, and a limit's reset does not. */
async function sleepByWallClock(host: Host, durationMs: number): Promise<void> {
  const untilMs = host.systemNow() + durationMs;
  while (host.systemNow() < untilMs) await sleep(Math.min(untilMs - host.systemNow(), LONGEST_TIMER_MS));
}

/**
 * The stalls of a command that has just ended, newest first. If the user's store cannot be used, or the run is excluded
 * or forgotten, the run is judged in a temporary store in memory.
 */
async function checkAttempt(host: Host, attempt: AttemptResult, isRecorded: boolean): Promise<Stall[]> {
  if (isRecorded) {
    try {
      const stalls = await withStore(host, (store) => storeAndJudge(host, store, attempt));
      if (stalls) return stalls;
    } catch (error) {
      host.warn(`this run is not in the store yet: ${explainError(explainFailure(error, host) ?? error)}`);
    }
  }
  const store = await openStore({ dataFolder: host.dataFolder }, DEFAULT_CONFIG, { path: IN_MEMORY });
  try {
    const transcripts = listTranscriptsWrittenSince(host, earliestTimestampMs(attempt.run) - SECOND_MS);
    return (await storeAndJudge(host, store, attempt, transcripts)) ?? [];
  } finally {
    await store.close();
  }
}

/**
 * Imports `transcripts` (by default, all that is new), stores the run, and returns its stalls. Undefined if the store's
 * settings hide the run.
 */
async function storeAndJudge(
  host: Host,
  store: Store,
  { run, threads }: AttemptResult,
  transcripts?: readonly string[],
): Promise<Stall[] | undefined> {
  // Warnings about other chats' files do not belong in this job's output.
  await sync(store, { ...host, warn: () => undefined }, transcripts?.map(namedPlace));
  await ingest(store, { threads, runs: [run] });
  const scope = await buildScope(store, host, {});
  // This run's notices will be sent together with all the waiting ones, so those about projects or chats that have
  // since been hidden are dropped first.
  if (store.path !== IN_MEMORY) dropHiddenNotices(scope);

  const recentRuns = await judgeRuns({ ...scope, range: { startMs: earliestTimestampMs(run), endMs: Infinity } });
  const ownRuns = recentRuns.filter(({ wrapped, verdict }) => wrapped?.id === run.id && verdict?.reason !== "missed");
  const chats = ownRuns.map(({ chat }) => chat?.id).filter((id) => id !== undefined);
  const unlinked = recentRuns.filter(({ wrapped, startedAtMs }) => !wrapped && (startedAtMs ?? 0) >= run.startedAtMs);
  if (chats.length === 0 && unlinked.length > 0) {
    const wording = await host.loadWording();
    host.warn(wording.describeRunWarning({ type: "unlinked-runs", runs: unlinked.length }));
  }
  // The run's chats are stored with it. A link that was inferred from times alone could otherwise be claimed by the
  // next `nem run` in a loop.
  await ingest(store, { runs: [{ ...run, chats }] });
  return ownRuns.length > 0 ? pickStalls(scope, ownRuns) : undefined;
}
