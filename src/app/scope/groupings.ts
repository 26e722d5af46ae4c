/** The values of `--by`, and how each of them assigns time and turns to the rows of a report. */

import { groupBy } from "../../core/collections.js";
import type { Project } from "../../core/projects.js";
import type { CalendarUnit } from "../../core/time/calendar.js";
import { cutByCalendar, cutInto, type Interval } from "../../core/time/intervals.js";
import { contains } from "../../core/time/time-range.js";
import { keepFirstEntries } from "../../core/turns/phases.js";
import { readPhaseChanges, type TurnColumn } from "../../store/queries/work.js";
import { type ListedCommit, listCommitRanges, loadCommits, readCommitSubjects } from "./commits.js";
import { getClient, type ListedChat } from "./history.js";
import type { Scope } from "./scope.js";
import type { CountedTime, WorkTurn } from "./work.js";

export const GROUPINGS = [
  "project",
  "client",
  "chat",
  "day",
  "week",
  "month",
  "source",
  "model",
  "version",
  "branch",
  "commit",
  "pr",
  "phase",
  "tool",
] as const;
export type Grouping = (typeof GROUPINGS)[number];

export function isCalendarUnit(by: Grouping): by is CalendarUnit {
  return by === "day" || by === "week" || by === "month";
}

/**
 * What the row of a branch, a commit or a pull request shows beside its key. A commit's title is its subject, and a
 * pull request's is its branch.
 */
export type KeyDetails = { readonly project?: string | null; readonly title?: string | null };

/** What names a row, such as a project or a day. Null is the row of the time for which that is unknown. */
type Key = string | null;

type Keyed = { readonly key: Key };

/** The columns of a turn that every grouping needs. */
export const TALLIED_COLUMNS = ["started_at_ms", "ended_at_ms", "finished"] as const;

/** A turn as a grouper sees it. Beside `TALLIED_COLUMNS`, only the grouper's own `columns` are loaded. */
type GroupedTurn = WorkTurn<TurnColumn>;

/** How a grouping shares out time and turns among its rows. */
export type Grouper = {
  readonly columns?: readonly TurnColumn[];
  /** Divides a piece of counted time among rows, and gives each part with its row's key. */
  split(piece: CountedTime<TurnColumn>, chat: ListedChat): (readonly [Key, Interval])[];
  /** The rows that count a turn, each with the moment from which it measures the turn's length. */
  place(turn: GroupedTurn, chat: ListedChat): (readonly [Key, fromMs: number])[];
  /** The moments at which `split` will cut a turn's time, so that the events on each side are counted exactly. */
  listCuts?(turn: GroupedTurn): number[];
  /** Adds projects and titles to the finished rows. */
  addDetails?<Row extends Keyed>(rows: readonly Row[]): Promise<(Row & KeyDetails)[]>;
};

/**
 * Makes the grouper for a value of `--by`. There is none for tools: parallel calls each count in full, so time cannot
 * be divided among them. See `reports/tool-time.ts`.
 */
export async function createGrouper(scope: Scope, by: Exclude<Grouping, "tool">): Promise<Grouper> {
  const { calendar, history } = scope;
  switch (by) {
    case "day":
    case "week":
    case "month":
      return {
        split: ({ interval }) => cutByCalendar(interval, calendar, by).map(([period, part]) => [period.key, part]),
        place: ({ started_at_ms }) => [[calendar.periodAt(by, started_at_ms).key, started_at_ms]],
      };
    case "project":
      return groupWholeTurns((_, project) => project.name);
    case "client":
      return groupWholeTurns((_, project) => getClient(history, project));
    case "chat":
      return groupWholeTurns((chat) => chat.id);
    case "source":
      return groupWholeTurns((chat) => chat.source);
    case "model":
    case "version":
      return { columns: [by], ...groupWholeTurns((_chat, _project, turn) => turn?.[by] ?? null) };
    case "branch":
      return {
        columns: [by],
        ...groupWholeTurns((_, project, turn) => prefixWithProject(project, turn?.branch)),
        addDetails: async (rows) => separateProjects(rows),
      };
    case "commit":
    case "pr":
      return groupByCommit(scope, by);
    case "phase":
      return BY_PHASE;
  }
}

