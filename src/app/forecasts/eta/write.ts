/** `nem eta write`: replaces an ETA record, with a window that the agent declares or that history gives. */

import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parse } from "jsonc-parser";
import { count, findDoubtfulThousand } from "../../../core/numbers.js";
import type { Project } from "../../../core/projects.js";
import { STATES } from "../../../core/status/state.js";
import { iso } from "../../../core/time/json-units.js";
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
  /** `caveat` says why the record has no window, if history could give none. */
  async run(host, values): Promise<{ readonly eta: EtaStatus; readonly caveat: string | undefined }> {
    const { state, phase, min, max } = values;
    const guessMs = readGuessOption(values.guess);
    if (guessMs && (min ?? max) !== undefined) throw new UsageError("--guess cannot be combined with --min and --max");
    const fromHistory = values["from-history"] === true || guessMs !== undefined;
    const chosen = chooseRecord(host, values);
    const declared = readDeclaredWindow(min, max, fromHistory);
    if (chosen.isNamed) {
      refuseForeignFile(chosen.path);
      if (dirname(chosen.path) !== recordsFolder(host.dataFolder)) await refuseToOverwriteHistory(host, chosen.path);
    }
    return withScope(host, { ...values, sync: fromHistory && values.sync }, async (scope) => {
      refuseShortId(scope, values.chat);
      const isForecast = fromHistory && (state === "working" || state === "waiting");
      const found: FoundWindow = isForecast
        ? await findWindowInHistory(scope, chosen, phase, guessMs)
        : { window: declared };
      const { window, caveat, guessed } = found;
      const record = { version: RECORD_VERSION, state, phase, written_at: iso(scope.nowMs), window } as const;
      await replaceAndLog(scope, chosen, record, guessed);
      return { eta: countDownRecord(record, scope.nowMs), caveat };
    });
  },
});

/**
 * Refuses a `--chat` that is only the start of an id. Reports show ids shortened, but a record is filed under the whole
 * id.
 */
function refuseShortId({ history }: Scope, typed = ""): void {
  const ids = typed.length < 8 ? [] : listChatIds(history.chats).filter((id) => id.startsWith(typed));
  if (ids.length > 0 && !ids.includes(typed))
    throw new UsageError(`--chat (${typed}) needs the whole id, such as ${ids[0]}`);
}

/** Replaces the record and logs the write in the store, in one transaction: if either fails, neither happens. */
async function replaceAndLog(
  { store, host }: Scope,
  chosen: ChosenRecord,
  record: EtaRecord & { readonly phase: Phase },
  guessed: FoundWindow["guessed"],
): Promise<void> {
  const { window } = record;
  const eta = {
    file: chosen.path,
    written_at_ms: Date.parse(record.written_at),
    chat: chosen.chat ?? null,
    project: locateRepository(host.cwd),
    state: record.state,
    phase: record.phase,
    min_ms: window ? Math.round(window.min_s * 1000) : null,
    max_ms: window ? Math.round(window.max_s * 1000) : null,
    basis: guessed ? "guess" : chooseLoggedBasis(window),
    guess_ms: guessed?.guessMs ?? null,
  };
  const { chat, source } = guessed?.context ?? {};
  const threads = guessed && chat && source ? [buildGuessThread(chat, source, eta.written_at_ms, guessed.guessMs)] : [];
  await ingest(store, { threads, etas: [{ ...eta, cwd: host.cwd }] }, () => {
    if (!chosen.isNamed) mkdirSync(recordsFolder(store.dataFolder), { recursive: true, mode: 0o700 });
    writeRecord(chosen.path, record);
  });
  wakeFollower(store.dataFolder);
}

/** A window that only draws on an earlier guess is logged as calibrated, so that the guess is not counted twice. */
function chooseLoggedBasis(window: EtaWindow | undefined): "declared" | "calibrated" | null {
  if (!window) return null;
  return window.basis === "declared" ? "declared" : "calibrated";
}

