import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Day } from "date-fns";
import { getNodeValue, type ParseError, parseTree } from "jsonc-parser";
import * as z from "zod/mini";
import { isTimeZone } from "../core/calendar.js";
import type { Clients } from "../core/clients.js";
import { fields } from "../core/fields.js";
import { parseDuration } from "../core/format.js";
import { comparablePath } from "../core/paths.js";
import { findDoubtfulThousand } from "../core/typed-number.js";
import { expandHome } from "../platform/environment.js";
import { causeOf, codeOf, Failure } from "../platform/errors.js";
import { notJson } from "../platform/json-file.js";
import { type Config, DEFAULT_CONFIG } from "./config.js";
import { TIMESHEET_SETTINGS } from "./timesheet/settings.js";

const DAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/** A key and its value. A file may give one key several times. */
type Entry = readonly [key: string, value: unknown];

/** Something wrong in the file, with the setting that it concerns, if that is known. */
type Mistake = { readonly setting?: string; readonly problem: string };

const PRIVACY_SETTINGS = new Set(["exclude", "store_titles", "store_words"]);

/** Each error says what the value must be. */
function settingsSchema() {
  const duration = textAs('a duration like "10m"', readDuration);
  const cap = z.nullish(z.pipe(z.transform(zeroAsText), duration));
  const names = (error: string) => z.string(error).check(z.refine(isName, error));
  const [aliases, list] = ['an object like {"old-name": "name"}', "a list of names or paths"];
  const clients = 'an object like {"Acme": ["api", "~/acme"]}';
  const durationText = z.nullish(
    z.pipe(
      z.transform(zeroAsText),
      textAs('a duration like "15m"', (text) => (readDuration(text) === null ? null : text)),
    ),
  );
  const command = 'a program and its arguments, like ["notify-phone", "--urgent"]';
  const yesOrNo = z.nullish(z.boolean("true or false"));
  return z.object({
    work_cap: cap,
    wait_cap: cap,
    session_gap: cap,
    tz: z.nullish(
      textAs('a time zone like "Europe/Madrid"', (zone) => (isName(zone) && isTimeZone(zone) ? zone : null)),
    ),
    week_starts_on: z.nullish(textAs('a day like "sunday"', dayNamed)),
    aliases: z.nullish(z.record(z.string(), names(aliases), aliases)),
    exclude: z.nullish(z.array(names(list), list)),
    store_titles: yesOrNo,
    store_words: yesOrNo,
    tell_time: yesOrNo,
    ask_guess: yesOrNo,
    notify_command: z.nullish(
      z.array(z.string(command), command).check(z.refine(([program]) => program !== "", command)),
    ),
    notify_url: z.nullish(textAs('an address like "https://ntfy.sh/my-topic"', readWebAddress)),
    notify_desktop: yesOrNo,
    notify_done_after: z.nullish(
      z.pipe(
        z.transform(zeroAsText),
        textAs('a duration like "2m", or "off"', (text) => (/^off$/i.test(text) ? Infinity : readDuration(text))),
      ),
    ),
    background: yesOrNo,
    clients: z.nullish(z.record(z.string(), z.union([names(clients), z.array(names(clients))], clients), clients)),
    count: choice(TIMESHEET_SETTINGS.count),
    idle: durationText,
    round: durationText,
    rounding: choice(TIMESHEET_SETTINGS.rounding),
    email: z.nullish(names("an email address")),
    date_format: choice(TIMESHEET_SETTINGS["date-format"]),
    time_format: choice(TIMESHEET_SETTINGS["time-format"]),
    duration_format: choice(TIMESHEET_SETTINGS["duration-format"]),
    first_name: z.nullish(names("a name")),
    last_name: z.nullish(names("a name")),
    task: z.nullish(names("a name")),
  });
}

export function configPath(dataFolder: string): string {
  return join(dataFolder, "config.json");
}

/** What can be used of `config.json`, and the first mistake in it, if there is one. */
type ReadConfig = { readonly config: Config; readonly mistake: Failure | undefined };

/** Reads `config.json`, which may have comments. `~` in a path is the home folder. A mistake in it is an error. */
export function loadConfig(dataFolder: string, home: string): Config {
  const { config, mistake } = salvageConfig(dataFolder, home);
  if (mistake) throw mistake;
  return config;
}

