import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "jsonc-parser";
import { count, findDoubtfulThousand } from "../../../core/numbers.js";
import type { Project } from "../../../core/projects.js";
import type { ProcessStatus } from "../../../core/status/process.js";
import { STATES } from "../../../core/status/state.js";
import { iso } from "../../../core/time/figures.js";
import { PHASES, type Phase } from "../../../core/turns/phases.js";
import type { ForecastInput } from "../../../forecast/features.js";
import { FEWEST_TURNS } from "../../../forecast/forecaster.js";
import type { TurnContext } from "../../../forecast/past-turn.js";
import { explainError, Failure, getErrorCode, UsageError } from "../../../platform/errors.js";
import { listAgentProcesses } from "../../../sources/index.js";
import { locateRepository } from "../../../sources/repository.js";
import { loadChats } from "../../../store/archive/load-chats.js";
import {
  countDownRecord,
  type EtaRecord,
  type EtaStatus,
  type EtaWindow,
  LARGEST_RECORD_BYTES,
  RECORD_VERSION,
  recordsFolder,
  writeRecord,
} from "../../eta-record.js";
import { buildGuessThread, ingest } from "../../ingest/ingest.js";
import { computeProgress, forecastWindow } from "../../live/chat-status.js";
import { wakeFollower } from "../../live/follower-process.js";
import { refuseToOverwriteHistory } from "../../overwrite-guard.js";
import { keepRecentChats } from "../../scope/history.js";
import { withScope } from "../../scope/open-scope.js";
import { GUESS_OPTION, HISTORY_OPTIONS, readGuessOption } from "../../scope/options.js";
import { listChatIds, type Scope } from "../../scope/scope.js";
import { findProjectAt } from "../../scope/target.js";
import { loadForecasterAt } from "../../trained-forecaster.js";
import { defineUseCase } from "../../use-case.js";
import { citePhaseQuantiles } from "../phase-quantiles.js";
import { type ChosenRecord, chooseRecord, RECORD_OPTIONS } from "./choose-record.js";

export const writeEta = defineUseCase({
  name: "write",
  summary: "Replace the record",
  options: {
    state: { choices: STATES, required: true, describe: "What the agent is doing" },
    phase: { choices: PHASES, required: true, describe: "The kind of work" },
    min: { describe: "Minutes until you are needed, at the least" },
    max: { describe: "Minutes until you are needed, at the most" },
    "from-history": { flag: true, describe: "Take the window from your own past turns" },
    ...GUESS_OPTION,
    ...RECORD_OPTIONS,
    ...HISTORY_OPTIONS,
  },
  /** The caveat says why the record has no window, if history could give none. */
  async run(host, values): Promise<{ readonly eta: EtaStatus; readonly caveat: string | undefined }> {
    const [{ state, phase, min, max }, guessMs] = [values, readGuessOption(values.guess)];
    if (guessMs && (min ?? max) !== undefined) throw new UsageError("--guess cannot be combined with --min and --max");
    const fromHistory = values["from-history"] === true || guessMs !== undefined;
    const [task, declared] = [chooseRecord(host, values), declaredWindow(min, max, fromHistory)];
    if (task.isNamed) refuseForeignFile(task.path);
    if (task.isNamed && dirname(task.path) !== recordsFolder(host.dataFolder))
      await refuseToOverwriteHistory(host, task.path);
    return withScope(host, { ...values, sync: fromHistory && values.sync }, async (scope) => {
      refuseShortId(scope, values.chat);
      const isForecast = fromHistory && (state === "working" || state === "waiting");
      const project =
        scope.history.chats.find(({ id }) => id === task.chat)?.project ?? findProjectAt(scope.history, host.cwd);
      const running = isForecast ? await runningTurn(scope, task, project) : undefined;
      const unseen = guessMs
        ? { context: { project: project?.path, startedAtMs: scope.nowMs }, elapsedMs: 0 }
        : undefined;
      const moment = running ?? unseen;
      const found = isForecast
        ? await windowFromHistory(scope, project, phase, moment && { ...moment, guessMs })
        : declared;
      const [window, caveat] = typeof found === "string" ? [undefined, found] : [found, undefined];
      const record = { version: RECORD_VERSION, state, phase, written_at: iso(scope.nowMs), window } as const;
      await replaceAndLog(
        scope,
        task,
        record,
        isForecast && guessMs ? { guessMs, context: running?.context } : undefined,
      );
      return { eta: countDownRecord(record, scope.nowMs), caveat };
    });
  },
});

/** Reports show the start of an id, but a record is filed under the whole. */
function refuseShortId({ history }: Scope, typed = ""): void {
  const ids = typed.length < 8 ? [] : listChatIds(history.chats).filter((id) => id.startsWith(typed));
  if (ids.length > 0 && !ids.includes(typed))
    throw new UsageError(`--chat (${typed}) needs the whole id, such as ${ids[0]}`);
}