type FoundWindow = {
  readonly window: EtaWindow | undefined;
  /** Why history could give no window. */
  readonly caveat?: string;
  /** The `--guess` to log, with the running turn that it is about, if nem can see that turn. */
  readonly guessed?: { readonly guessMs: number; readonly context: TurnContext | undefined };
};

/**
 * The forecaster's window if there is a running turn or a guess to go by, and otherwise the phase's plain quantiles.
 */
async function findWindowInHistory(
  scope: Scope,
  chosen: ChosenRecord,
  phase: Phase,
  guessMs: number | undefined,
): Promise<FoundWindow> {
  const { store, history, host, nowMs } = scope;
  const project = history.chats.find(({ id }) => id === chosen.chat)?.project ?? findProjectAt(history, host.cwd);
  const running = await findRunningTurn(scope, chosen, project);
  const guessed = guessMs ? { guessMs, context: running?.context } : undefined;

  if (running || guessed) {
    const turn = running ?? { context: { project: project?.path, startedAtMs: nowMs }, elapsedMs: 0 };
    const window = forecastWindow(await loadForecasterAt(store.db, nowMs), { ...turn, guessMs });
    if (window) return { window, guessed };
  }

  const cited = await citePhaseQuantiles(scope, project, phase);
  if (typeof cited === "number") {
    const caveat = `no window written: history has ${count(cited, "finished turn")}, and ${FEWEST_TURNS} are needed`;
    return { window: undefined, caveat, guessed };
  }
  return { window: { min_s: cited.p10_s, max_s: cited.p90_s, basis: "calibrated", cited }, guessed };
}

/** The running turn of the record's chat or, if no chat is named, the project's only running turn. */
async function findRunningTurn(
  { store, host, history, nowMs }: Scope,
  chosen: ChosenRecord,
  project: Project | undefined,
): Promise<ForecastInput | undefined> {
  const candidates = keepRecentChats(history.chats, nowMs).filter((chat) =>
    chosen.chat === undefined ? chat.project === project : chat.id === chosen.chat,
  );
  const processes = listAgentProcesses(host);
  const running: ForecastInput[] = [];
  for await (const chat of loadChats(store.db, listChatIds(candidates))) {
    // No written record is passed, since the one on disk is about to be replaced.
    const turn = computeProgress(chat, processes.get(chat.id), nowMs).running;
    if (turn) running.push(turn);
  }
  return running.length === 1 ? running[0] : undefined;
}

/** The largest `--min` or `--max`: a year. A record is stale after a day anyway. */
const MOST_MINUTES = 525_600;

function readDeclaredWindow(
  min: string | undefined,
  max: string | undefined,
  fromHistory: boolean,
): EtaWindow | undefined {
  if (min === undefined && max === undefined) return undefined;
  if (fromHistory) throw new UsageError("--from-history cannot be combined with --min and --max");
  if (min === undefined || max === undefined)
    throw new UsageError("--min and --max come together: give both or neither");
  const least = readMinutes("--min", min);
  const most = readMinutes("--max", max);
  if (least > most) throw new UsageError(`--min (${min}) is above --max (${max})`);
  return { min_s: Math.round(least * 60), max_s: Math.round(most * 60), basis: "declared" };
}

function readMinutes(flag: string, typed: string): number {
  const isNumber = /^(?:\d+\.?\d*|\.\d+)m?$/.test(typed.trim());
  const minutes = Number.parseFloat(typed);
  if (!isNumber || minutes > MOST_MINUTES || findDoubtfulThousand(typed))
    throw new UsageError(`${flag} (${typed}) is not a number of minutes from 0 to ${MOST_MINUTES}`);
  return minutes;
}

/**
 * Refuses to overwrite a file that is no ETA record, which a mistyped `--file` may name. A damaged record may be
 * replaced.
 */
function refuseForeignFile(path: string): void {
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
  // jsonc-parser recovers what it can from broken JSON, so the keys of a damaged record can still be read.
  const keys = Object.keys(Object(parse(text)));
  if (keys.length === 0) return text.trim() === "" || path.endsWith(".json");
  return keys.includes("written_at") || keys.every((key) => ["version", "state", "phase", "window"].includes(key));
}
