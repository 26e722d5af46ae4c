/**
 * Changes several of the user's files together. Each file's new content is written to a temporary file, its draft,
 * before any file is touched, and a failure after that rolls the changes back. A log in the data folder lets the next
 * command finish the job if this one is killed. The log holds paths, sizes and times, and none of the files' content.
 */

import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { explainError, Failure } from "../errors.js";
import { discardDraft, isRunning, removeDrafts, renameWithRetries } from "../files/atomic-file.js";
import { resolveRealPath } from "../files/identity.js";
import {
  chooseDraft,
  ENDING_SIGNALS,
  listMissingFolders,
  makeFolders,
  overwrite,
  putInPlace,
  readText,
  removeEmptyFolders,
  writeDraft,
  writeUserFile,
} from "./user-file.js";

/** A file's text before and after the change. Null means that the file does not exist. */
export type FileChange = {
  readonly path: string;
  readonly before: string | null;
  readonly after: string | null;
  /** If the file is created, only its owner may read it. */
  readonly isPrivate?: true | undefined;
  /** Folders to remove with the file, if nothing else is in them. The innermost comes first. */
  readonly ownFolders?: readonly string[] | undefined;
};

/** One file's part in a transaction, as the log records it. */
type Step = {
  readonly target: string;
  /** The path that holds the new content or, once a file is removed, the old. */
  readonly draft: string;
  readonly isRemoval: boolean;
  /** The file's size and modification time when the step was planned. Null if there was no file. */
  readonly old: { readonly sizeBytes: number; readonly modifiedAtMs: number } | null;
};

type Log = {
  /** Every draft has been written whole, so the files may be changed. */
  readonly isReady: boolean;
  readonly steps: readonly Step[];
  /** The folders to remove if empty: those made for new files, and those that removed files were in. */
  readonly folders: readonly string[];
};

type PlannedStep = { readonly change: FileChange; readonly step: Step };

/** Matches the name of a transaction's log or, with `.tmp`, of the log's draft. The first group is the process id. */
const LOG_NAME = /^changes-(\d+)\.json(\.\d+\.tmp)?$/;
/**
 * A transaction takes only moments. If a log is older than this, a running process with the id in the log's name has
 * merely reused that id.
 */
const LONGEST_TRANSACTION_MS = 60_000;

/** Makes all the changes, or throws a `Failure` and makes none. */
export function changeTogether(changes: readonly FileChange[], dataFolder: string): void {
  const logPath = join(dataFolder, `changes-${process.pid}.json`);
  const dataFolders = listMissingFolders(logPath);
  const ignore = (): void => undefined;
  // With a listener, Ctrl-C cannot end the process between two files.
  for (const signal of ENDING_SIGNALS) process.on(signal, ignore);
  try {
    attempt(dataFolder, () => makeFolders(dataFolders, 0o700));
    transact(changes, logPath);
  } finally {
    removeEmptyFolders(dataFolders.toReversed());
    for (const signal of ENDING_SIGNALS) process.off(signal, ignore);
  }
}

function transact(changes: readonly FileChange[], logPath: string): void {
  const planned = changes.map((change): PlannedStep => ({ change, step: planStep(change) }));
  const steps = planned.map(({ step }) => step);
  const newFolders = [...new Set(steps.flatMap(({ target }) => listMissingFolders(target)))];
  const removals = changes.filter(({ after }) => after === null);
  const ownFolders = removals.flatMap((change) => change.ownFolders ?? []);
  const log: Log = { isReady: false, steps, folders: [...newFolders.toReversed(), ...ownFolders] };
  try {
    saveLog(logPath, log);
    for (const folder of newFolders) attempt(folder, () => makeFolders([folder]));
    for (const one of planned) attempt(one.change.path, () => writeStepDraft(one));
    saveLog(logPath, { ...log, isReady: true });
    // An agent may have written its settings while the user read the diff.
    const outdated = changes.find(({ path, before }) => attempt(path, () => readText(path)) !== before);
    if (outdated) throw new Failure(`${outdated.path} has just changed, so nothing was done. Run the command again.`);
    commit(planned);
  } finally {
    cleanUp(logPath, log);
  }
}

function planStep({ path, after }: FileChange): Step {
  const target = resolveRealPath(path);
  return {
    target,
    draft: chooseDraft(target),
    isRemoval: after === null,
    old: attempt(path, () => readSizeAndTime(target)),
  };
}

function readSizeAndTime(target: string): Step["old"] {
  const stats = statSync(target, { throwIfNoEntry: false });
  return stats ? { sizeBytes: stats.size, modifiedAtMs: stats.mtimeMs } : null;
}

