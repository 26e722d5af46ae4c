import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "./environment.js";
import { getErrorCode } from "./errors.js";

/**
 * Where the store, the config and the ETA records lie: `NEM_HOME`, or the platform's data folder.
 * env-paths cannot be told the home folder or the variables, and on Windows its folder is `nem\Data`.
 */
export function findDataFolder({ home, variables }: Environment, platform: NodeJS.Platform): string {
  if (variables.NEM_HOME) return resolve(variables.NEM_HOME);
  if (platform === "darwin") return join(home, "Library", "Application Support", "nem");
  if (platform === "win32") return join(variables.LOCALAPPDATA || join(home, "AppData", "Local"), "nem");
  return join(variables.XDG_DATA_HOME || join(home, ".local", "share"), "nem");
}

/** Makes a folder in the data folder. It fails if that has gone, so that no background process brings it back. */
export function makeSubfolder(path: string): void {
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    if (getErrorCode(error) !== "EEXIST") throw error;
  }
}
