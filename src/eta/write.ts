import { mkdirSync } from "node:fs";
import { repositoryOf } from "../import/repository.js";
import type { Scope } from "../reports/scope.js";
import { projectAt } from "../reports/target.js";
import { logEta } from "../store/queries.js";
import type { Db } from "../store/schema.js";
import { writing } from "../store/statements.js";
import { count } from "../timing/format.js";
import type { Phase } from "../timing/phases.js";
import { citeComparable, FEWEST_TURNS } from "./comparable.js";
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
  const cited = await citeComparable(scope, chat?.project ?? projectAt(scope.history, task.cwd), phase);
  if (typeof cited !== "number") return { min_s: cited.p10_s, max_s: cited.p90_s, basis: "calibrated", cited };
  return `no window written: history has ${count(cited, "finished turn")}, and ${FEWEST_TURNS} are needed`;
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
