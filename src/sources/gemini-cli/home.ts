import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import { listPathsOrEmpty } from "../../platform/files/optional-files.js";

/** When Gemini CLI first starts, it makes at least one of these entries in its folder. */
const OWN_ENTRIES = ["settings.json", "projects.json", "installation_id", "tmp"];

/** The folder with Gemini CLI's settings. Both the source and its set-up need it. */
export function geminiHome({ home, variables }: Environment): string {
  return join(variables.GEMINI_CLI_HOME || home, ".gemini");
}

/** Whether Gemini CLI has ever run here. Antigravity keeps its files in the same folder, so the folder is no proof. */
export function hasBeenStarted(environment: Environment): boolean {
  const home = geminiHome(environment);
  const entries = listPathsOrEmpty(home).map((path) => basename(path));
  if (!entries.some((entry) => entry.startsWith("antigravity"))) return existsSync(home);
  return entries.some((entry) => OWN_ENTRIES.includes(entry));
}