/**
 * For a hook or `nem run`, whose report must not be lost to a typo: every setting that is right by itself. Where a
 * mistake may hide a wish for privacy, the config keeps neither words nor titles. With `only`, every other setting
 * is left at its default, unchecked.
 */
export function salvageConfig(dataFolder: string, home: string, only?: readonly string[]): ReadConfig {
  const path = configPath(dataFolder);
  const mistakes: Mistake[] = [];
  let config = DEFAULT_CONFIG;
  try {
    const entries = readEntries(path, mistakes);
    if (entries.length > 0) config = buildConfig(entries, home, mistakes, only);
  } catch (error) {
    // The parser calls itself for each level.
    if (!(error instanceof RangeError)) throw error;
    mistakes.push({ problem: "its lists or objects are nested too deeply" });
  }
  const mayHidePrivacy = mistakes.some(({ setting }) => setting === undefined || PRIVACY_SETTINGS.has(setting));
  return {
    config: mayHidePrivacy ? { ...config, storeTitles: false, storeWords: false } : config,
    mistake: mistakes[0] && new Failure(`${path}: ${mistakes[0].problem}`),
  };
}

function buildConfig(typed: readonly Entry[], home: string, mistakes: Mistake[], only?: readonly string[]): Config {
  const schema = settingsSchema();
  const known = Object.keys(schema.shape);
  const entries: Entry[] = [];
  for (const [key, value] of typed) {
    const setting = settingNamed(key, known);
    // An unknown key is refused, since it may be a misspelt `exclude`.
    if (!setting) mistakes.push({ problem: `"${key}" is not a setting. The settings are ${known.join(", ")}.` });
    else if (!only || only.includes(setting)) entries.push([setting, value]);
  }

  const latest = Object.fromEntries(entries);
  for (const { path, message } of schema.safeParse(latest).error?.issues ?? []) {
    const setting = String(path[0]);
    const given = JSON.stringify(latest[setting])?.slice(0, 60);
    mistakes.push({ setting, problem: `"${setting}" must be ${message}, not ${given}` });
    delete latest[setting];
  }
  const settings = schema.parse(latest);

  // Lists and objects add up, or a second "exclude" would let the first one's projects in. Only the last value of a key can
  // be refused, so an earlier one gives whatever names it has.
  const valuesOf = (setting: keyof typeof settings): unknown[] =>
    entries.filter(([key]) => key === setting).map(([, value]) => value);
  const aliases = valuesOf("aliases").flatMap((value) => Object.entries(fields(value)));
  const expanded = (name: string): string => expandHome(name, home);
  return {
    caps: {
      workCapMs: settings.work_cap ?? undefined,
      waitCapMs: settings.wait_cap ?? undefined,
      sessionGapMs: settings.session_gap ?? undefined,
    },
    timeZone: settings.tz ?? DEFAULT_CONFIG.timeZone,
    weekStartsOn: settings.week_starts_on ?? DEFAULT_CONFIG.weekStartsOn,
    aliases: new Map(aliases.flatMap(([from, to]) => (isName(to) ? [[expanded(from), to]] : []))),
    exclude: valuesOf("exclude").flat().filter(isName).map(expanded),
    storeTitles: settings.store_titles ?? DEFAULT_CONFIG.storeTitles,
    storeWords: settings.store_words ?? DEFAULT_CONFIG.storeWords,
    notifyCommand: settings.notify_command?.length ? settings.notify_command.map(expanded) : undefined,
    notifyUrl: settings.notify_url ?? DEFAULT_CONFIG.notifyUrl,
    notifyDesktop: settings.notify_desktop ?? DEFAULT_CONFIG.notifyDesktop,
    notifyDoneAfterMs: settings.notify_done_after ?? DEFAULT_CONFIG.notifyDoneAfterMs,
    background: settings.background ?? DEFAULT_CONFIG.background,
    tellTime: settings.tell_time ?? DEFAULT_CONFIG.tellTime,
    askGuess: settings.ask_guess ?? DEFAULT_CONFIG.askGuess,
    clients: clientsOf(valuesOf("clients"), expanded, mistakes),
    timesheet: Object.fromEntries(
      Object.keys(TIMESHEET_SETTINGS).map((flag) => [flag, fields(settings)[flag.replace("-", "_")] ?? undefined]),
    ),
  };
}

