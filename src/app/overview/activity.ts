/** When the work happened, in the detail that a chart can show. */

import { DAY_MS, HOUR_MS } from "../../core/format.js";
import type { Interval } from "../../core/intervals.js";
import type { TimeRange } from "../../core/time-range.js";
import { overlap } from "../../core/time-range.js";
import { seconds } from "../../core/units.js";
import type { ListedChat } from "../scope/history.js";
import { chatsIn, chatTimesIn, type Scope } from "../scope/scope.js";

export type ProjectDay = { readonly day: string; readonly project: string; readonly active_s: number };

/** An unbroken piece of one chat's work or waiting, in hours of the local clock. Chats that overlap have their own lanes. */
export type LanePiece = {
  readonly day: string;
  readonly lane: number;
  readonly project: string;
  readonly title: string | null;
  readonly who: "agent" | "human";
  readonly from_h: number;
  to_h: number;
};

export type Activity = { readonly days: readonly ProjectDay[]; readonly lanes: readonly LanePiece[] };

const LANE_DAYS = 7;

export async function activity(scope: Scope): Promise<Activity> {
  const chats = chatsIn(scope);
  const chatTimes = await chatTimesIn(scope, chats);
  const activeMs = new Map<string, Map<string, number>>();
  for (const chat of chats) {
    for (const { day, part } of dayParts(scope, chatTimes.get(chat.id)?.intervals)) {
      const byProject = activeMs.get(day) ?? new Map<string, number>();
      activeMs.set(
        day,
        byProject.set(chat.project.name, (byProject.get(chat.project.name) ?? 0) + part.endMs - part.startMs),
      );
    }
  }
  const keys = [...activeMs.keys()].sort();
  const latest = keys.slice(-LANE_DAYS);
  const recent = chats.filter(({ last_ms }) => (last_ms ?? 0) >= Date.parse(latest[0] ?? "") - DAY_MS);
  return {
    days: keys.flatMap((day) =>
      [...(activeMs.get(day) ?? [])].map(([project, ms]) => ({ day, project, active_s: seconds(ms) })),
    ),
    lanes: latest.flatMap((day) =>
      inLanes(recent.flatMap((chat) => sessionsOn(day, chat, chatTimes.get(chat.id)?.intervals, scope))),
    ),
  };
}

function* dayParts(
  { calendar, range }: Scope,
  intervals: readonly Interval[] = [],
): Generator<{ day: string; part: TimeRange; interval: Interval }> {
  for (const interval of intervals) {
    const counted = overlap(interval, range);
    if (counted.endMs <= counted.startMs) continue;
    for (const day of calendar.periodsOver("day", counted))
      yield { day: day.key, part: overlap(counted, day), interval };
  }
}

function sessionsOn(
  key: string,
  chat: ListedChat,
  intervals: readonly Interval[] | undefined,
  scope: Scope,
): LanePiece[][] {
  const sessions = new Map<number, LanePiece[]>();
  for (const { day, part, interval } of dayParts(scope, intervals)) {
    if (day !== key) continue;
    const from_h = scope.calendar.clockMs(part.startMs, scope.calendar.periodAt("day", part.startMs)) / HOUR_MS;
    const to_h = Math.min(24, from_h + (part.endMs - part.startMs) / HOUR_MS);
    const [who, pieces] = [
      interval.waiting ? ("human" as const) : ("agent" as const),
      sessions.get(interval.session) ?? [],
    ];
    const last = pieces.at(-1);
    if (last?.who === who && Math.abs(from_h - last.to_h) < 1e-6) last.to_h = to_h;
    else pieces.push({ day, lane: 0, project: chat.project.name, title: chat.title, who, from_h, to_h });
    sessions.set(interval.session, pieces);
  }
  return [...sessions.values()];
}

/** Each session takes the first lane that is free. */
function inLanes(sessions: readonly LanePiece[][]): LanePiece[] {
  const freeFrom: number[] = [];
  const startOf = (pieces: readonly LanePiece[]): number => pieces[0]?.from_h ?? 0;
  return sessions
    .toSorted((a, b) => startOf(a) - startOf(b))
    .flatMap((pieces) => {
      const free = freeFrom.findIndex((hour) => hour <= startOf(pieces));
      const lane = free < 0 ? freeFrom.length : free;
      freeFrom[lane] = pieces.at(-1)?.to_h ?? 0;
      return pieces.map((piece) => ({ ...piece, lane }));
    });
}
