/** The options that reports share, such as `--since` and `--source`, and how their text is read. */

import { FILTER_NAMES, type FilterName, TURN_FILTERS } from "../../core/filters.js";
import { findDoubtfulThousand } from "../../core/numbers.js";
import { Calendar } from "../../core/time/calendar.js";
import { formatDuration, parseDuration } from "../../core/time/durations.js";
import { isTimeZone } from "../../core/time/parse-time.js";
import { DEFAULT_CAPS, withDefaultCaps } from "../../core/time/span.js";
import { LONGEST_GUESS_MS } from "../../core/turns/guesses.js";
import { UsageError } from "../../platform/errors.js";
import { SOURCES } from "../../sources/index.js";
import { listTurnValues } from "../../store/queries/work.js";
import type { Config } from "../config/settings.js";
import type { Options, Values } from "../use-case.js";
import { PERIODS } from "./date-range.js";
import { getClient, getProjectByName } from "./history.js";
import { NO_FILTERS, type Scope, toSelection } from "./scope.js";

export const TARGET_OPTION = {
  target: {
    positional: true,
    describe: "A project, a client, a path ('.' is this project), a chat's id or its start, a commit, or '#123'",
  },
} as const satisfies Options;

export const SYNC_OPTION = {
  sync: { flag: true, describe: "Import first; --no-sync skips it" },
} as const satisfies Options;

/** The options that choose which history is read, and how it is counted. */
export const HISTORY_OPTIONS = {
  since: { describe: "From a date, a time or an age, such as 7d" },
  until: { describe: "Up to a date (included), a time or an age" },
  period: { choices: PERIODS, describe: "A day, week or month" },
  source: { list: true, describe: "Only this agent, such as codex" },
  ...TURN_FILTERS,
  tz: { describe: "Time zone, such as Europe/Madrid. By default, the system's" },
  "work-cap": { describe: `Most that a gap of work adds. By default, ${formatDuration(DEFAULT_CAPS.workCapMs)}` },
  "wait-cap": { describe: `Most that a wait for you adds. By default, ${formatDuration(DEFAULT_CAPS.waitCapMs)}` },
  "session-gap": {
    describe: `A longer gap starts a session. By default, ${formatDuration(DEFAULT_CAPS.sessionGapMs)}`,
  },
  ...SYNC_OPTION,
} as const satisfies Options;

/** The options that every report takes. */
export const SCOPE_OPTIONS = {
  ...TARGET_OPTION,
  client: { describe: "Only this client" },
  project: { list: true, describe: "Only this project, or these" },
  ...HISTORY_OPTIONS,
  demo: { flag: true, describe: "Use the bundled example history" },
} as const satisfies Options;

export type ScopeValues = Values<typeof SCOPE_OPTIONS>;

/** Reads the sources, the caps and the calendar from the options. The config fills in what the options leave out. */
export function readCountingOptions(values: ScopeValues, config: Config): Pick<Scope, "sources" | "caps" | "calendar"> {
  return {
    calendar: readCalendarOption(values.tz, config),
    sources: [...new Set(values.source?.map(readSourceOption))],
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
  if (typed === undefined) return undefined;
  const durationMs = parseDuration(typed);
  if (durationMs === null)
    throw new UsageError(`${flag} (${typed}) is not a duration with a unit, like 90s, 10m or 1h30m`);
  const thousand = findDoubtfulThousand(typed);
  if (thousand)
    throw new UsageError(
      `${flag} (${typed}) could mean ${thousand.replace(".", "")} or ${Number(thousand)}. Write one of those.`,
    );
  return durationMs;
}

/** Reads a `--source`. The start of a name is enough: `claude` is `claude-code`. */
function readSourceOption(typed: string): string {
  const names = SOURCES.map(({ name }) => name).sort();
  const prefix = typed.toLowerCase().replace(/[ _]/g, "-");
  const [match, another] = names.filter((name) => name.startsWith(prefix));
  if (!match || another) throw new UsageError(`--source (${typed}) is not one of ${names.join(", ")}`);
  return match;
}

export const GUESS_OPTION = {
  guess: { describe: "The agent's own guess of the time left, such as 4m, which nem weighs by its record" },
} as const satisfies Options;

export function readGuessOption(typed: string | undefined): number | undefined {
  const guessMs = readDurationOption("--guess", typed?.replace(/^\s*~/, ""));
  if (guessMs === 0 || (guessMs ?? 0) > LONGEST_GUESS_MS)
    throw new UsageError(`--guess (${typed}) must be above 0, and a week at the most`);
  return guessMs;
}

/** The values that the target and the filters can be set to, for the web app's menus. */
export type Choices = Readonly<Record<"clients" | "sources", readonly string[]>> & {
  readonly projects: readonly { readonly name: string; readonly client: string | null }[];
  /** The values that each filter on turns has in the target. */
  readonly filters: Readonly<Partial<Record<FilterName, readonly string[]>>>;
};

export async function listChoices(scope: Scope): Promise<Choices> {
  const { history, store } = scope;
  const sortDistinct = (names: Iterable<string>): string[] => [...new Set(names)].sort((a, b) => a.localeCompare(b));
  const work = [...history.chats, ...history.trackedEntries];
  const selection = toSelection({ ...scope, filters: NO_FILTERS });
  const filters: Partial<Record<FilterName, string[]>> = {};
  for (const name of FILTER_NAMES) filters[name] = sortDistinct(await listTurnValues(store.db, selection, name));
  return {
    projects: sortDistinct(work.flatMap(({ project }) => project?.name ?? [])).map((name) => ({
      name,
      client: getClient(history, getProjectByName(history, name)),
    })),
    clients: sortDistinct([
      ...history.clients.values(),
      ...history.trackedEntries.flatMap(({ client }) => client ?? []),
    ]),
    sources: sortDistinct(history.chats.map(({ source }) => source)),
    filters,
  };
}
