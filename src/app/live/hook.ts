/**
 * `nem hook`: spools an agent's report, updates the chat's ETA record, and makes sure that a follower runs. The agent
 * waits for it, so it loads no store, transcript reader or forecaster unless it must do the follower's work itself.
 */

import { type Fields, isFields, parseJson } from "../../core/fields.js";
import { withoutWords } from "../../core/privacy/text-features.js";
import { RUN_VARIABLE } from "../../core/runs/wrapped.js";
import { inferEvidenceFromSignal } from "../../core/status/evidence.js";
import { asMishap } from "../../core/status/state.js";
import { isInForce } from "../../core/status/status.js";
import { iso } from "../../core/time/json-units.js";
import { isExcluded } from "../config/exclusion.js";
import { salvageConfig } from "../config/file.js";
import type { Config } from "../config/settings.js";
import {
  chatRecordPath,
  RECORD_VERSION,
  readHookRecordState,
  readWrittenRecord,
  writeHookRecord,
} from "../eta-record.js";
import type { Host } from "../host.js";
import { type HookReport, locateReport, readHookReport } from "../ingest/hook-reports.js";
import { spool } from "../ingest/spool.js";
import { logFailure } from "./failure-log.js";
import { findFollower, startFollower, wakeFollower } from "./follower-process.js";

/** The only settings that a hook reads, so that a mistake in another setting loses no report. */
const HOOK_SETTINGS = ["exclude", "aliases", "store_words", "background", "tell_time", "ask_guess"] as const;

/** Gives what an agent wrote to standard input. */
export type ReadInput = () => Buffer | Promise<Buffer>;

export type HookCommand = {
  readonly readInput: ReadInput;
  /** The agent named by the hook's `--source`, if any. */
  readonly source: string | undefined;
  /** When the hook's process started. Most payloads carry no time, and this is the nearest to the event's. */
  startedAtMs(): number;
};

/**
 * Handles one call of the hook, and returns the note to print for the model, if the config asks for one. It never
 * throws, since an exit status of 2 would block the agent.
 */
export async function runHook(
  host: Host,
  { readInput, source, startedAtMs }: HookCommand,
): Promise<string | undefined> {
  try {
    const start = { atMs: startedAtMs(), nonce: String(process.pid), source };
    const report = readHookReport(parsePayload(await readInput()), host, start);
    return report ? await handleReport(host, report) : undefined;
  } catch (error) {
    logFailure(host, "hook", error);
    return undefined;
  }
}

async function handleReport(host: Host, report: HookReport): Promise<string | undefined> {
  const { signal } = report;
  const { config } = salvageConfig(host.dataFolder, host.home, HOOK_SETTINGS);
  // The spool is on disk, so `exclude` and `store_words` apply already here, and not only in the store.
  if (config.exclude.length > 0 && isExcluded(locateReport(report), config)) return undefined;
  const kept = config.storeWords ? report : { ...report, signal: withoutWords(signal) };
  spool(host.dataFolder, "hooks", `${signal.atMs}-${signal.key}`, kept);

  // Most reports only record one more tool call in a running turn, and can wait for the follower's next poll.
  const hasNewState = recordImpliedState(host, report);
  const isRoutine = !hasNewState && (signal.says === "tool" || signal.says === "tool-done");
  if (!isRoutine) wakeFollower(host.dataFolder);

  const allowsFollower = config.background && !host.variables.NEM_NOW;
  const hasFollower = allowsFollower && findFollower(host) !== undefined;
  if (!hasFollower) {
    if (allowsFollower && !isUnattended(host, report)) {
      startFollower(host);
    } else {
      const { runRoundForHook } = await import("./on-demand.js");
      await runRoundForHook(host, { searches: !isRoutine });
    }
  }

  if (!wantsNote(config, report)) return undefined;
  const { writeAgentNote } = await import("./on-demand.js");
  return writeAgentNote(host, report.chat);
}

/**
 * Whether a script started the agent. The hook must then leave no follower running, since a container, a CI job or an
 * SSH session waits for every process to exit.
 */
function isUnattended({ variables }: Host, { signal, isAttended }: HookReport): boolean {
  return Boolean(variables.CI || variables[RUN_VARIABLE] || signal.headless || isAttended === false);
}

function wantsNote({ tellTime, askGuess }: Config, { signal, isAttended }: HookReport): boolean {
  const isTypedPrompt = signal.says === "prompt" && signal.agent === undefined;
  return (tellTime || askGuess) && isTypedPrompt && isAttended === true && !signal.run;
}

/** Writes the state that the report implies to the chat's ETA record, and says whether the record was rewritten. */
function recordImpliedState(host: Host, { chat, signal }: HookReport): boolean {
  const evidence = inferEvidenceFromSignal(signal);
  if (!evidence || evidence.state === "ended") return false;
  const path = chatRecordPath(host.dataFolder, chat);
  // A record that already has this state is left alone, so as to keep the window that the follower put in it.
  if (readHookRecordState(path) === evidence.state && signal.says !== "prompt" && !signal.reason) return false;
  const written = readWrittenRecord(path);
  if (written && isInForce(written, evidence, false, host.now())) return false;
  writeHookRecord(host.dataFolder, chat, {
    version: RECORD_VERSION,
    state: evidence.state,
    reason: asMishap(signal.reason ?? null),
    phase: null,
    written_at: iso(host.now()),
  });
  return true;
}

export function parsePayload(input: Buffer): Fields {
  // On Windows, each shell that a payload is piped through may add a byte order mark. `trim` removes those.
  const payload = parseJson(input.toString().trim());
  if (!isFields(payload)) throw new Error("standard input is not a JSON object");
  return payload;
}
