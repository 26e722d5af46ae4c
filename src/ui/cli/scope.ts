import { fileURLToPath } from "node:url";
import type { Config } from "../../app/config.js";
import { takeInHooks } from "../../app/ingest/hook-reports.js";
import { importPlaces } from "../../app/ingest/import-files.js";
import { idShortener, loadHistory } from "../../app/scope/history.js";
import { rangeOf } from "../../app/scope/range.js";
import { isTargeted, labelOf, type Scope } from "../../app/scope/scope.js";
import { findTarget } from "../../app/scope/target.js";
import { Calendar, isTimeZone } from "../../core/calendar.js";
import { ago } from "../../core/format.js";
import { withDefaults } from "../../core/span.js";
import { UsageError } from "../../platform/errors.js";
import { namedPlace } from "../../platform/find-files.js";
import { AGENTS } from "../../sources/index.js";
import { IN_MEMORY, storePath } from "../../store/open.js";
import { listChats } from "../../store/queries.js";
import type { View } from "../render/figures.js";
import { printable, toJson } from "../render/text.js";
import type { Context } from "./context.js";
import { durationOf, type HistoryArgs } from "./options.js";
import { allPlaces, sync, usualPlaces, whereNemLooked, withDb } from "./sync.js";

/** The demo's clock stands just after its last event, so that "this week" and the board have something in them. */
const DEMO_PAUSE_MS = 20_000;

/** Imports what is new, and hands `work` the history that the arguments ask for. */
export function withScope<T>(context: Context, args: HistoryArgs, work: (scope: Scope) => Promise<T>): Promise<T> {
  const config = context.config();
  const calendar = calendarOf(args.tz, config);
  const source = sourceNamed(args.source);
  const caps = withDefaults({
    workCapMs: durationOf("--work-cap", args["work-cap"]) ?? config.caps.workCapMs,
    waitCapMs: durationOf("--wait-cap", args["wait-cap"]) ?? config.caps.waitCapMs,
    sessionGapMs: durationOf("--session-gap", args["session-gap"]) ?? config.caps.sessionGapMs,
  });
  // Wrong usage is reported before a first import, not after it.
  rangeOf(args, calendar, context.now());

  return withDb(args.demo ? IN_MEMORY : storePath(context.dataFolder), async (db) => {
    if (args.demo) await importPlaces(db, [namedPlace(demoFolder(context))], { config });
    else if (args.sync !== false) await sync(db, context, await allPlaces(db, context));
    else await takeInHooks(db, context.dataFolder, config);
    const history = await loadHistory(db, config);
    const nowMs = args.demo
      ? Math.max(...history.chats.map(({ seen_ms }) => seen_ms ?? 0)) + DEMO_PAUSE_MS
      : context.now();
    const target = findTarget(history, args.target, context.cwd);
    return work({ history, target, source, range: rangeOf(args, calendar, nowMs), caps, calendar, nowMs });
  });
}

function demoFolder({ programUrl }: Context): string {
  return fileURLToPath(new URL("../fixtures/demo", programUrl));
}

export function calendarOf(zone: string | undefined, config: Config): Calendar {
  if (zone !== undefined && !isTimeZone(zone)) {
    throw new UsageError(`--tz (${zone}) is not a time zone like Europe/Madrid or UTC`);
  }
  return new Calendar(zone ?? config.timeZone, config.weekStartsOn);
}

/** The start of a name is enough: `claude` is `claude-code`. */
function sourceNamed(typed: string | undefined): string | undefined {
  if (typed === undefined) return undefined;

  const [match, another] = AGENTS.filter((name) => name.startsWith(typed.toLowerCase().replace(/[ _]/g, "-")));
  if (!match || another) throw new UsageError(`--source (${typed}) is not one of ${AGENTS.join(", ")}`);
  return match;
}

export const DEMO_LABEL = "DEMO: made-up history, kept out of your store";

export function viewOf(context: Context, scope: Scope, limit = Infinity): View {
  const { calendar, nowMs, history } = scope;
  return {
    terminal: context.terminal,
    calendar,
    nowMs,
    label: labelOf(scope),
    limit,
    shortId: idShortener(history.chats),
  };
}

/** Prints a report as JSON or as text. `text` gives false where the report has nothing in it. */
export async function present(
  context: Context,
  args: HistoryArgs,
  scope: Scope,
  report: object,
  text: () => string | false,
): Promise<void> {
  if (args.json) {
    if (scope.history.chats.length === 0) context.warn(await whyEmpty(context, scope));
    return context.print(toJson(args.demo ? { demo: true, ...report } : report));
  }
  if (args.demo) context.print(`${DEMO_LABEL}\n`);
  context.print(text() || (await whyEmpty(context, scope)));
}

export async function whyEmpty(context: Context, scope: Scope): Promise<string> {
  const { history } = scope;
  if (history.chats.length === 0) {
    if ((await listChats(history.db)).length > 0) return 'The config\'s "exclude" hides every chat that nem holds.';
    return whereNemLooked(await usualPlaces(history.db, context));
  }
  const { range, calendar, nowMs } = scope;
  const from = Number.isFinite(range.startMs) ? ` from ${calendar.label(range.startMs)}` : "";
  const to = Number.isFinite(range.endMs) ? ` to ${calendar.label(range.endMs - 1)}` : "";
  const chats = history.chats.filter((chat) => isTargeted(scope, chat));
  const lastMs = chats.reduce((latest, { last_ms }) => Math.max(latest, last_ms ?? 0), 0);
  const last = lastMs > 0 ? `\nThe last was on ${calendar.label(lastMs, "yyyy-MM-dd")}, ${ago(lastMs, nowMs)}.` : "";
  return `${printable(labelOf(scope))}: no timed activity${from}${to}.${last}`;
}
