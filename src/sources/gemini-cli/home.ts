import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";

/** Gemini CLI makes one of these when it first starts. */
const OWN_ENTRIES = ["settings.json", "projects.json", "installation_id", "tmp"];

export function geminiHome({ home, variables }: Environment): string {
  return join(variables.GEMINI_CLI_HOME || home, ".gemini");
}

/** Antigravity keeps its files in the same folder, so the folder alone does not show Gemini CLI. */
export function hasBeenStarted(environment: Environment): boolean {
  const home = geminiHome(environment);
  const entries = listPathsOrEmpty(home).map((path) => basename(path));
  if (!entries.some((entry) => entry.startsWith("antigravity"))) return existsSync(home);
  return entries.some((entry) => OWN_ENTRIES.includes(entry));
}
