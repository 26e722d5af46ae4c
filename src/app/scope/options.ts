import { Calendar } from "../../core/calendar.js";
import { TURN_FILTERS } from "../../core/filters.js";
import { isTimeZone, parseDuration } from "../../core/format.js";
import { withDefaultCaps } from "../../core/span.js";
import { findDoubtfulThousand } from "../../core/typed-number.js";
import { UsageError } from "../../platform/errors.js";
import { SOURCES } from "../../sources/index.js";
import type { Config } from "../config.js";
import type { Options, Values } from "../use-case.js";
import { PERIODS } from "./range.js";
import type { Scope } from "./scope.js";

export const TARGET_OPTION = {
  target: {
    positional: true,
    describe: "A project, a client, a path ('.' is this project), a chat's id or its start, a commit, or '#123'",
  },
} as const satisfies Options;

export const SYNC_OPTION = {
  sync: { flag: true, describe: "Import first; --no-sync skips it" },
} as const satisfies Options;

/** Which history is read, and how it is counted. */
export const HISTORY_OPTIONS = {
  since: { describe: "From a date, a time or an age (7d)" },
  until: { describe: "Up to a date (included), a time or an age" },
  period: { choices: PERIODS, describe: "A day, week or month" },
  source: { list: true, describe: "Only this agent, such as codex" },
  ...TURN_FILTERS,
  tz: { describe: "Time zone, such as Europe/Madrid" },
  "work-cap": { describe: "Most that a gap of work adds (30m)" },
  "wait-cap": { describe: "Most that a wait for you adds (5m)" },
  "session-gap": { describe: "A longer gap starts a session (45m)" },
  ...SYNC_OPTION,
} as const satisfies Options;

/** What every report takes. */
export const SCOPE_OPTIONS = {
  ...TARGET_OPTION,
  ...HISTORY_OPTIONS,
  demo: { flag: true, describe: "Use the bundled example history" },
} as const satisfies Options;

export type ScopeValues = Values<typeof SCOPE_OPTIONS>;

/** How the options say that a report counts, with the config's settings where they say nothing. */
export function readCountingOptions(values: ScopeValues, config: Config): Pick<Scope, "sources" | "caps" | "calendar"> {
  return {
    calendar: readCalendarOption(values.tz, config),
    sources: [...new Set(values.source?.map(sourceMeant))],
    caps: withDefaultCaps({
      workCapMs: readDurationOption("--work-cap", values["work-cap"]) ?? config.caps.workCapMs,
      waitCapMs: readDurationOption("--wait-cap", values["wait-cap"]) ?? config.caps.waitCapMs,
      sessionGapMs: readDurationOption("--session-gap", values["session-gap"]) ?? config.caps.sessionGapMs,
    }),
  };
}

export function readCalendarOption(zone: string | undefined, config: Config): Calendar {
  if (zone !== undefined && !isTimeZone(zone)) {
    throw new UsageError(`--tz (${zone}) is not a time zone like Europe/Madrid or UTC`);
  }
  return new Calendar(zone ?? config.timeZone, config.weekStartsOn);
}

export function readDurationOption(flag: string, typed: string | undefined): number | undefined {
  const durationMs = typed === undefined ? undefined : parseDuration(typed);
  if (durationMs === null)
    throw new UsageError(`${flag} (${typed}) is not a duration with a unit, like 90s, 10m or 1h30m`);
  const thousand = findDoubtfulThousand(typed ?? "");
  if (thousand)
    throw new UsageError(
      `${flag} (${typed}) could mean ${thousand.replace(".", "")} or ${Number(thousand)}. Write one of those.`,
    );
  return durationMs;
}

/** The start of a name is enough: `claude` is `claude-code`. */
function sourceMeant(typed: string): string {
  const names = SOURCES.map(({ name }) => name).sort();
  const [match, another] = names.filter((name) => name.startsWith(typed.toLowerCase().replace(/[ _]/g, "-")));
  if (!match || another) throw new UsageError(`--source (${typed}) is not one of ${names.join(", ")}`);
  return match;
}
