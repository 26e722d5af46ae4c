/** A day's work on one clock. */

import type { Period } from "../../core/time/calendar.js";
import { HOUR_MS } from "../../core/time/durations.js";
import { iso } from "../../core/time/figures.js";
import { overlap } from "../../core/time/range.js";
import { readTimeOption } from "../scope/options.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { type ChatWork, streamWork } from "../scope/work.js";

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
  read: async (scope, { day }) => ({ lanes: await layOutDay(day, scope) }),
});

export async function layOutDay(day: string, whole: Scope): Promise<LanePiece[]> {
  const { calendar, nowMs } = whole;
  const period = calendar.periodAt("day", readTimeOption("day", day, calendar, nowMs).startMs);
  const scope = { ...whole, range: overlap(whole.range, period) };
  const sessions: LanePiece[][] = [];
  for await (const work of streamWork(scope)) sessions.push(...drawSessions(work, period, scope));
  return inLanes(sessions);
}

function drawSessions({ chat, pieces }: ChatWork, day: Period, { calendar }: Scope): LanePiece[][] {
  const sessions = new Map<number, LanePiece[]>();
  for (const { interval, project } of pieces) {
    const { startMs, endMs, waiting, session } = interval;
    if (endMs === startMs) continue;
    const from_h = calendar.clockMs(startMs, day) / HOUR_MS;
    const to_h = Math.min(24, from_h + (endMs - startMs) / HOUR_MS);
    const who = waiting ? "human" : "agent";
    const drawn = sessions.get(session) ?? [];
    sessions.set(session, drawn);

    const last = drawn.at(-1);
    const goesOn = last?.who === who && last.project === project.name && Math.abs(from_h - last.to_h) < 1e-6;
    if (goesOn) last.to_h = to_h;
    else
      drawn.push({
        day: day.key,
        lane: 0,
        chat: chat.id,
        project: project.name,
        title: chat.title,
        who,
        at: iso(startMs),
        from_h,
        to_h,
      });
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
