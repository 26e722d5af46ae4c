/** A report is a use case that only reads, over a scope. Its data is also its JSON. */

import type { Calendar } from "../../core/time/calendar.js";
import type { TimeRange } from "../../core/time/range.js";
import { listChats } from "../../store/queries/chats.js";
import { listMainPlaces } from "../ingest/places.js";
import type { Options, UseCase, Values } from "../use-case.js";
import { withScope } from "./open-scope.js";
import { SCOPE_OPTIONS } from "./options.js";
import type { Scope } from "./scope.js";
import { describeScope, listTargetedChats } from "./scope.js";

export type Report<Own extends Options, Data> = UseCase<Own & typeof SCOPE_OPTIONS, Answer<Data>> & {
  /** For a caller that keeps the store open. */
  read(scope: Scope, values: Values<Own & typeof SCOPE_OPTIONS>): Promise<Data>;
};

export type Answer<Data> = { readonly data: Data; readonly scope: ScopeSummary };

/** What is needed, beside its data, to show a report. */
export type ScopeSummary = {
  readonly label: string;
  readonly calendar: Calendar;
  readonly nowMs: number;
  readonly range: TimeRange;
  readonly isDemo: boolean;
  readonly isOneChat: boolean;
  /** The target's last activity, in the range or not. */
  readonly lastMs: number | null;
  /** Every chat that may be shown, with its title. */
  readonly titles: ReadonlyMap<string, string | null>;
  /** Set if there is no chat to show: `exclude` hides them all, or these places had none. */
  readonly noHistory: "excluded" | { readonly lookedIn: readonly string[] } | null;
};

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
      withScope(host, values, async (scope) => buildAnswer(scope, await report.read(scope, values))),
  };
}

export async function buildAnswer<Data>(scope: Scope, data: Data): Promise<Answer<Data>> {
  const { history, calendar, nowMs, range, isDemo } = scope;
  const targeted = await listTargetedChats(scope);
  return {
    data,
    scope: {
      label: describeScope(scope),
      calendar,
      nowMs,
      range,
      isDemo,
      isOneChat: scope.target.is === "chat",
      lastMs: targeted.reduce((latest, { last_ms }) => Math.max(latest, last_ms ?? 0), 0) || null,
      titles: new Map(history.chats.map(({ id, title }) => [id, title])),
      noHistory: history.chats.length > 0 ? null : await whyNoHistory(scope),
    },
  };
}

async function whyNoHistory({ store, host }: Scope): Promise<ScopeSummary["noHistory"]> {
  if ((await listChats(store.db)).length > 0) return "excluded";
  return { lookedIn: await listMainPlaces(store, host) };
}

export type FlatRow = Readonly<Record<string, string | number | boolean | null>>;
