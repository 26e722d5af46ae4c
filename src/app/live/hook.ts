import { mkdirSync } from "node:fs";
import type { Signal } from "../../core/events.js";
import type { State } from "../../core/status/from-transcript.js";
import { iso } from "../../core/units.js";
import type { Report } from "../../sources/claude-code/hooks.js";
import { reportOf } from "../../sources/claude-code/hooks.js";
import { repositoryOf } from "../../sources/repository.js";
import { isBusy } from "../../store/open.js";
import type { Config } from "../config.js";
import { loadConfig } from "../config-file.js";
import { chatRecordPath, type EtaRecord, readRecord, recordsFolder, VERSION, writeRecord } from "../eta/record.js";
import { etaStatus } from "../eta/show.js";
import type { Host } from "../host.js";
import { withoutWords } from "../ingest/ingest.js";
import { spool } from "../ingest/spool.js";
import { isExcluded } from "../scope/history.js";
import type { Outlook } from "./chat-progress.js";
import { glance } from "./current-chat.js";
import { logFailure } from "./failure-log.js";
import type { ReadInput } from "./payload.js";
import { payloadOf } from "./payload.js";

/** The state that a signal implies by itself, for when the store cannot be asked. */
const IMPLIED: Readonly<Partial<Record<Signal["says"], State>>> = {
  prompt: "working",
  wake: "working",
  tool: "working",
  "tool-done": "working",
  permission: "needs-input",
  question: "needs-input",
  waiting: "waiting",
  stopped: "ready",
  ended: "ready",
};

/** It says nothing and never fails: output reaches the model, and exit status 2 blocks the agent. */
export async function runHook(host: Host, readInput: ReadInput): Promise<void> {
  try {
    // A payload has no time. The start of this process is the nearest thing to it.
    const atMs = host.variables.NEM_NOW ? host.now() : Math.round(performance.timeOrigin);
    const report = reportOf(payloadOf(await readInput()), atMs, String(process.pid));
    if (report) await recordHook(report, host.dataFolder, loadConfig(host.dataFolder, host.home), host.now());
  } catch (error) {
    logFailure(host.dataFolder, "hook", error);
  }
}

/** Records a hook's report, and keeps its chat's ETA record current. The report is safe before anything can fail. */
async function recordHook(report: Report, dataFolder: string, config: Config, nowMs: number): Promise<void> {
  const { chat, cwd, transcript, signal } = report;
  if (cwd !== undefined && isExcluded(repositoryOf(cwd), config)) return;
  spool(dataFolder, config.storeWords ? report : { ...report, signal: withoutWords(signal) });
  let outlook: Outlook | null = null;
  try {
    outlook = await glance({ dataFolder, config, chat, transcript, nowMs }, async (found, _, isBehind) =>
      isBehind ? null : found,
    );
  } catch (error) {
    // Another process is creating the store. The report waits in the spool.
    if (!isBusy(error)) throw error;
  } finally {
    const implied = signal.agent === undefined || signal.says === "permission" ? IMPLIED[signal.says] : undefined;
    const state = outlook?.state ?? implied;
    if (state) keepRecord(dataFolder, chat, state, outlook, nowMs);
  }
}

function keepRecord(dataFolder: string, chat: string, state: State, outlook: Outlook | null, nowMs: number): void {
  const path = chatRecordPath(dataFolder, chat);
  const old = readRecord(path);
  const isOfThisTurn =
    "state" in old && Date.parse(old.written_at) >= (outlook?.running?.startedAtMs ?? outlook?.sinceMs ?? Infinity);
  // A window that the agent wrote for this turn stands until it runs out.
  if (isOfThisTurn && !old.by && old.state === state && etaStatus(old, nowMs).max_s !== null) return;
  const phase = outlook?.phase ?? (isOfThisTurn ? old.phase : null);
  const record: EtaRecord = {
    version: VERSION,
    state,
    phase,
    written_at: iso(nowMs),
    window: outlook?.window,
    by: "hook",
  };
  mkdirSync(recordsFolder(dataFolder), { recursive: true, mode: 0o700 });
  writeRecord(path, record);
}
