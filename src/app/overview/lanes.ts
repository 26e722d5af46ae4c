/** A day's work on one clock. */

import { HOUR_MS } from "../../core/format.js";
import type { Interval } from "../../core/intervals.js";
import type { TimeRange } from "../../core/time-range.js";
import { overlap } from "../../core/time-range.js";
import { iso } from "../../core/units.js";
import type { ListedChat } from "../scope/history.js";
import { moment } from "../scope/range.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { chatsIn, chatTimesIn } from "../scope/scope.js";

/** An unbroken piece of one chat's work or waiting, in hours of the local clock. Chats that overlap have their own lanes. */
export type LanePiece = {
  readonly day: string;
  readonly lane: number;
  readonly chat: string;
  readonly project: string;
  readonly title: string | null;
  readonly who: "agent" | "human";
  readonly at: string;
  readonly from_h: number;
  to_h: number;
};

export const lanesReport = defineReport({
  name: "lanes",
  summary: "Each chat's work and waits through a day",
  options: { day: { required: true, describe: "Such as 2026-03-09" } },
  read: async (scope, { day }) => ({ lanes: await lanesOn(day, scope) }),
});

export async function lanesOn(day: string, whole: Scope): Promise<LanePiece[]> {
  const { calendar, nowMs } = whole;
  const period = calendar.periodAt("day", moment("day", day, calendar, nowMs).startMs);
  const scope = { ...whole, range: overlap(whole.range, period) };
  const chats = chatsIn(scope);
  const chatTimes = await chatTimesIn(scope, chats);
  return inLanes(chats.flatMap((chat) => sessionsOf(chat, chatTimes.get(chat.id)?.intervals, scope)));
}

export function* dayParts(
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

function sessionsOf(chat: ListedChat, intervals: readonly Interval[] | undefined, scope: Scope): LanePiece[][] {
  const sessions = new Map<number, LanePiece[]>();
  for (const { day, part, interval } of dayParts(scope, intervals)) {
    const from_h = scope.calendar.clockMs(part.startMs, scope.calendar.periodAt("day", part.startMs)) / HOUR_MS;
    const to_h = Math.min(24, from_h + (part.endMs - part.startMs) / HOUR_MS);
    const [who, pieces] = [
      interval.waiting ? ("human" as const) : ("agent" as const),
      sessions.get(interval.session) ?? [],
    ];
    const last = pieces.at(-1);
    if (last?.who === who && Math.abs(from_h - last.to_h) < 1e-6) last.to_h = to_h;
    else
      pieces.push({
        day,
        lane: 0,
        chat: chat.id,
        project: chat.project.name,
        title: chat.title,
        who,
        at: iso(part.startMs),
        from_h,
        to_h,
      });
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
