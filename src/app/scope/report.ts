/**
 * What every report has in common. A report is a use case that only reads from a scope, and its data is also its JSON.
 */

import { runUnmeasured } from "../../core/collections.js";
import type { Calendar } from "../../core/time/calendar.js";
import type { TimeRange } from "../../core/time/time-range.js";
import { listChatLocations } from "../../store/queries/chats.js";
import { listMainPlaces } from "../ingest/places.js";
import type { Options, UseCase, Values } from "../use-case.js";
import { createChatNamer } from "./chat-names.js";
import { withScope } from "./open-scope.js";
import { SCOPE_OPTIONS } from "./options.js";
import type { Scope } from "./scope.js";
import { describeScope, findLastActivityMs, listChatIds, listTargetedChats } from "./scope.js";

export type Report<Own extends Options, Data> = UseCase<Own & typeof SCOPE_OPTIONS, Answer<Data>> & {
  /** Makes the data from a scope that is already open, as the web server's is. */
  read(scope: Scope, values: Values<Own & typeof SCOPE_OPTIONS>): Promise<Data>;
};

export type Answer<Data> = { readonly data: Data; readonly scope: ScopeSummary };

/** What a screen needs to know of the scope, beside the data, to show a report. */
export type ScopeSummary = {
  readonly label: string;
  readonly calendar: Calendar;
  readonly nowMs: number;
  readonly range: TimeRange;
  readonly isDemo: boolean;
  readonly isOneChat: boolean;
  /** When the target was last active, inside the range or outside it. */
  readonly lastMs: number | null;
  /** The id of every chat that may be shown. */
  readonly chatIds: readonly string[];
  readonly nameChat: (id: string) => string;
  /**
   * Why there is no chat to show: `exclude` hides them all, or none was found in `lookedIn`. Null if there are chats.
   */
  readonly noHistory: "excluded" | { readonly lookedIn: readonly string[] } | null;
};

/** Makes a use case of a function that reads a scope, and gives it the shared options. */
export function defineReport<const Own extends Options, Data>(report: {
  readonly name: string;
  readonly summary: string;
  readonly options: Own;
  read(scope: Scope, values: Values<Own & typeof SCOPE_OPTIONS>): Promise<Data>;
}): Report<Own, Data> {
  return {
    ...report,
    options: { ...report.options, ...SCOPE_OPTIONS },
    run: (host, values) =>
      runUnmeasured(["Working", host.onProgress], "enclosing", () =>
        withScope(host, values, async (scope) => buildAnswer(scope, await report.read(scope, values), report.name)),
      ),
  };
}

/** The reports that show tracked time. To them it is history, even if there is no chat. */
const TRACKED_TIME_REPORTS: ReadonlySet<string> = new Set(["timesheet", "track"]);

export async function buildAnswer<Data>(scope: Scope, data: Data, reportName = ""): Promise<Answer<Data>> {
  const { history, calendar, nowMs, range, isDemo } = scope;
  const lastMs = findLastActivityMs(await listTargetedChats(scope));
  const showsTrackedTime = TRACKED_TIME_REPORTS.has(reportName) && history.trackedEntries.length > 0;
  return {
    data,
    scope: {
      label: describeScope(scope),
      calendar,
      nowMs,
      range,
      isDemo,
      isOneChat: scope.target.is === "chat",
      lastMs: lastMs === 0 ? null : lastMs,
      chatIds: listChatIds(history.chats),
      nameChat: createChatNamer(scope),
      noHistory: history.chats.length > 0 || showsTrackedTime ? null : await explainNoHistory(scope),
    },
  };
}

async function explainNoHistory({ store, host }: Scope): Promise<ScopeSummary["noHistory"]> {
  if ((await listChatLocations(store.db)).length > 0) return "excluded";
  return { lookedIn: await listMainPlaces(store, host) };
}

/** A row with no nested values, as CSV needs it. */
export type FlatRow = Readonly<Record<string, string | number | boolean | null>>;