/** If either is refused, neither happens. */
async function replaceAndLog(
  { store, host }: Scope,
  task: ChosenRecord,
  record: EtaRecord & { readonly phase: Phase },
  guessed: { readonly guessMs: number; readonly context: TurnContext | undefined } | undefined,
): Promise<void> {
  const { window } = record;
  const eta = {
    file: task.path,
    written_at_ms: Date.parse(record.written_at),
    chat: task.chat ?? null,
    project: locateRepository(host.cwd),
    state: record.state,
    phase: record.phase,
    min_ms: window ? Math.round(window.min_s * 1000) : null,
    max_ms: window ? Math.round(window.max_s * 1000) : null,
    // A window that only draws on an earlier guess is no new one.
    basis: guessed ? "guess" : window?.basis === "guess" ? "calibrated" : (window?.basis ?? null),
    guess_ms: guessed?.guessMs ?? null,
  };
  const { chat, source } = guessed?.context ?? {};
  const threads = guessed && chat && source ? [buildGuessThread(chat, source, eta.written_at_ms, guessed.guessMs)] : [];
  await ingest(store, { threads, etas: [{ ...eta, cwd: host.cwd }] }, () => {
    if (!task.isNamed) mkdirSync(recordsFolder(store.dataFolder), { recursive: true, mode: 0o700 });
    writeRecord(task.path, record);
  });
  wakeFollower(store.dataFolder);
}

/** A window from the user's own history, or why there is none. */
async function windowFromHistory(
  scope: Scope,
  project: Project | undefined,
  phase: Phase,
  moment: ForecastInput | undefined,
): Promise<EtaWindow | string> {
  const forecast = moment && forecastWindow(await loadForecasterAt(scope.store.db, scope.nowMs), moment);
  if (forecast) return forecast;
  const cited = await citePhaseQuantiles(scope, project, phase);
  if (typeof cited !== "number") return { min_s: cited.p10_s, max_s: cited.p90_s, basis: "calibrated", cited };
  return `no window written: history has ${count(cited, "finished turn")}, and ${FEWEST_TURNS} are needed`;
}

/** The turn of the task's chat or, with no chat given, the only one that is running in the project. */
async function runningTurn(
  { store, host, history, nowMs }: Scope,
  task: ChosenRecord,
  project: Project | undefined,
): Promise<ForecastInput | undefined> {
  const candidates = keepRecentChats(history.chats, nowMs).filter((chat) =>
    task.chat === undefined ? chat.project === project : chat.id === task.chat,
  );
  const [running, processes]: [ForecastInput[], Map<string, ProcessStatus>] = [[], listAgentProcesses(host)];
  for await (const chat of loadChats(store.db, listChatIds(candidates))) {
    // The record that is about to be replaced has no say.
    const turn = computeProgress(chat, processes.get(chat.id), nowMs).running;
    if (turn) running.push(turn);
  }
  return running.length === 1 ? running[0] : undefined;
}

/** A year. A record is stale after a day anyway. */
const MOST_MINUTES = 525_600;

function declaredWindow(min: string | undefined, max: string | undefined, fromHistory: boolean): EtaWindow | undefined {
  if (min === undefined && max === undefined) return undefined;
  if (fromHistory) throw new UsageError("--from-history cannot be combined with --min and --max");
  if (min === undefined || max === undefined)
    throw new UsageError("--min and --max come together: give both or neither");
  const [least, most] = [minutes("--min", min), minutes("--max", max)];
  if (least > most) throw new UsageError(`--min (${min}) is above --max (${max})`);
  return { min_s: Math.round(least * 60), max_s: Math.round(most * 60), basis: "declared" };
}

function minutes(flag: string, typed: string): number {
  const amount = /^(?:\d+\.?\d*|\.\d+)m?$/.test(typed.trim()) ? Number.parseFloat(typed) : Number.NaN;
  if (!(amount <= MOST_MINUTES) || findDoubtfulThousand(typed))
    throw new UsageError(`${flag} (${typed}) is not a number of minutes from 0 to ${MOST_MINUTES}`);
  return amount;
}

/** A mistyped `--file` must not cost the user a file. A damaged record may be replaced. */
export function refuseForeignFile(path: string): void {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= LARGEST_RECORD_BYTES && mayBeRecord(path, readFileSync(path, "utf8"))) return;
  } catch (error) {
    if (/^(?:ENOENT|ENOTDIR)$/.test(getErrorCode(error))) return;
    throw new Failure(`cannot write ${path}: ${explainError(error)}`);
  }
  throw new Failure(`${path} is not an ETA record, and will not be overwritten. Choose another name.`);
}

function mayBeRecord(path: string, text: string): boolean {
  // This parser gives what it can of broken JSON.
  const keys = Object.keys(Object(parse(text)));
  if (keys.length === 0) return text.trim() === "" || path.endsWith(".json");
  return keys.includes("written_at") || keys.every((key) => ["version", "state", "phase", "window"].includes(key));
}
