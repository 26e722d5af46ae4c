import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Day } from "date-fns";
import { type ParseError, parse } from "jsonc-parser";
import { isTimeZone } from "../core/calendar.js";
import { type Fields, isFields, text } from "../core/fields.js";
import { parseDuration } from "../core/format.js";
import { causeOf, codeOf, Failure } from "../platform/errors.js";
import { notJson } from "../platform/json-file.js";
import { type Config, DEFAULT_CONFIG } from "./config.js";

const KEYS = "work_cap wait_cap session_gap tz week_starts_on aliases exclude store_titles store_words".split(" ");
const DAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

export function configPath(dataFolder: string): string {
  return join(dataFolder, "config.json");
}

/** Reads `config.json`, which may have comments. `~` in a path is the home folder. */
export function loadConfig(dataFolder: string, home: string): Config {
  const path = configPath(dataFolder);
  const settings = settingsAt(path);
  const setting = <T>(key: string, expected: string, read: (value: unknown) => T | null | undefined): T | undefined => {
    const value = settings.get(key) ?? undefined;
    const understood = value === undefined ? undefined : (read(value) ?? undefined);
    if (value === undefined || understood !== undefined) return understood;
    throw new Failure(`${path}: "${key}" must be ${expected}, not ${JSON.stringify(value).slice(0, 60)}`);
  };
  const duration = (key: string): number | undefined =>
    setting(key, 'a duration like "10m"', (value) => parseDuration(value === 0 ? "0" : text(value)));
  const yesOrNo = (key: string): boolean =>
    setting(key, "true or false", (value) => (typeof value === "boolean" ? value : null)) ?? true;
  const isName = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";
  const expanded = (name: string): string => name.replace(/^~(?=$|[\\/])/, () => home);

  return {
    caps: { workCapMs: duration("work_cap"), waitCapMs: duration("wait_cap"), sessionGapMs: duration("session_gap") },
    timeZone: setting("tz", 'a time zone like "Europe/Madrid"', (value) =>
      isName(value) && isTimeZone(value) ? value : null,
    ),
    weekStartsOn: setting("week_starts_on", 'a day like "sunday"', dayNamed) ?? DEFAULT_CONFIG.weekStartsOn,
    aliases: new Map(
      setting("aliases", 'an object like {"old-name": "name"}', (value) =>
        isFields(value) && Object.values(value).every(isName)
          ? Object.entries(value).map(([from, to]) => [expanded(from), String(to)] as const)
          : null,
      ),
    ),
    exclude:
      setting("exclude", "a list of names or paths", (value) =>
        Array.isArray(value) && value.every(isName) ? value.map(expanded) : null,
      ) ?? [],
    storeTitles: yesOrNo("store_titles"),
    storeWords: yesOrNo("store_words"),
  };
}

function dayNamed(value: unknown): Day | undefined {
  const typed = text(value).toLowerCase();
  return ([0, 1, 2, 3, 4, 5, 6] as const).find((day) => typed.length >= 3 && DAYS[day]?.startsWith(typed));
}

/** A key may be spelled as its flag is, or in camel case. An unknown one is refused, since it may be a misspelt `exclude`. */
function settingsAt(path: string): Map<string, unknown> {
  const plain = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "");
  return new Map(
    Object.entries(jsonAt(path)).flatMap(([typed, value]) => {
      const key = KEYS.find((known) => plain(known) === plain(typed).replace("timezone", "tz"));
      if (!key) throw new Failure(`${path}: "${typed}" is not a setting. The settings are ${KEYS.join(", ")}.`);
      return [[key, value]];
    }),
  );
}

function jsonAt(path: string): Fields {
  let json: string;
  try {
    json = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    // A data folder that cannot be entered is for the store to report.
    if (/^(?:ENOENT|ENOTDIR|ELOOP)$/.test(codeOf(error))) return {};
    throw new Failure(`cannot read ${path}: ${causeOf(error)}`);
  }
  const errors: ParseError[] = [];
  const value: unknown = parse(json, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) throw new Failure(`${path}: ${notJson(json, error)}`);
  if (!isFields(value)) throw new Failure(`${path}: it is not a JSON object`);
  return value;
}
