/** Where programs keep their files on Linux, macOS and Windows. All are tried everywhere, since a home can be a copy. */

import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "./environment.js";
import { getErrorCode } from "./errors.js";

/** The folders of desktop programs with these names. */
export function listSettingsFolders({ home, variables }: Environment, ...names: string[]): string[] {
  const systems = {
    linux: variables.XDG_CONFIG_HOME || join(home, ".config"),
    darwin: join(home, "Library", "Application Support"),
    win32: variables.APPDATA || join(home, "AppData", "Roaming"),
  };
  const own = Object.entries(systems).flatMap(([system, folder]) => (system === process.platform ? folder : []));
  const folders = [...new Set([...own, ...Object.values(systems)])];
  return folders.flatMap((folder) => names.map((name) => join(folder, name)));
}

/** The same on all three systems, for the programs that follow XDG. */
export function xdgDataFolder({ home, variables }: Environment, name: string): string {
  return join(variables.XDG_DATA_HOME || join(home, ".local", "share"), name);
}

export function windowsLocalFolder({ home, variables }: Environment, name: string): string {
  return join(variables.LOCALAPPDATA || join(home, "AppData", "Local"), name);
}

/** Those that exist or else the first, so that there is a place to show and to watch. */
export function preferExisting(paths: readonly string[]): string[] {
  const existing = paths.filter((path) => existsSync(path));
  return existing.length > 0 ? existing : paths.slice(0, 1);
}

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
