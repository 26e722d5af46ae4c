import { seconds } from "../../core/time/figures.js";
import { cutByCalendar } from "../../core/time/intervals.js";
import type { TurnColumn } from "../../store/queries/reports.js";
import {
  createGrouper,
  GROUPINGS,
  type Grouping,
  isCalendarUnit,
  type KeyDetails,
  TALLIED_COLUMNS,
} from "../scope/groupings.js";
import type { ListedChat } from "../scope/history.js";
import { defineReport } from "../scope/report.js";
import { listChatsInRange, type Scope } from "../scope/scope.js";
import { type Figures, Group, type KeyedFigures } from "../scope/tally.js";
import { type ChatWork, type CountedTime, streamWork, type WorkTurn } from "../scope/work.js";
import { listToolFigures } from "./tool-time.js";

export type Stats = {
  readonly by: Grouping;
  readonly total: Figures;
  readonly groups: readonly (KeyedFigures & KeyDetails)[];
  /** The days up to the last activity, with no gaps. */
  readonly recent_days: readonly { readonly key: string; readonly active_s: number }[];
};

export const statsReport = defineReport({
  name: "stats",
  summary: "How long the work took (the default)",
  options: { by: { choices: GROUPINGS, describe: "What each row is. By default, a project" } },
  read: (scope, { by = "project" }) => computeStats(scope, by),
});

const RECENT_DAYS = 90;

export async function computeStats(scope: Scope, by: Grouping): Promise<Stats> {
  const { calendar, range } = scope;
  const lastMs = (await listChatsInRange(scope)).reduce((latest, chat) => Math.max(latest, chat.last_ms ?? 0), 0);
  const days = lastMs > 0 ? calendar.daysUpTo(Math.min(lastMs, range.endMs - 1), RECENT_DAYS) : [];
  const recentMs = new Map(days.filter(({ endMs }) => endMs > range.startMs).map(({ key }) => [key, 0]));
  const addToRecentDays = ({ pieces }: ChatWork): void => {
    for (const { interval } of pieces) {
      if (interval.endMs < (days[0]?.startMs ?? 0)) continue;
      for (const [{ key }, { startMs, endMs }] of cutByCalendar(interval, calendar)) {
        const soFarMs = recentMs.get(key);
        if (soFarMs !== undefined) recentMs.set(key, soFarMs + endMs - startMs);
      }
    }
  };

  const { total, groups } = await tally(scope, by, () => new Group(), addToRecentDays);
  return {
    by,
    total,
    groups: by === "tool" ? await listToolFigures(scope) : groups,
    recent_days: [...recentMs].map(([key, activeMs]) => ({ key, active_s: seconds(activeMs) })),
  };
}

type Tally<Row> = { readonly total: Row; readonly groups: (Row & KeyDetails & { readonly key: string | null })[] };

/**
 * Gives each piece of time and each turn to its group, and to the total. Days are in order, and other groups have the
 * most active first. By tool there are no groups.
 */
export async function tally<Row extends Figures>(
  scope: Scope,
  by: Grouping,
  newGroup: () => Omit<Group, "figures"> & { figures(): Row },
  onChat?: (work: ChatWork) => void,
): Promise<Tally<Row>> {
  const grouper = by === "tool" ? undefined : await createGrouper(scope, by);
  const total = newGroup();
  const groups = new Map<string | null, typeof total>();
  const groupAt = (key: string | null): typeof total => {
    let group = groups.get(key);
    if (!group) {
      group = newGroup();
      groups.set(key, group);
    }
    return group;
  };

  const columns: TurnColumn[] = [...TALLIED_COLUMNS, ...(grouper?.columns ?? [])];
  const addPiece = (chat: ListedChat, piece: CountedTime<TurnColumn>): void => {
    total.addTime(chat, piece.interval);
    for (const [key, interval] of grouper?.split(piece, chat) ?? []) groupAt(key).addTime(chat, interval);
  };
  const addTurn = (chat: ListedChat, turn: WorkTurn<TurnColumn>): void => {
    const isFinished = turn.finished === 1;
    total.addTurn(turn.ended_at_ms - turn.started_at_ms, isFinished);
    for (const [key, fromMs] of grouper?.place(turn, chat) ?? [])
      groupAt(key).addTurn(turn.ended_at_ms - fromMs, isFinished);
  };
  for await (const work of streamWork(scope, { columns, listCuts: grouper?.listCuts })) {
    onChat?.(work);
    for (const piece of work.pieces) addPiece(work.chat, piece);
    for (const turn of work.turns) addTurn(work.chat, turn);
  }

  const rows = [...groups].map(([key, group]) => ({ key, ...group.figures() }));
  rows.sort((a, b) => (isCalendarUnit(by) ? 0 : b.active_s - a.active_s) || compareKeys(a.key ?? "", b.key ?? ""));
  return { total: total.figures(), groups: (await grouper?.detailed?.(rows)) ?? rows };
}

function compareKeys(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
