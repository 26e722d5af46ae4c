/** The names and the figures of a group of `stats`, such as a project, a day or a chat. */

import type { Grouping } from "../../app/stats/groupings.js";
import type { Figures } from "../../app/stats/groups.js";
import type { Calendar } from "../../core/calendar.js";
import { groupThousands } from "../../core/format.js";
import { type NumberColumn, numberColumn } from "./columns.js";
import { capitalise, hours, localTime, turnLength } from "./figures.js";

/** Said wherever human time is shown, since it can be more than the time that the person had. */
export const PARALLEL_CHATS = "parallel chats each count";

export const PARALLEL_CHATS_NOTE = `${capitalise(PARALLEL_CHATS)}.`;

export function groupingHead(by: Grouping): string {
  return by === "pr" ? "PR" : capitalise(by);
}

const NAMES_FOR_NO_KEY: Partial<Record<Grouping, string>> = {
  phase: "(before any phase)",
  client: "(no client)",
  commit: "(no commit)",
  pr: "(none)",
};

export function groupName(by: Grouping, key: string | null): string {
  return key ?? NAMES_FOR_NO_KEY[by] ?? "(unknown)";
}

/** `2026-03-02 to 2026-03-06`, or one day. */
export function activeDates({ first, last }: Figures, calendar: Calendar): string {
  return [...new Set([first, last].map((at) => localTime(calendar, at, "yyyy-MM-dd")))].join(" to ");
}

function figureColumn<Key extends keyof Figures>(
  head: string,
  key: Key,
  format: (value: number) => string,
): NumberColumn<Readonly<Record<Key, number | null>>> {
  return numberColumn(head, (row) => row[key], format);
}

export const GROUP_COLUMNS = {
  active: figureColumn("Active", "active_s", hours),
  agent: figureColumn("Agent", "agent_s", hours),
  human: figureColumn("Human", "human_s", hours),
  clock: figureColumn("Clock", "clock_s", hours),
  sessions: figureColumn("Sessions", "sessions", groupThousands),
  turns: figureColumn("Turns", "turns", groupThousands),
  finishedTurns: figureColumn("Turns", "finished_turns", groupThousands),
  typical: figureColumn("Typical", "turn_p50_s", turnLength),
  long: figureColumn("Long", "turn_p90_s", turnLength),
};

/** A figure that stands at the top of a page. It is named by its column's head, unless it has a `name`. */
export type Headline = { readonly column: NumberColumn<Figures>; readonly name?: string; readonly meaning: string };

export const HEADLINES: readonly Headline[] = [
  { column: GROUP_COLUMNS.active, meaning: "agent + human" },
  { column: GROUP_COLUMNS.agent, meaning: "agents at work" },
  { column: GROUP_COLUMNS.human, meaning: `you, between turns; ${PARALLEL_CHATS}` },
  { column: GROUP_COLUMNS.clock, meaning: "parallel chats count once" },
  { column: GROUP_COLUMNS.turns, meaning: "finished or not" },
  { column: GROUP_COLUMNS.typical, name: "Typical turn", meaning: "start to end, median of the finished" },
];

export function headlineName({ name, column }: Headline): string {
  return name ?? column.head;
}
