import { mkdirSync } from "node:fs";
import type { Moment } from "../forecast/features.js";
import { FEWEST_TURNS } from "../forecast/forecaster.js";
import { repositoryOf } from "../import/repository.js";
import type { Project } from "../reports/projects.js";
import { ABANDONED_AFTER_MS, prospectOf } from "../reports/running.js";
import type { Scope } from "../reports/scope.js";
import { projectAt } from "../reports/target.js";
import { forecasterAt } from "../store/forecaster.js";
import { logEta } from "../store/queries.js";
import type { Db } from "../store/schema.js";
import { writing } from "../store/statements.js";
import { count } from "../timing/format.js";
import type { Phase } from "../timing/phases.js";
import { citeComparable } from "./comparable.js";
import { forecastWindow } from "./forecast-window.js";
import { chatRecordPath, type EtaRecord, folderRecordPath, recordsFolder, type Window, writeRecord } from "./record.js";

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
export async function windowFromHistory(scope: Scope, task: Task, phase: Phase): Promise<Window | string> {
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
): Promise<Moment | undefined> {
  const running: Moment[] = [];
  for (const chat of history.chats) {
    const isCandidate = task.chat === undefined ? chat.project === project : chat.id === task.chat;
    if (!isCandidate || nowMs - (chat.seen_ms ?? 0) >= ABANDONED_AFTER_MS) continue;
    const moment = (await prospectOf(history.db, chat.id, nowMs))?.running;
    if (moment) running.push(moment);
  }
  return running.length === 1 ? running[0] : undefined;
}

/** Replaces the record and logs the write. If either is refused, neither happens. */
export function writeEta(db: Db, task: Task, record: EtaRecord & { readonly phase: Phase }): Promise<void> {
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
