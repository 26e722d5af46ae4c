import { evidenceOfSignal } from "../../core/status/evidence.js";
import { withoutWords } from "../../core/text-features.js";
import { salvageConfig } from "../config-file.js";
import { chatRecordPath } from "../eta/record.js";
import { readWrittenRecord } from "../eta/written-records.js";
import { isExcluded } from "../exclusion.js";
import type { Host } from "../host.js";
import type { HookReport } from "../ingest/hook-reports.js";
import { hookReportOf, locationOf } from "../ingest/hook-reports.js";
import { unwantedTest } from "../ingest/privacy.js";
import { spool } from "../ingest/spool.js";
import { agentNote } from "./agent-note.js";
import { withStoreAtOnce } from "./at-once.js";
import { type LiveStatus, statusWithoutTurn } from "./chat-progress.js";
import type { CurrentChat } from "./current-chat.js";
import { currentChat } from "./current-chat.js";
import { logFailure } from "./failure-log.js";
import { keepRecord } from "./hook-record.js";
import type { ReadInput } from "./payload.js";
import { payloadOf } from "./payload.js";

/** Gives what to print, which reaches the model and is nothing unless asked for. It never fails: status 2 blocks the agent. */
export async function runHook(host: Host, readInput: ReadInput, source?: string): Promise<string | undefined> {
  try {
    // Most payloads have no time. The start of this process is the nearest thing to it.
    const atMs = host.variables.NEM_NOW ? host.now() : Date.now() - Math.round(process.uptime() * 1000);
    const report = hookReportOf(payloadOf(await readInput()), host, { atMs, nonce: String(process.pid), source });
    return report ? await recordHook(host, report) : undefined;
  } catch (error) {
    logFailure(host.dataFolder, "hook", error);
    return undefined;
  }
}

/** Records a hook's report, and keeps its chat's ETA record current. The report is safe before anything can fail. */
async function recordHook(host: Host, report: HookReport): Promise<string | undefined> {
  const { signal } = report;
  const { config, mistake } = salvageConfig(host.dataFolder, host.home);
  const owned = { chat: report.chat, ...locationOf(report) };
  // The spool lies on disk, so it keeps to the settings before the report reaches the store.
  if (isExcluded(owned, config)) return undefined;
  spool(
    host.dataFolder,
    "hooks",
    `${signal.atMs}-${signal.key}`,
    config.storeWords ? report : { ...report, signal: withoutWords(signal) },
  );
  const found: { now: CurrentChat["now"]; isUnwanted: boolean } = { now: null, isUnwanted: false };
  try {
    // Nothing is imported under a config that is refused. The report waits in the spool until that is mended.
    if (mistake) throw mistake;
    await withStoreAtOnce(host, config, report, async (store) => {
      const { now } = await currentChat(store, host, report);
      found.now = now;
      found.isUnwanted = !now && (await unwantedTest(store))(owned);
    });
  } finally {
    // A chat that was only opened counts as ended too, and gets no record.
    const status = found.now && found.now.state !== "ended" ? found.now : statusFromReport(host, report);
    if (status && !found.isUnwanted) keepRecord(host, report.chat, status);
  }
  const isTold = (config.tellTime || config.askGuess) && signal.says === "prompt" && signal.agent === undefined;
  return isTold && report.isAttended && !signal.run ? agentNote(config, found.now, host.now()) : undefined;
}

/** The status where the store gives none. */
function statusFromReport(host: Host, { chat, signal }: HookReport): LiveStatus | undefined {
  const evidence = evidenceOfSignal(signal);
  if (!evidence) return undefined;
  return statusWithoutTurn(evidence, undefined, host.now(), readWrittenRecord(chatRecordPath(host.dataFolder, chat)));
}
