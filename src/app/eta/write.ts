import { mkdirSync } from "node:fs";
import { count } from "../../core/format.js";
import type { Phase } from "../../core/phases.js";
import type { Project } from "../../core/projects.js";
import type { State } from "../../core/status/from-transcript.js";
import { iso } from "../../core/units.js";
import type { ForecastInput } from "../../forecast/features.js";
import { FEWEST_TURNS } from "../../forecast/forecaster.js";
import { UsageError } from "../../platform/errors.js";
import { repositoryOf } from "../../sources/repository.js";
import { logEta } from "../../store/queries.js";
import type { Db } from "../../store/schema.js";
import { writing } from "../../store/statements.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import { citeComparable } from "../forecasting/plain-quantiles.js";
import { ABANDONED_AFTER_MS, prospectOf } from "../forecasting/running.js";
import { forecastWindow } from "../forecasting/window.js";
import type { Scope } from "../scope/scope.js";
import { projectAt } from "../scope/target.js";
import { refuseForeignFile } from "./foreign-file.js";
import {
  chatRecordPath,
  type EtaRecord,
  folderRecordPath,
  recordsFolder,
  VERSION,
  type Window,
  writeRecord,
} from "./record.js";

/** Whose record it is. */
export type Task = {
  readonly file: string | undefined;
  readonly chat: string | undefined;
  readonly cwd: string;
  readonly dataFolder: string;
};

/** Claude Code and Codex each tell the programs that they start which chat they run in. */
export function chatFromEnvironment(variables: Readonly<Record<string, string | undefined>>): string | undefined {
  return variables.CLAUDE_CODE_SESSION_ID || variables.CODEX_THREAD_ID || undefined;
}

export function recordPath({ file, chat, cwd, dataFolder }: Task): string {
  return file ?? (chat === undefined ? folderRecordPath(dataFolder, cwd) : chatRecordPath(dataFolder, chat));
}

/** A window from the user's own history, or why there is none. */
async function windowFromHistory(scope: Scope, task: Task, phase: Phase): Promise<Window | string> {
  const chat = scope.history.chats.find(({ id }) => id === task.chat);
  const project = chat?.project ?? projectAt(scope.history, task.cwd);
  const running = await runningTurn(scope, task, project);
  const forecast = running && forecastWindow(await forecasterAt(scope.history.db, scope.nowMs), running);
  if (forecast) return forecast;
  const cited = await citeComparable(scope, project, phase);
  if (typeof cited !== "number") return { min_s: cited.p10_s, max_s: cited.p90_s, basis: "calibrated", cited };
  return `no window written: history has ${count(cited, "finished turn")}, and ${FEWEST_TURNS} are needed`;
}

/** The turn of the task's chat or, with no chat given, the only one that is running in the project. */
async function runningTurn(
  { history, nowMs }: Scope,
  task: Task,
  project: Project | undefined,
): Promise<ForecastInput | undefined> {
  const running: ForecastInput[] = [];
  for (const chat of history.chats) {
    const isCandidate = task.chat === undefined ? chat.project === project : chat.id === task.chat;
    if (!isCandidate || nowMs - (chat.seen_ms ?? 0) >= ABANDONED_AFTER_MS) continue;
    const moment = (await prospectOf(history.db, chat.id, nowMs))?.running;
    if (moment) running.push(moment);
  }
  return running.length === 1 ? running[0] : undefined;
}

export type EtaRequest = {
  readonly state: State;
  readonly phase: Phase;
  readonly window: Window | "history" | undefined;
};

/** Writes the record. The caveat says why it has no window, if history could give none. */
export async function writeEta(
  scope: Scope,
  task: Task,
  request: EtaRequest,
): Promise<{ record: EtaRecord; caveat?: string }> {
  if (task.file !== undefined) refuseForeignFile(task.file);
  const { state, phase } = request;
  const isBusy = state === "working" || state === "waiting";
  const found =
    request.window !== "history" ? request.window : isBusy ? await windowFromHistory(scope, task, phase) : undefined;
  const [window, caveat] = typeof found === "string" ? [undefined, found] : [found, undefined];
  const record = { version: VERSION, state, phase, written_at: iso(scope.nowMs), window } as const;
  await replaceAndLog(scope.history.db, task, record);
  return { record, caveat };
}

/** If either is refused, neither happens. */
function replaceAndLog(db: Db, task: Task, record: EtaRecord & { readonly phase: Phase }): Promise<void> {
  const { window } = record;
  return writing(db, async () => {
    await logEta(db, {
      file: recordPath(task),
      written_at_ms: Date.parse(record.written_at),
      chat: task.chat ?? null,
      project: repositoryOf(task.cwd),
      state: record.state,
      phase: record.phase,
      min_ms: window ? Math.round(window.min_s * 1000) : null,
      max_ms: window ? Math.round(window.max_s * 1000) : null,
      basis: window?.basis ?? null,
    });
    if (task.file === undefined) mkdirSync(recordsFolder(task.dataFolder), { recursive: true, mode: 0o700 });
    writeRecord(recordPath(task), record);
  });
}

/** A year. A record is stale after a day anyway. */
const MOST_MINUTES = 525_600;

export function declaredWindow(
  min: string | undefined,
  max: string | undefined,
  fromHistory: boolean,
): Window | undefined {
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
  if (!(amount <= MOST_MINUTES))
    throw new UsageError(`${flag} (${typed}) is not a number of minutes from 0 to ${MOST_MINUTES}`);
  return amount;
}
