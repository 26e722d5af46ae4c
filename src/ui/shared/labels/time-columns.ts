/** The columns and notes for measured time: of a group such as a project or a day, of a turn, and of a tool. */

import type { TimeTaken } from "../../../app/reports/profile/profile.js";
import type { Grouping } from "../../../app/scope/groupings.js";
import type { Figures } from "../../../app/scope/tally.js";
import { groupThousands } from "../../../core/numbers.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { type NumberColumn, numberColumn } from "../columns.js";
import { callLength, capitalise, formatDateRange, localTime, totalLength, turnLength } from "../formatting.js";

/** A caveat shown beside human time. Parallel chats are each counted, so the sum can exceed the time on the clock. */
export const PARALLEL_CHATS = "parallel chats each count";

export const PARALLEL_CHATS_NOTE = `${capitalise(PARALLEL_CHATS)}.`;

export function groupingHead(by: Grouping): string {
  return by === "pr" ? "PR" : capitalise(by);
}

/** The name of the group whose key is null, for the groupings in which the default, "(unknown)", would mislead. */
const NAMES_FOR_NO_KEY: Partial<Record<Grouping, string>> = {
  phase: "(before any phase)",
  client: "(no client)",
  commit: "(no commit)",
  pr: "(none)",
};

export function groupName(by: Grouping, key: string | null): string {
  return key ?? NAMES_FOR_NO_KEY[by] ?? "(unknown)";
}

/** The dates of the first and the last activity. */
export function activeDates({ first, last }: Figures, calendar: Calendar): string {
  return formatDateRange(localTime(calendar, first, "yyyy-MM-dd"), localTime(calendar, last, "yyyy-MM-dd"));
}

function figureColumn<Key extends keyof Figures>(
  head: string,
  key: Key,
  format: (value: number) => string,
): NumberColumn<Readonly<Record<Key, number | null>>> {
  return numberColumn(head, (row) => row[key], format);
}

/** The figures of a group of turns, such as a project, a day or a chat. */
export const GROUP_COLUMNS = {
  active: figureColumn("Active", "active_s", totalLength),
  agent: figureColumn("Agent", "agent_s", totalLength),
  human: figureColumn("Human", "human_s", totalLength),
  clock: figureColumn("Clock", "clock_s", totalLength),
  sessions: figureColumn("Sessions", "sessions", groupThousands),
  turns: figureColumn("Turns", "turns", groupThousands),
  finishedTurns: figureColumn("Turns", "finished_turns", groupThousands),
  typical: figureColumn("Typical", "turn_p50_s", turnLength),
  long: figureColumn("Long", "turn_p90_s", turnLength),
};

/** A key figure at the top of a page. Its label is `name` or, without one, its column's heading. */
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

/** The columns for a turn's two durations: from start to end, and agent time. Every screen uses these headings. */
export const TURN_COLUMNS = {
  startToEnd: numberColumn<{ readonly duration_s: number | null }>(
    "Start to end",
    ({ duration_s }) => duration_s,
    turnLength,
  ),
  agent: numberColumn(GROUP_COLUMNS.agent.head, GROUP_COLUMNS.agent.value, turnLength),
};

export type CallTimes = Omit<TimeTaken, "untimed">;

/** The time that a tool, a command, a hook or a subagent took over all its runs. */
export const TIME_TAKEN_COLUMNS = {
  count: numberColumn<CallTimes>("Count", ({ calls }) => calls, groupThousands),
  total: numberColumn<CallTimes>("Total", ({ total_s }) => total_s, totalLength),
  typical: numberColumn<CallTimes>(GROUP_COLUMNS.typical.head, ({ p50_s }) => p50_s, callLength),
  long: numberColumn<CallTimes>(GROUP_COLUMNS.long.head, ({ p90_s }) => p90_s, callLength),
  untimed: numberColumn<TimeTaken>("Untimed", ({ untimed }) => (untimed > 0 ? untimed : null), groupThousands, ""),
};

export const TOOL_TIME_NOTE =
  "A total is what the calls ran, with their hooks and without a known wait for approval. " +
  "Parallel calls each count, and so do a subagent's.";

export const TIME_TAKEN_NOTE = `${TOOL_TIME_NOTE} Typical and long (1 in 10) are for one call.`;
