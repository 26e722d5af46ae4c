import { setTimeout as sleep } from "node:timers/promises";
import { format, MINUTE_MS, SECOND_MS } from "../../core/format.js";
import type { Exit } from "../../core/runs/wrapped.js";
import { explainError, UsageError } from "../../platform/errors.js";
import { locate } from "../../sources/repository.js";
import type { Config } from "../config.js";
import { loadConfig, salvageConfig } from "../config-file.js";
import { isExcluded } from "../exclusion.js";
import type { Host } from "../host.js";
import { spool } from "../ingest/spool.js";
import { listDestinations } from "../notify/destinations.js";
import { stallNotice } from "../notify/notices.js";
import { sendNotices, notifyOfFailure } from "../notify/notify.js";
import { readDurationOption } from "../scope/options.js";
import type { Options, Values } from "../use-case.js";
import type { AttemptOptions } from "./attempt.js";
import { runAttempt } from "./attempt.js";
import { checkAttempt } from "./check-attempt.js";
import type { Stall } from "./stalls.js";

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
