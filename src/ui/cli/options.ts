import type { InferredOptionTypes, Options } from "yargs";
import { PERIODS } from "../../app/scope/range.js";
import { parseDuration } from "../../core/format.js";
import { UsageError } from "../../platform/errors.js";

/** An option that takes a value. */
export const VALUE = { type: "string", requiresArg: true } as const;
const shared = { group: "Which history, and how it is counted:" } as const;

export const JSON_OPTION = { json: { type: "boolean", describe: "Print JSON" } } as const;

export const SYNC_OPTION = {
  sync: { type: "boolean", default: true, describe: "Import first; --no-sync skips it" },
} as const;

/** What every command that reads history takes. */
export const HISTORY_OPTIONS = {
  ...JSON_OPTION,
  since: { ...VALUE, ...shared, describe: "From a date, a time or an age (7d)" },
  until: { ...VALUE, ...shared, describe: "Up to a date (included), a time or an age" },
  period: { choices: PERIODS, requiresArg: true, ...shared, describe: "A day, week or month" },
  source: { ...VALUE, ...shared, describe: "Only this agent, such as codex" },
  tz: { ...VALUE, ...shared, describe: "Time zone, such as Europe/Madrid" },
  "work-cap": { ...VALUE, ...shared, describe: "Most that a gap of work adds (30m)" },
  "wait-cap": { ...VALUE, ...shared, describe: "Most that a wait for you adds (5m)" },
  "session-gap": { ...VALUE, ...shared, describe: "A longer gap starts a session (45m)" },
  sync: { ...SYNC_OPTION.sync, ...shared },
  demo: { type: "boolean", ...shared, describe: "Use the bundled example history" },
} as const satisfies Record<string, Options>;

export type HistoryArgs = Partial<InferredOptionTypes<typeof HISTORY_OPTIONS>> & { readonly target?: string };

export const TARGET = { type: "string", describe: "A project's name, a path, or a chat's id or its start" } as const;

export const LIST_OPTIONS = {
  limit: { ...VALUE, describe: "Rows to show in each list" },
  all: { type: "boolean", describe: "Show every row" },
} as const;

export function limitOf(args: Partial<InferredOptionTypes<typeof LIST_OPTIONS>>, usual: number): number {
  if (args.limit !== undefined && !/^[1-9]\d*$/.test(args.limit)) {
    throw new UsageError(`--limit (${args.limit}) is not a whole number above 0`);
  }
  return args.all ? Infinity : Number(args.limit ?? usual);
}

export function durationOf(flag: string, typed: string | undefined): number | undefined {
  const durationMs = typed === undefined ? undefined : parseDuration(typed);
  if (durationMs === null)
    throw new UsageError(`${flag} (${typed}) is not a duration with a unit, like 90s, 10m or 1h30m`);
  return durationMs;
}