function saveLog(path: string, log: Log): void {
  try {
    writeUserFile(path, JSON.stringify(log), { mode: 0o600, inheritsOwner: true });
  } catch (error) {
    throw new Failure(`${explainError(error)}. Nothing was changed.`);
  }
}

/** Runs `work`, and turns its error into a `Failure` that names the path. */
function attempt<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Failure(`cannot change ${path}: ${explainError(error)}. Nothing was changed.`);
  }
}

function writeStepDraft({ change: { after, isPrivate }, step: { draft, target } }: PlannedStep): void {
  removeDrafts(target);
  if (after !== null) writeDraft(draft, target, after, { mode: isPrivate ? 0o600 : 0o644, inheritsOwner: true });
}

function commit(planned: readonly PlannedStep[]): void {
  for (const [index, { change, step }] of planned.entries()) {
    try {
      takeStep(step);
    } catch (error) {
      const stuck = rollBack(planned.slice(0, index));
      const outcome = stuck.length > 0 ? `These could not be put back: ${stuck.join(", ")}` : "Nothing was changed";
      throw new Failure(`cannot change ${change.path}: ${explainError(error)}. ${outcome}.`);
    }
  }
}

function takeStep({ target, draft, isRemoval }: Step): void {
  if (isRemoval) renameWithRetries(target, draft);
  else putInPlace(draft, target);
}

/** Undoes the steps, the last first. Returns the files that stay changed, each with the cause. */
function rollBack(taken: readonly PlannedStep[]): string[] {
  const stuck: string[] = [];
  for (const { change, step } of taken.toReversed()) {
    try {
      if (change.before === null) rmSync(step.target);
      else if (step.isRemoval) renameWithRetries(step.draft, step.target);
      else overwrite(step.target, Buffer.from(change.before));
    } catch (error) {
      stuck.push(`${change.path} (${explainError(error)})`);
    }
  }
  return stuck;
}

function cleanUp(logPath: string, { steps, folders }: Log): void {
  for (const { draft } of steps) discardDraft(draft);
  removeEmptyFolders(folders);
  discardDraft(logPath);
}

/**
 * Cleans up after killed processes: a transaction whose drafts were all fully written is finished, and any other is
 * dropped. `names` lists the files in the data folder. Returns the problems to show to the user.
 */
export function finishKilledChanges(dataFolder: string, names: readonly string[], systemNowMs: number): string[] {
  const problems: string[] = [];
  for (const name of names) {
    const [, pid, draftSuffix] = LOG_NAME.exec(name) ?? [];
    const path = join(dataFolder, name);
    if (pid === undefined || isUnderWay(path, Number(pid), systemNowMs)) continue;
    const log = draftSuffix ? undefined : readLog(path);
    if (log?.isReady) problems.push(...finishSteps(log.steps));
    cleanUp(path, log ?? { isReady: false, steps: [], folders: [] });
  }
  return problems;
}

function isUnderWay(logPath: string, pid: number, systemNowMs: number): boolean {
  const ageMs = systemNowMs - (readSizeAndTime(logPath)?.modifiedAtMs ?? 0);
  return pid !== process.pid && isRunning(pid) && ageMs < LONGEST_TRANSACTION_MS;
}

function readLog(path: string): Log | undefined {
  try {
    const log: Log = JSON.parse(readFileSync(path, "utf8"));
    return Array.isArray(log.steps) && Array.isArray(log.folders) ? log : undefined;
  } catch {
    // Logs are written atomically, so this one is not half written. Another command has just finished and removed it,
    // or the file is not nem's.
    return undefined;
  }
}

function finishSteps(steps: readonly Step[]): string[] {
  for (const step of steps) {
    try {
      const isTaken = !existsSync(step.isRemoval ? step.target : step.draft);
      if (isTaken) continue;
      if (!isAsFound(step)) throw new Failure("it has changed since");
      takeStep(step);
    } catch (error) {
      return [`a change of settings was cut short at ${step.target}: ${explainError(error)}. Run that command again.`];
    }
  }
  return [];
}

/**
 * Whether no other program has written the file since the step was planned. If nem was killed after copying the draft
 * into the file, even before truncating it, that does not count as another program's write.
 */
function isAsFound({ target, draft, isRemoval, old }: Step): boolean {
  const now = readSizeAndTime(target);
  if (now === null || old === null) return now === old;
  if (now.sizeBytes === old.sizeBytes && now.modifiedAtMs === old.modifiedAtMs) return true;
  if (isRemoval) return false;
  const content = readFileSync(draft);
  const hasBeenCopied = readFileSync(target).subarray(0, content.length).equals(content);
  return hasBeenCopied && [content.length, old.sizeBytes].includes(now.sizeBytes);
}