/** A grouper that puts each turn, with all of its time, in one row. */
function groupWholeTurns(getKey: (chat: ListedChat, project: Project, turn: GroupedTurn | undefined) => Key): Grouper {
  return {
    split: ({ interval, project, turn }, chat) => [[getKey(chat, project, turn), interval]],
    place: (turn, chat) => [[getKey(chat, turn.project, turn), turn.started_at_ms]],
  };
}

/**
 * Groups by phase. A phase's percentiles measure the time from first entering the phase to the end of the turn, which
 * is the figure that an ETA cites. The row with no key has the waits, and the start of each turn before any call has
 * shown a phase.
 */
const BY_PHASE: Grouper = {
  columns: ["phases"],
  split({ interval, turn }) {
    const entered = turn ? readPhaseChanges(turn) : [];
    if (!turn || entered.length === 0) return [[null, interval]];
    const changes = [{ phase: null, atMs: -Infinity }, ...entered, { phase: null, atMs: turn.ended_at_ms }];
    const ranges = changes.map(({ phase, atMs }, index) => ({
      phase,
      startMs: atMs,
      endMs: changes[index + 1]?.atMs ?? Infinity,
    }));
    return cutInto(interval, ranges).map(([{ phase }, part]) => [phase, part]);
  },
  place: (turn) => keepFirstEntries(readPhaseChanges(turn)).map(({ phase, atMs }) => [phase, atMs]),
  listCuts: (turn) => readPhaseChanges(turn).map(({ atMs }) => atMs),
};

async function groupByCommit(scope: Scope, by: "commit" | "pr"): Promise<Grouper> {
  const commits = await loadCommits(scope.store.db, scope.history);
  const getKey = (commit: ListedCommit | undefined): Key => {
    if (!commit) return null;
    if (by === "commit") return commit.sha;
    return commit.pr ? prefixWithProject(commit.project, `#${commit.pr}`) : null;
  };
  return {
    split: ({ interval, project }, chat) =>
      cutInto(interval, listCommitRanges(commits, chat, project)).map(([{ commit }, part]) => [getKey(commit), part]),
    place({ project, started_at_ms }, chat) {
      const range = listCommitRanges(commits, chat, project).find((one) => contains(one, started_at_ms));
      return [[getKey(range?.commit), started_at_ms]];
    },
    async addDetails(rows) {
      const byKey = groupBy([...commits.values()].flat(), getKey);
      const findFirstCommit = ({ key }: Keyed): ListedCommit | undefined =>
        key === null ? undefined : byKey.get(key)?.[0];
      if (by === "pr")
        return separateProjects(rows.map((row) => ({ ...row, title: findFirstCommit(row)?.branch ?? null })));
      const shownCommits = rows.map(findFirstCommit).filter((commit) => commit !== undefined);
      const subjects = await readCommitSubjects(scope, shownCommits);
      return rows.map((row) => {
        const commit = findFirstCommit(row);
        return { ...row, project: commit?.project.name ?? null, title: (commit && subjects.get(commit)) ?? null };
      });
    },
  };
}

/** Separates the project from the branch or pull request in a key. Git allows no colon in a branch's name. */
const PROJECT_SEPARATOR = ":";

function prefixWithProject(project: Project, name: string | null | undefined): Key {
  return name ? `${project.name}${PROJECT_SEPARATOR}${name}` : null;
}

/**
 * Moves each key's project into a column of its own. The key keeps the prefix only where two projects have a branch or
 * pull request of one name.
 */
function separateProjects<Row extends Keyed>(rows: readonly Row[]): (Row & KeyDetails)[] {
  const getBareName = ({ key }: Keyed): string | null => key?.slice(key.lastIndexOf(PROJECT_SEPARATOR) + 1) ?? null;
  const namesakes = groupBy(rows, getBareName);
  return rows.map((row) => ({
    ...row,
    key: namesakes.get(getBareName(row))?.length === 1 ? getBareName(row) : row.key,
    project: row.key?.slice(0, row.key.lastIndexOf(PROJECT_SEPARATOR)) ?? null,
  }));
}
