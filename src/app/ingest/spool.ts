/** A hook must not wait for the store. It leaves its report here, for whoever next holds the write lock. */
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../core/fields.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { codeOf } from "../../platform/errors.js";
import type { Report } from "../../sources/claude-code/hooks.js";

function spoolFolder(dataFolder: string): string {
  return join(dataFolder, "spool");
}

export function spool(dataFolder: string, report: Report): void {
  mkdirSync(spoolFolder(dataFolder), { recursive: true, mode: 0o700 });
  const { atMs, key } = report.signal;
  replaceFile(join(spoolFolder(dataFolder), `${atMs}-${key}.json`), JSON.stringify(report), { flush: false });
}

/** The waiting reports, and how to remove them once they are stored. Two processes that do so at once lose nothing. */
export function spooled(dataFolder: string): { readonly reports: readonly Report[]; remove(): void } {
  const folder = spoolFolder(dataFolder);
  const names = unlessGone(() => readdirSync(folder))?.filter((name) => name.endsWith(".json")) ?? [];
  const paths = names.sort().map((name) => join(folder, name));
  const texts = paths.map((path) => unlessGone(() => readFileSync(path, "utf8")) ?? "");
  return {
    // A power cut can leave a report empty.
    reports: texts.filter((json) => parseJson(json) !== undefined).map((json): Report => JSON.parse(json)),
    remove() {
      for (const path of paths) rmSync(path, { force: true });
    },
  };
}

function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
