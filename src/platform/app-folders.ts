/** Where programs keep their files on Linux, macOS and Windows. All are tried everywhere, since a home can be a copy. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "./environment.js";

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
