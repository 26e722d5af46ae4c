/** `nem config`: lists, shows and changes settings. A change touches only its own part of the file. */

import { chmodSync, existsSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { fields, isFields, parseJson } from "../../core/fields.js";
import { ChangePlan } from "../../platform/editing/change-plan.js";
import { JsonFile } from "../../platform/editing/json-file.js";
import { readText } from "../../platform/editing/user-file.js";
import { expandHome } from "../../platform/environment.js";
import { explainError, Failure, UsageError } from "../../platform/errors.js";
import {
  type ConfigKey,
  findProperties,
  isSameEntry,
  locateKey,
  removeAll,
  writeEntry,
  writeSetting,
} from "../config/edit.js";
import {
  configCommand,
  configPath,
  describeMistake,
  describeWrongValue,
  maskUrl,
  maskUrlsIn,
  type ParsedConfig,
  parseConfig,
  suggestSetting,
} from "../config/file.js";
import { SETTING_MEANINGS } from "../config/meanings.js";
import { findSetting, normaliseKey, SETTING_KEYS, SETTINGS, type SettingKey } from "../config/settings.js";
import type { Host } from "../host.js";
import { defineUseCase } from "../use-case.js";

/**
 * A setting, or one entry of a map. `value` is as the file has it, with any secret masked, and null if it is not set.
 */
export type ShownSetting = {
  readonly key: string;
  readonly value: unknown;
  readonly default: string | boolean | null;
  readonly description: string;
};

export type ConfigAnswer =
  | { readonly kind: "list"; readonly path: string; readonly settings: readonly ShownSetting[] }
  | { readonly kind: "shown"; readonly setting: ShownSetting; readonly meaning: string }
  | {
      readonly kind: "changed";
      readonly setting: ShownSetting;
      /** The setting's previous value, masked in the same way. */
      readonly before: unknown;
      /** Whether the change sets a destination for notices. */
      readonly isNoticePlace: boolean;
    }
  | { readonly kind: "unknown-removed"; readonly key: string };

const NOTICE_PLACES: readonly SettingKey[] = ["notify_url", "notify_desktop", "notify_command"];
/** Subcommands that other programs' `config` takes, and that a user may try here. */
const VERBS = /^(?:set|get|list|ls|show|add|unset|delete|remove|rm)$/;
const OWNER_BITS = 0o700;
const OTHERS_BITS = 0o077;

export const configure = defineUseCase({
  name: "config",
  summary: "List, show or change nem's settings",
  options: {
    key: { positional: true, describe: "A setting, or one entry of a map, such as clients.Acme" },
    value: { positional: true, list: true, describe: "Its new value. A list takes a word for each item" },
    unset: { flag: true, describe: "Take it out of the file, so that its default holds" },
  },
  async run(host, { key, value: words = [], unset = false }): Promise<ConfigAnswer> {
    if (unset && (key === undefined || words.length > 0))
      throw new UsageError("--unset takes a key and no value, as in: nem config round --unset");
    if (key === undefined) return listSettings(host);
    if (unset) return unsetKey(host, key);
    const configKey = parseKey(host, key);
    if (words.length > 0) return setKey(host, configKey, readWords(host, configKey, words));
    const { parsed } = openConfig(host);
    warnOfMistakes(host, parsed);
    const meaning = SETTING_MEANINGS[configKey.setting];
    return { kind: "shown", setting: showKey(parsed, configKey, host.home), meaning };
  },
});

function listSettings(host: Host): ConfigAnswer {
  const { parsed } = openConfig(host);
  warnOfMistakes(host, parsed);
  const settings = SETTING_KEYS.map((setting) => showKey(parsed, { setting }, host.home));
  return { kind: "list", path: configPath(host.dataFolder), settings };
}

/**
 * Sets one key. A mistake elsewhere in the file does not stop the change, or a file with two mistakes could never be
 * mended.
 */
function setKey(host: Host, configKey: ConfigKey, value: unknown): ConfigAnswer {
  const { setting, entry } = configKey;
  const { text, parsed: before } = openConfig(host);
  const file = JsonFile.openOrBegin(text);
  if (entry === undefined) writeSetting(file, setting, value);
  else writeEntry(file, setting, entry, value, host.home);

  const after = parseConfig(file.text, host.home);
  const mistake = after.mistakes.find(
    (one) =>
      one.setting === setting &&
      (entry === undefined || one.entries?.some((name) => isSameEntry(setting, name, entry, host.home))),
  );
  if (mistake) throw new UsageError(`${mistake.problem}. Nothing was changed.`);
  saveConfig(host, text, file.text);
  if (setting === "notify_url") makeConfigPrivate(host);
  warnOfMistakes(host, after);
  warnOfOtherCase(host, after, configKey);
  return {
    kind: "changed",
    setting: showKey(after, configKey, host.home),
    before: showKey(before, configKey, host.home).value,
    isNoticePlace: NOTICE_PLACES.includes(setting) && value !== false,
  };
}

function unsetKey(host: Host, key: string): ConfigAnswer {
  const { text, parsed: before } = openConfig(host);
  const file = JsonFile.openOrBegin(text);
  // Unknown keys are looked for first, since a stray top-level "clients.Acme" would otherwise be taken for an entry
  // of the map.
  const unknown = findProperties(file, [], (name) => !findSetting(name) && normaliseKey(name) === normaliseKey(key));
  const configKey = unknown.length > 0 ? undefined : parseKey(host, key);
  const locations = configKey ? locateKey(file, configKey, host.home) : unknown;
  removeAll(file, locations);

  const after = parseConfig(file.text, host.home);
  if (locations.length > 0) saveConfig(host, text, file.text);
  warnOfMistakes(host, after);
  if (!configKey) return { kind: "unknown-removed", key: maskUrlsIn(key) };
  if (locations.length === 0) warnOfOtherCase(host, after, configKey);
  const setting = showKey(after, configKey, host.home);
  return { kind: "changed", setting, before: showKey(before, configKey, host.home).value, isNoticePlace: false };
}

function parseKey(host: Host, key: string): ConfigKey {
  const [name = "", entry] = key.split(/\.(.*)/s);
  const setting = findSetting(name);
  if (!setting) {
    const isOtherSyntax = VERBS.test(key) || key.includes("=");
    const advice = isOtherSyntax
      ? "Use `nem config`, `nem config KEY`, `nem config KEY VALUE` or `nem config KEY --unset`."
      : suggestSetting(name);
    throw new UsageError(`"${maskUrlsIn(key.replace(/=.*/s, "=…"))}" is not a setting. ${advice}`);
  }
  const { map } = SETTINGS[setting];
  if (entry !== undefined && !map)
    throw new UsageError(`"${setting}" has no entries. Use \`${configCommand(setting)}\`, with no dot.`);
  if (entry?.trim() === "") throw new UsageError(`put a name after the dot, as in: nem config ${map?.example}`);
  return { setting, entry: entry !== undefined && setting === "aliases" ? makeAbsolute(host, entry) : entry };
}

/** Turns the words from the command line into the value to write in the file. */
function readWords(host: Host, { setting, entry }: ConfigKey, words: readonly string[]): unknown {
  const { shape, map, pattern, read } = SETTINGS[setting];
  const [first = ""] = words;
  // A user may type the value as JSON. If `["a","b"]` were stored as one name, it would silently exclude nothing.
  const json = words.length === 1 ? parseJson(first) : undefined;
  if (map && entry === undefined) {
    if (isFields(json)) return json;
    throw new UsageError(`name one entry of "${setting}" after a dot, as in: nem config ${map.example}`);
  }
  if (shape !== "list" && words.length > 1)
    throw new UsageError(`"${setting}" takes one value, not ${words.length}. Put quotes around one that has spaces.`);

  let value: unknown = first.trim();
  if (shape === "switch") value = readSwitch(first.trim()) ?? first;
  else if (shape === "list" && Array.isArray(json)) value = json;
  else if (setting === "notify_command") value = makeCommandAbsolute(host, words);
  else if (shape === "list") value = words.map((word) => makeAbsolute(host, word));
  if (read(value) === undefined || (pattern && !pattern.test(first.trim())))
    throw new UsageError(`${describeWrongValue(setting, entry, value).problem}. Nothing was changed.`);
  return value;
}

function readSwitch(word: string): boolean | undefined {
  if (/^(?:true|yes|on|1)$/i.test(word)) return true;
  return /^(?:false|no|off|0)$/i.test(word) ? false : undefined;
}

/** Makes a path such as `.` absolute, since it means something only in the folder where it was typed. */
function makeAbsolute({ cwd }: Host, name: string): string {
  return /^\.\.?(?:$|[\\/])/.test(name) ? resolve(cwd, name) : name;
}

/** Makes the relative paths in a `notify_command` absolute, since it will run in another folder. */
function makeCommandAbsolute({ cwd, home, warn }: Host, words: readonly string[]): string[] {
  const [program = ""] = words;
  if (words.length === 1 && /\S\s+\S/.test(program) && !existsSync(resolve(cwd, expandHome(program, home))))
    warn("that is one word, and will be taken for a program's name. Leave out the quotes, or put `sh -c` before it.");
  return words.map((word, index) => {
    const isRelative = index === 0 ? /[\\/]/.test(word) && !isAbsolute(word) : /^\.\.?[\\/]/.test(word);
    return isRelative && existsSync(resolve(cwd, word)) ? resolve(cwd, word) : word;
  });
}

function openConfig({ dataFolder, home }: Host): { text: string | null; parsed: ParsedConfig } {
  const path = configPath(dataFolder);
  let text: string | null;
  try {
    text = readText(path);
  } catch (error) {
    throw new Failure(`cannot read ${path}: ${explainError(error)}`);
  }
  const parsed = parseConfig(text ?? "", home);
  // After a syntax error, the parser may assign a value to the wrong key, so nothing is shown or changed.
  if (parsed.damage) throw new Failure(`${path}: ${parsed.damage}. Mend that in an editor, or delete the file.`);
  return { text, parsed };
}

function saveConfig({ dataFolder }: Host, before: string | null, after: string): void {
  const path = configPath(dataFolder);
  const plan = new ChangePlan();
  const edit = (current: string | null): string => {
    if (current !== before) throw new Failure("it has just changed. Run the command again.");
    return after;
  };
  plan.edit(path, edit, { isPrivate: true });
  if (plan.refusals.has(path)) throw new Failure(`cannot change ${path}: ${plan.refusals.get(path)}`);
  if (plan.changes.length > 0) plan.apply(dataFolder, []);
}

/** Makes the config private once it holds a secret. A file that an editor made is usually readable by all. */
function makeConfigPrivate({ dataFolder, warn }: Host): void {
  const path = configPath(dataFolder);
  try {
    const { mode } = statSync(path);
    if (mode & OTHERS_BITS) chmodSync(path, mode & OWNER_BITS);
  } catch (error) {
    warn(`others may be able to read the address in ${path}: ${explainError(error)}`);
  }
}

function warnOfMistakes({ dataFolder, warn }: Host, { mistakes }: ParsedConfig): void {
  for (const mistake of mistakes) warn(describeMistake(configPath(dataFolder), mistake));
}

/**
 * Warns of an entry whose name differs from the given one only in letter case. `clients.acme` and `clients.Acme` are
 * two clients, which is seldom what was meant.
 */
function warnOfOtherCase({ warn }: Host, { values }: ParsedConfig, { setting, entry }: ConfigKey): void {
  const names = new Set((values.get(setting) ?? []).flatMap((value) => Object.keys(fields(value))));
  for (const name of names)
    if (name !== entry && name.toLowerCase() === entry?.toLowerCase())
      warn(`"${setting}" has "${name}" too, which is another entry than "${entry}".`);
}

function showKey(parsed: ParsedConfig, { setting, entry }: ConfigKey, home: string): ShownSetting {
  const whole = maskSecrets(parsed, setting, joinRepeats(setting, parsed.values.get(setting) ?? []));
  const own = Object.entries(fields(whole)).findLast(([name]) => isSameEntry(setting, name, entry, home));
  return {
    key: entry === undefined ? setting : `${setting}.${entry}`,
    value: (entry === undefined ? whole : own?.[1]) ?? null,
    default: SETTINGS[setting].default ?? null,
    description: SETTINGS[setting].describe,
  };
}

/**
 * The value to show for a setting that the file may give several times. Repeats of `exclude` and of maps are merged.
 * For any other setting, the last value counts.
 */
function joinRepeats(setting: SettingKey, repeats: readonly unknown[]): unknown {
  const given = repeats.filter((value) => value !== null);
  if (setting === "exclude") return given.length > 1 ? given.flat() : given[0];
  if (!SETTINGS[setting].map || !given.some(isFields)) return repeats.at(-1);
  const joined = new Map<string, unknown>();
  for (const [name, value] of given.flatMap((one) => Object.entries(fields(one))))
    joined.set(name, setting === "clients" ? [joined.get(name) ?? [], value].flat() : value);
  return Object.fromEntries(joined);
}

/** Masks `notify_url` wherever it appears: it may also be in `notify_command`, or by mistake under another key. */
function maskSecrets({ values, mistakes }: ParsedConfig, setting: SettingKey, value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (setting === "notify_url") return maskUrl(String(value));
  const address = SETTINGS.notify_url.read(values.get("notify_url")?.at(-1));
  const isWrong = mistakes.some((mistake) => mistake.setting === setting);
  const maskText = (text: string): string => {
    const masked = address ? text.split(address).join(maskUrl(address)) : text;
    return isWrong ? maskUrlsIn(masked) : masked;
  };
  const mask = (part: unknown): unknown => {
    if (typeof part === "string") return maskText(part);
    if (Array.isArray(part)) return part.map(mask);
    if (!isFields(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([name, own]) => [maskText(name), mask(own)]));
  };
  return mask(value);
}
