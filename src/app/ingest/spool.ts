/**
 * The spool: a folder of reports. A hook or a run must not wait for the store, so it leaves a file for the next ingest.
 */

import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "../../core/fields.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import type { LimitSample } from "../../core/usage-limits.js";
import { getErrorCode } from "../../platform/errors.js";
import { removeDrafts, replaceFile } from "../../platform/files/atomic-file.js";
import type { HookReport } from "./hook-reports.js";

/** The folder of each kind of report. */
const FOLDERS = { hooks: "spool", runs: join("spool", "runs"), limits: join("spool", "limits") };

/** The usage limits that an agent passed to its status line. */
type LimitReport = {
  readonly chat: string;
  readonly cwd: string | undefined;
  readonly samples: readonly LimitSample[];
};

type Reports = { hooks: HookReport; runs: WrappedRun; limits: LimitReport };

/**
 * Saves a report, and returns its path. No name may be used twice, since a reader removes the files that it has read.
 */
export function spool<Kind extends keyof Reports>(
  dataFolder: string,
  kind: Kind,
  name: string,
  report: Reports[Kind],
): string {
  const path = join(dataFolder, FOLDERS[kind], `${name}.json`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFile(path, JSON.stringify(report), { flush: kind === "runs" });
  return path;
}

type Spooled<Report> = {
  readonly reports: readonly Report[];
  /** Deletes the reports' files. Call it once the reports are stored. */
  remove(): void;
};

/**
 * Reads the waiting reports of one kind. Two processes may read, store and remove the same reports, and lose nothing.
 */
export function readSpool<Kind extends keyof Reports>(dataFolder: string, kind: Kind): Spooled<Reports[Kind]> {
  const folder = join(dataFolder, FOLDERS[kind]);
  const names = listNames(folder).sort();
  const paths = names.map((name) => join(folder, name));
  const reportPaths = paths.filter((path) => path.endsWith(".json"));
  // A hook that was killed can leave a temporary file. That file is deleted too, since it names the hook's folder.
  const draftPaths = paths.filter((path) => path.endsWith(".tmp"));

  const reports: Reports[Kind][] = [];
  for (const path of reportPaths) {
    const json = unlessGone(() => readFileSync(path, "utf8")) ?? "";
    // A power cut can leave a report empty.
    if (parseJson(json) !== undefined) reports.push(JSON.parse(json));
  }
  return {
    reports,
    remove() {
      for (const path of reportPaths) rmSync(path, { force: true });
      for (const path of draftPaths) removeDrafts(path.replace(/\.\d+\.tmp$/, ""));
    },
  };
}

/** Whether the spool has any report that is waiting to be stored. */
export function hasSpooled(dataFolder: string): boolean {
  const hasReport = (folder: string): boolean =>
    listNames(join(dataFolder, folder)).some((name) => name.endsWith(".json"));
  return Object.values(FOLDERS).some(hasReport);
}

function listNames(folder: string): string[] {
  return unlessGone(() => readdirSync(folder)) ?? [];
}

/** A missing file is no error: the spool may not have been made yet, or another process has just stored the report. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
