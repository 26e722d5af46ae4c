/** What `--by` makes a row of. */

import { groupBy } from "../../core/collections.js";
import type { Project } from "../../core/projects.js";
import type { CalendarUnit } from "../../core/time/calendar.js";
import { cutByCalendar, cutInto, type Interval } from "../../core/time/intervals.js";
import { contains } from "../../core/time/range.js";
import { keepFirstEntries, type PhaseEntry } from "../../core/turns/phases.js";
import { readPhaseChanges, type TurnColumn } from "../../store/queries/reports.js";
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

/** A branch, a commit and a pull request give their project. A commit's title is its subject, a pull request's its branch. */
export type KeyDetails = { readonly project?: string | null; readonly title?: string | null };

/** It is null where it is unknown. */
type Key = string | null;

type Keyed = { readonly key: Key };

/** What every grouping loads of a turn. */
export const TALLIED_COLUMNS = ["started_at_ms", "ended_at_ms", "finished"] as const;

/** Of the other columns, a turn has those that its grouping asks for. */
type Turn = WorkTurn<TurnColumn>;

/** How a grouping shares out time and turns among its rows. */
export type Grouper = {
  readonly columns?: readonly TurnColumn[];
  /** The parts of a piece of time, each with its row. */
  split(piece: CountedTime<TurnColumn>, chat: ListedChat): (readonly [Key, Interval])[];
  /** The rows that count a turn, each with the moment from which it measures the turn's length. */
  place(turn: Turn, chat: ListedChat): (readonly [Key, fromMs: number])[];
  /** See `workIn`. */
  listCuts?(turn: Turn): number[];
  detailed?<Row extends Keyed>(rows: readonly Row[]): Promise<(Row & KeyDetails)[]>;
};

/** A tool's rows share out no time, since calls in parallel each count: see `tools.ts`. */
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
      return byWholeTurn((_, project) => project.name);
    case "client":
      return byWholeTurn((_, project) => getClient(history, project));
    case "chat":
      return byWholeTurn((chat) => chat.id);
    case "source":
      return byWholeTurn((chat) => chat.source);
    case "model":
    case "version":
      return { columns: [by], ...byWholeTurn((_chat, _project, turn) => turn?.[by] ?? null) };
    case "branch":
      return {
        columns: [by],
        ...byWholeTurn((_, project, turn) => inProject(project, turn?.branch)),
        detailed: async (rows) => withProjects(rows),
      };
    case "commit":
    case "pr":
      return byCommit(scope, by);
    case "phase":
      return BY_PHASE;
  }
}

function byWholeTurn(keyOf: (chat: ListedChat, project: Project, turn: Turn | undefined) => Key): Grouper {
  return {
    split: ({ interval, project, turn }, chat) => [[keyOf(chat, project, turn), interval]],
    place: (turn, chat) => [[keyOf(chat, turn.project, turn), turn.started_at_ms]],
  };
}

/**
 * A phase's percentiles are of the time from first entering it to the end of the turn, as an ETA cites them. The row
 * with no key holds the start of each turn, before any telling tool call, and the waits.
 */
const BY_PHASE: Grouper = {
  columns: ["phases"],
  split({ interval, turn }) {
    const changes: (PhaseEntry | { phase: null; atMs: number })[] = [{ phase: null, atMs: -Infinity }];
    if (turn) changes.push(...readPhaseChanges(turn), { phase: null, atMs: turn.ended_at_ms });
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

async function byCommit(scope: Scope, by: "commit" | "pr"): Promise<Grouper> {
  const commits = await loadCommits(scope.store.db, scope.history);
  const keyOf = (commit: ListedCommit | undefined): Key => {
    if (!commit) return null;
    return by === "commit" ? commit.sha : inProject(commit.project, commit.pr ? `#${commit.pr}` : null);
  };
  return {
    split: ({ interval, project }, chat) =>
      cutInto(interval, listCommitRanges(commits, chat, project)).map(([{ commit }, part]) => [keyOf(commit), part]),
    place({ project, started_at_ms }, chat) {
      const range = listCommitRanges(commits, chat, project).find((one) => contains(one, started_at_ms));
      return [[keyOf(range?.commit), started_at_ms]];
    },
    async detailed(rows) {
      const byKey = groupBy([...commits.values()].flat(), keyOf);
      const firstOf = ({ key }: Keyed): ListedCommit | undefined => (key === null ? undefined : byKey.get(key)?.[0]);
      if (by === "pr") return withProjects(rows.map((row) => ({ ...row, title: firstOf(row)?.branch ?? null })));
      const subjects = await readCommitSubjects(
        scope,
        rows.flatMap((row) => firstOf(row) ?? []),
      );
      return rows.map((row) => {
        const commit = firstOf(row);
        return { ...row, project: commit?.project.name ?? null, title: (commit && subjects.get(commit)) ?? null };
      });
    },
  };
}

/** No branch's name has a colon. */
const OF_PROJECT = ":";

function inProject(project: Project, name: string | null | undefined): Key {
  return name ? `${project.name}${OF_PROJECT}${name}` : null;
}

/** A key keeps its project only where another project has one of the same name. */
function withProjects<Row extends Keyed>(rows: readonly Row[]): (Row & KeyDetails)[] {
  const nameOf = ({ key }: Keyed): string | null => key?.slice(key.lastIndexOf(OF_PROJECT) + 1) ?? null;
  const namesakes = groupBy(rows, nameOf);
  return rows.map((row) => ({
    ...row,
    key: namesakes.get(nameOf(row))?.length === 1 ? nameOf(row) : row.key,
    project: row.key?.slice(0, row.key.lastIndexOf(OF_PROJECT)) ?? null,
  }));
}
