/** Loads the records of `nem run`, the wrapper, and tells whether a wrapper died before its command had ended. */

import { makeVerdict, type Verdict } from "../../core/runs/verdict.js";
import { HEARTBEAT_MS, type WrappedRun } from "../../core/runs/wrapped.js";
import { isProcessGone, readMachineName } from "../../platform/processes/inspect.js";
import { isIdReused } from "../../platform/processes/start-times.js";
import { listWrappedRuns } from "../../store/archive/wrapped-runs.js";
import { isExcluded } from "../config/exclusion.js";
import { readSpool } from "../ingest/spool.js";
import type { Scope } from "../scope/scope.js";

/** The runs recorded by `nem run` that the config does not hide, oldest first. */
export async function listVisibleWrappedRuns({ store, history }: Scope): Promise<WrappedRun[]> {
  const runs = await listWrappedRuns(store.db);
  return runs.filter((run) => !isExcluded(run, history.config));
}

/** The wrappers whose process ended without recording an exit. */
export async function findDeadWrappers(
  { store, nowMs }: Scope,
  wrappers: readonly WrappedRun[],
): Promise<Set<WrappedRun>> {
  const gone = wrappers.filter((wrapper) => !wrapper.exit && isGone(wrapper, nowMs));
  if (gone.length === 0) return new Set();
  // A wrapper may have ended well since its record was loaded, so the record is read again. The spool is read first,
  // since a record moves from there to the store.
  const spooled = readSpool(store.dataFolder, "runs").reports;
  const goneIds = gone.map(({ id }) => id);
  const stored = await listWrappedRuns(store.db, goneIds);
  const exitedIds = new Set([...spooled, ...stored].filter(({ exit }) => exit).map(({ id }) => id));
  return new Set(gone.filter(({ id }) => !exitedIds.has(id)));
}

/** A wrapper on another machine is taken to have gone once this many heartbeats are missing. */
const MOST_MISSED_HEARTBEATS = 30;

function isGone({ watcher, seenAtMs }: WrappedRun, nowMs: number): boolean {
  if (watcher.machine === readMachineName()) {
    return isProcessGone(watcher.pid, watcher.startTicks) || isIdReused(watcher.pid, seenAtMs);
  }
  return nowMs - seenAtMs >= MOST_MISSED_HEARTBEATS * HEARTBEAT_MS;
}

export function judgeDeadWrapper({ watcher, command, isCopy }: WrappedRun): Verdict {
  if (isCopy) return makeVerdict("killed", "likely", { type: "copied-while-running" });
  if (watcher.machine !== readMachineName()) return makeVerdict("killed", "likely", { type: "remote-wrapper-silent" });
  // Without the command's start time, a process with its id may be any other.
  const isCommandRunning = command?.startTicks && !isProcessGone(command.pid, command.startTicks);
  const runningCommandPid = isCommandRunning ? command.pid : undefined;
  return makeVerdict("killed", "confirmed", { type: "wrapper-killed", runningCommandPid });
}
