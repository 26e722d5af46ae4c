/** Finds, replaces and removes settings in the text of `config.json`, which may repeat a key or spell it in any way. */

import { isFields } from "../../core/fields.js";
import type { JsonFile, JsonPath } from "../../platform/editing/json-file.js";
import { expandHome } from "../../platform/environment.js";
import { findSetting, type SettingKey } from "./settings.js";

/** What a key names: a setting, or with `entry` one entry of a map. */
export type ConfigKey = { readonly setting: SettingKey; readonly entry?: string | undefined };

/**
 * Replaces the last occurrence of a setting in the file, keeping the key's spelling there, and removes the earlier
 * ones. An undefined value removes every occurrence.
 */
export function writeSetting(file: JsonFile, setting: SettingKey, value: unknown): void {
  const locations = findRepeats(file, setting);
  if (value !== undefined) file.replace(locations.pop() ?? [setting], value);
  removeAll(file, locations);
}

/**
 * Sets one entry of a map. If the file repeats the map, the entry goes into the last one, since only that is validated.
 */
export function writeEntry(file: JsonFile, setting: SettingKey, entry: string, value: unknown, home: string): void {
  const map = findRepeats(file, setting).at(-1);
  const locations = locateKey(file, { setting, entry }, home);
  if (map && isFields(file.get(map))) {
    const isInLastMap = file.listKeys(map).some((name) => isSameEntry(setting, name, entry, home));
    const existing = isInLastMap ? locations.pop() : undefined;
    file.replace(existing ?? [...map, entry], value);
  } else {
    file.replace(map ?? [setting], { [entry]: value });
  }
  removeAll(file, locations);
}

/** The location of every occurrence of a key in the file, in any spelling, in order. */
export function locateKey(file: JsonFile, { setting, entry }: ConfigKey, home: string): JsonPath[] {
  const repeats = findRepeats(file, setting);
  if (entry === undefined) return repeats;
  return repeats.flatMap((map) => findProperties(file, map, (name) => isSameEntry(setting, name, entry, home)));
}

function findRepeats(file: JsonFile, setting: SettingKey): JsonPath[] {
  return findProperties(file, [], (name) => findSetting(name) === setting);
}

export function findProperties(file: JsonFile, parent: JsonPath, isWanted: (name: string) => boolean): JsonPath[] {
  const paths: JsonPath[] = [];
  for (const [position, name] of file.listKeys(parent).entries()) {
    if (isWanted(name)) paths.push([...parent, { position }]);
  }
  return paths;
}

/** Removes properties from the last to the first, so that no removal shifts the position of another. */
export function removeAll(file: JsonFile, locations: readonly JsonPath[]): void {
  for (const place of locations.toReversed()) file.remove(place);
}

/**
 * Whether two names mean one entry of a map. An alias's key may be a path, which can be written with `~` or without.
 */
export function isSameEntry(setting: SettingKey, name: string, entry: string | undefined, home: string): boolean {
  if (entry === undefined || setting !== "aliases") return name === entry;
  return expandHome(name, home) === expandHome(entry, home);
}
