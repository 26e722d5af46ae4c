/** A hook or a run must not wait for the store. It leaves its report here, for whoever next holds the write lock. */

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

/** What a status line was told of the usage limits. */
type LimitReport = {
  readonly chat: string;
  readonly cwd: string | undefined;
  readonly samples: readonly LimitSample[];
};

type Reports = { hooks: HookReport; runs: WrappedRun; limits: LimitReport };

/** Returns the file. No name may be used twice, since a reader removes what it has read. */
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

/** The waiting reports, and how to remove them once they are stored. Two processes that do so at once lose nothing. */
export function readSpool<Kind extends keyof Reports>(
  dataFolder: string,
  kind: Kind,
): { readonly reports: readonly Reports[Kind][]; remove(): void } {
  const folder = join(dataFolder, FOLDERS[kind]);
  const files = (unlessGone(() => readdirSync(folder)) ?? []).sort().map((name) => join(folder, name));
  const paths = files.filter((path) => path.endsWith(".json"));
  const texts = paths.map((path) => unlessGone(() => readFileSync(path, "utf8")) ?? "");
  return {
    // A power cut can leave a report empty.
    reports: texts.filter((json) => parseJson(json) !== undefined).map((json) => JSON.parse(json)),
    remove() {
      for (const path of paths) rmSync(path, { force: true });
      // A hook that was killed leaves the draft of its report, which names its folder.
      for (const path of files) if (path.endsWith(".tmp")) removeDrafts(path.replace(/\.\d+\.tmp$/, ""));
    },
  };
}

export function hasSpooled(dataFolder: string): boolean {
  return Object.values(FOLDERS).some((folder) =>
    unlessGone(() => readdirSync(join(dataFolder, folder)))?.some((name) => name.endsWith(".json")),
  );
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
