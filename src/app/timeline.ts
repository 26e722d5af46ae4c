import type { Period } from "../core/calendar.js";
import { blockedMs } from "../core/calls.js";
import { slowestCall } from "../core/causes/call-runs.js";
import type { Outcome, Trigger } from "../core/events.js";
import { DAY_MS, MINUTE_MS } from "../core/format.js";
import type { TimeRange } from "../core/time-range.js";
import { overlap } from "../core/time-range.js";
import { TotalsAccumulator } from "../core/totals.js";
import { lengthMs } from "../core/turns.js";
import { iso, type SpanFigures, seconds, spanFigures } from "../core/units.js";
import { loadChat } from "../store/load-chats.js";
import { turnsByChat } from "../store/queries.js";
import { type Stall, stallsIn } from "./runs/stalls.js";
import { defineReport } from "./scope/report.js";
import { chatsIn, chatTimesIn, countsTurn, idsOf, type Scope } from "./scope/scope.js";

export type TimelineDay = {
  readonly key: string;
  readonly active_s: number;
  /** Active time in each quarter hour of the local clock. */
  readonly quarters_s: readonly number[];
};

export type TimelineSession = SpanFigures & {
  readonly chat: string;
  readonly project: string;
  readonly source: string;
  readonly title: string | null;
  readonly branch: string | null;
};

export type TimelineTurn = {
  readonly started_at: string;
  readonly duration_s: number | null;
  readonly blocked_s: number | null;
  readonly trigger: Trigger;
  readonly outcome: Outcome;
  readonly slowest_tool: string | null;
  readonly slowest_tool_s: number | null;
};

/** Days, sessions and turns are oldest first. Turns are listed for a single chat only. */
export type Timeline = {
  readonly total: SpanFigures;
  readonly days: readonly TimelineDay[];
  readonly sessions: readonly TimelineSession[];
  readonly turns: readonly TimelineTurn[];
  readonly stalls: readonly Stall[];
};

export const timelineReport = defineReport({
  name: "timeline",
  summary: "Sessions through time, or one chat turn by turn",
  options: {},
  read: timeline,
});

const QUARTER_MS = 15 * MINUTE_MS;
const QUARTERS = DAY_MS / QUARTER_MS;

export async function timeline(scope: Scope): Promise<Timeline> {
  const { calendar, range, store } = scope;
  const chats = chatsIn(scope);
  const chatTimes = await chatTimesIn(scope, chats);
  const turnsOf = await turnsByChat(store.db, idsOf(chats), ["branch"]);
  const total = new TotalsAccumulator();
  const days = new Map<string, number[]>();
  const sessions: TimelineSession[] = [];

  for (const chat of chats) {
    const sittings = new Map<number, { totals: TotalsAccumulator; part: number }>();
    for (const interval of chatTimes.get(chat.id)?.intervals ?? []) {
      total.add(chat, interval, range);
      const sitting = sittings.get(interval.session) ?? { totals: new TotalsAccumulator(), part: 0 };
      sittings.set(interval.session, sitting);
      sitting.totals.add(chat, interval, range);
      sitting.part = interval.part;
      const counted = overlap(interval, range);
      if (counted.endMs <= counted.startMs) continue;
      for (const day of calendar.periodsOver("day", counted)) {
        const quartersMs = days.get(day.key) ?? new Array<number>(QUARTERS).fill(0);
        days.set(day.key, quartersMs);
        spread(scope, overlap(counted, day), day, quartersMs);
      }
    }
    for (const { totals, part } of sittings.values()) {
      const figures = spanFigures(totals.totals());
      const branch = turnsOf.get(chat.id)?.[part]?.branch ?? null;
      const { id, project, source, title } = chat;
      if (figures.first) sessions.push({ chat: id, project: project.name, source, title, branch, ...figures });
    }
  }

  return {
    total: spanFigures(total.totals()),
    days: [...days.keys()].sort().map((key) => dayFigures(key, days.get(key) ?? [])),
    sessions: sessions.sort((a, b) => Date.parse(a.first ?? "") - Date.parse(b.first ?? "")),
    turns: await turnsOfTarget(scope),
    stalls: await stallsIn(scope),
  };
}

function spread({ calendar }: Scope, { startMs, endMs }: TimeRange, day: Period, quartersMs: number[]): void {
  for (let atMs = startMs - (startMs % QUARTER_MS); atMs < endMs; atMs += QUARTER_MS) {
    const quarter = Math.floor(calendar.clockMs(atMs, day) / QUARTER_MS);
    quartersMs[quarter] = (quartersMs[quarter] ?? 0) + Math.min(endMs, atMs + QUARTER_MS) - Math.max(startMs, atMs);
  }
}

function dayFigures(key: string, quartersMs: readonly number[]): TimelineDay {
  return {
    key,
    active_s: seconds(quartersMs.reduce((a, b) => a + b)),
    quarters_s: quartersMs.map((ms) => seconds(ms)),
  };
}

async function turnsOfTarget(scope: Scope): Promise<TimelineTurn[]> {
  const chat = scope.target.is === "chat" ? await loadChat(scope.store.db, scope.target.chat.id) : null;
  const turns =
    chat?.turns.filter(({ startedAtMs }, ordinal) => countsTurn(scope, chat.id, ordinal, startedAtMs)) ?? [];
  return turns.map((turn) => {
    const slowest = slowestCall(turn);
    return {
      started_at: iso(turn.startedAtMs),
      duration_s: seconds(lengthMs(turn)),
      blocked_s: seconds(blockedMs(turn)),
      trigger: turn.trigger,
      outcome: turn.outcome,
      slowest_tool: slowest?.call.tool ?? null,
      slowest_tool_s: seconds(slowest?.ranMs),
    };
  });
}