/** A project that two clients claim would be billed to whichever came first, so it is refused. */
function clientsOf(values: readonly unknown[], expanded: (name: string) => string, mistakes: Mistake[]): Clients {
  const [clients, owners] = [new Map<string, string[]>(), new Map<string, string>()];
  for (const [client, value] of values.flatMap((one) => Object.entries(fields(one)))) {
    const settings = [value]
      .flat()
      .filter(isName)
      .map((name) => expanded(name.trim()));
    for (const setting of settings) {
      const key = comparablePath(setting).toLowerCase();
      const owner = owners.get(key) ?? client;
      if (owner !== client)
        mistakes.push({ setting: "clients", problem: `"clients" gives ${setting} to both ${owner} and ${client}` });
      owners.set(key, client);
    }
    clients.set(client, [...(clients.get(client) ?? []), ...settings]);
  }
  return clients;
}

/** One of a flag's choices, in any letter case. */
function choice({ choices }: { readonly choices: readonly string[] }) {
  const meant = (text: string): string | null =>
    choices.find((one) => one.toLowerCase() === text.trim().toLowerCase()) ?? null;
  return z.nullish(textAs(`one of ${choices.map((one) => `"${one}"`).join(", ")}`, meant));
}

/** A text that `read` makes a value of. */
function textAs<T>(expected: string, read: (text: string) => T | null): z.ZodMiniType<T, string> {
  return z.pipe(
    z.string(expected),
    z.transform((text, { issues }) => {
      const value = read(text);
      if (value !== null) return value;
      issues.push({ code: "custom", message: expected, input: text });
      return z.NEVER;
    }),
  );
}

/** `1.200s` is refused, since some people mean 1,200 seconds by it. */
function readDuration(text: string): number | null {
  return findDoubtfulThousand(text) ? null : parseDuration(text);
}

function readWebAddress(text: string): string | null {
  return URL.canParse(text) && /^https?:$/.test(new URL(text).protocol) ? text.trim() : null;
}

/** Zero needs no unit, and so no quotes. */
function zeroAsText(value: unknown): unknown {
  return value === 0 ? "0" : value;
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

function dayNamed(text: string): Day | null {
  const typed = text.toLowerCase();
  return ([0, 1, 2, 3, 4, 5, 6] as const).find((day) => typed.length >= 3 && DAYS[day]?.startsWith(typed)) ?? null;
}

/** A key may be spelled as its flag is, or in camel case. */
function settingNamed(typed: string, settings: readonly string[]): string | undefined {
  const plain = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "");
  return settings.find((known) => plain(known) === plain(typed).replace("timezone", "tz"));
}

/** The file's entries. The parser goes on past a syntax error, so most of them are found even then. */
function readEntries(path: string, mistakes: Mistake[]): Entry[] {
  let json: string;
  try {
    json = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    // A data folder that cannot be entered is for the store to report.
    const isAbsent = /^(?:ENOENT|ENOTDIR|ELOOP)$/.test(codeOf(error));
    if (!isAbsent) mistakes.push({ problem: `it cannot be read: ${causeOf(error)}` });
    return [];
  }
  const errors: ParseError[] = [];
  const root = parseTree(json, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) mistakes.push({ problem: notJson(json, errors[0]) });
  if (!root || root.type === "null") return [];
  if (root.type !== "object") {
    mistakes.push({ problem: "it is not a JSON object" });
    return [];
  }
  return (root.children ?? []).map(({ children: [key, value] = [] }) => {
    const lists =
      value?.type === "object" ? value.children?.filter(({ children }) => children?.[1]?.type === "array") : [];
    const names = (lists ?? []).map(({ children }) => children?.[0]?.value);
    const repeated = names.find((name, index) => names.indexOf(name) < index);
    if (repeated !== undefined)
      mistakes.push({ setting: key?.value, problem: `"${key?.value}" has two lists for ${repeated}. Join them.` });
    return [key?.value, value && getNodeValue(value)];
  });
}

/** The one setting that must work in a config which is refused, so that the user hears of that. */
export function notifyCommandIn(dataFolder: string, home: string): Config["notifyCommand"] {
  return salvageConfig(dataFolder, home).config.notifyCommand;
}

/** An address as messages and logs show it. Its path, query and user info are what makes it a secret. */
export function maskUrl(url: string): string {
  const { origin } = URL.canParse(url) ? new URL(url) : { origin: "null" };
  return origin === "null" ? "…" : `${origin}/…`;
}
