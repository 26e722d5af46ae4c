/** A hook must not wait for the store. It leaves its report here, for whoever next holds the write lock. */

import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../core/fields.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { codeOf } from "../../platform/errors.js";
import type { Store } from "../store.js";
import type { HookReport } from "./hook-reports.js";
import { hookThreads } from "./hook-reports.js";
import { ingest } from "./ingest.js";

function spoolFolder(dataFolder: string): string {
  return join(dataFolder, "spool");
}

export function spool(dataFolder: string, report: HookReport): void {
  mkdirSync(spoolFolder(dataFolder), { recursive: true, mode: 0o700 });
  const { atMs, key } = report.signal;
  replaceFile(join(spoolFolder(dataFolder), `${atMs}-${key}.json`), JSON.stringify(report), { flush: false });
}

/** The waiting reports, and how to remove them once they are stored. Two processes that do so at once lose nothing. */
export function spooled(dataFolder: string): { readonly reports: readonly HookReport[]; remove(): void } {
  const folder = spoolFolder(dataFolder);
  const names = unlessGone(() => readdirSync(folder))?.filter((name) => name.endsWith(".json")) ?? [];
  const paths = names.sort().map((name) => join(folder, name));
  const texts = paths.map((path) => unlessGone(() => readFileSync(path, "utf8")) ?? "");
  return {
    // A power cut can leave a report empty.
    reports: texts.filter((json) => parseJson(json) !== undefined).map((json): HookReport => JSON.parse(json)),
    remove() {
      for (const path of paths) rmSync(path, { force: true });
    },
  };
}

/** Moves the waiting reports into the store, and returns the transcripts that they named. */
export async function ingestHookReports(store: Store): Promise<string[]> {
  const { reports, remove } = spooled(store.dataFolder);
  if (reports.length > 0) await ingest(store, { threads: hookThreads(reports) });
  remove();
  return [...new Set(reports.flatMap(({ transcript }) => transcript ?? []))];
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
