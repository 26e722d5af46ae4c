import { overlap } from "../../core/time-range.js";
import { seconds } from "../../core/units.js";
import { turnsByChat } from "../../store/queries.js";
import { defineReport } from "../scope/report.js";
import { chatBatches, chatsIn, chatTimesIn, countsTurn, idsOf, type Scope } from "../scope/scope.js";
import { BREAKDOWNS, breakDown } from "./breakdown.js";
import { GROUPINGS, type Grouping, isUnit, type KeyDetails, type KeyedTurn, keysFor } from "./groupings.js";
import type { NewGroup } from "./groups.js";
import { compareKeys, type Figures, Group, Groups, type KeyedFigures } from "./groups.js";

export type Stats<More = unknown> = {
  readonly by: Grouping;
  readonly total: Figures & More;
  readonly groups: readonly (KeyedFigures & More & KeyDetails)[];
  /** The days up to the last activity, with no gaps. */
  readonly recent_days: readonly { readonly key: string; readonly active_s: number }[];
};

export const statsReport = defineReport({
  name: "stats",
  summary: "How long the work took (the default)",
  options: { by: { choices: GROUPINGS, describe: "What each row is. By default, a project" } },
  read: (scope, { by = "project" }) => stats(scope, by),
});

const RECENT_DAYS = 90;

export function stats(scope: Scope, by: Grouping): Promise<Stats> {
  return tally(scope, by, () => new Group());
}

/** Gives each counted interval and each turn to its group, and to the total. */
export async function tally<More>(scope: Scope, by: Grouping, newGroup: NewGroup<More>): Promise<Stats<More>> {
  const { calendar, range } = scope;
  const all = chatsIn(scope);
  const total = newGroup();
  const groups = new Groups(newGroup);
  const isBreakdown = by === "phase" || by === "tool";
  const keys = isBreakdown ? undefined : await keysFor(scope, by);
  const lastMs = all.reduce((latest, chat) => Math.max(latest, chat.last_ms ?? 0), 0);
  const days = all.length > 0 ? calendar.daysUpTo(Math.min(lastMs, range.endMs - 1), RECENT_DAYS) : [];
  const recentMs = new Map(days.filter(({ endMs }) => endMs > range.startMs).map(({ key }) => [key, 0]));

  for (const chats of chatBatches(scope, "Adding up")) {
    const chatTimes = await chatTimesIn(scope, chats);
    const named =
      by === "model" || by === "version" || by === "branch"
        ? await turnsByChat(scope.store.db, idsOf(chats), ["started_at_ms", "ended_at_ms", "finished", by])
        : undefined;
    for (const chat of chats) {
      const turns: readonly KeyedTurn[] = named?.get(chat.id) ?? chatTimes.get(chat.id)?.turns ?? [];
      for (const interval of chatTimes.get(chat.id)?.intervals ?? []) {
        total.add(chat, interval, range);
        for (const part of keys?.over(chat, interval, turns[interval.part]) ?? [])
          groups.at(part.key).add(chat, interval, overlap(part, range));
        if (interval.endMs < (days[0]?.startMs ?? 0)) continue;
        for (const day of calendar.periodsOver("day", interval)) {
          const { startMs, endMs } = overlap(overlap(day, range), interval);
          const soFarMs = recentMs.get(day.key);
          if (soFarMs !== undefined && endMs > startMs) recentMs.set(day.key, soFarMs + endMs - startMs);
        }
      }
      for (const [ordinal, turn] of turns.entries()) {
        if (!countsTurn(scope, chat.id, ordinal, turn.started_at_ms)) continue;
        const [lengthMs, isFinished] = [turn.ended_at_ms - turn.started_at_ms, turn.finished === 1];
        total.addTurn(lengthMs, isFinished);
        const [part] = keys?.over(chat, { startMs: turn.started_at_ms, endMs: turn.started_at_ms }, turn) ?? [];
        if (part) groups.at(part.key).addTurn(lengthMs, isFinished);
      }
    }
  }

  if (isBreakdown) await breakDown(scope, BREAKDOWNS[by], groups);
  const rows = groups.figures();
  return {
    by,
    total: total.figures(),
    groups: isUnit(by) ? rows.sort(compareKeys) : ((await keys?.detailed?.(rows)) ?? rows),
    recent_days: [...recentMs].map(([key, activeMs]) => ({ key, active_s: seconds(activeMs) })),
  };
}
