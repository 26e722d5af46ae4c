/** What `--by` makes a row of. */

import type { Unit } from "../../core/calendar.js";
import { groupBy } from "../../core/group-by.js";
import type { TimeRange } from "../../core/time-range.js";
import type { TurnTimes } from "../../store/chat-times.js";
import type { TurnRow } from "../../store/schema.js";
import { subjectsOf } from "../commits.js";
import type { ListedCommit } from "../scope/commits.js";
import { commitsOver, loadCommits } from "../scope/commits.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";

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

export function isUnit(by: Grouping): by is Unit {
  return by === "day" || by === "week" || by === "month";
}

export type KeyedTurn = TurnTimes & Partial<Pick<TurnRow, "model" | "version" | "branch">>;

/** A branch, a commit and a pull request give their project. A commit's title is its subject, a pull request's its branch. */
export type KeyDetails = { readonly project?: string | null; readonly title?: string | null };

type Keyed = { readonly key: string | null };

type Keys = {
  /** The rows that some time of a turn, or of the wait after it, is booked to, each with the range that it takes. */
  over(chat: ListedChat, time: TimeRange, turn: KeyedTurn | undefined): readonly (TimeRange & Keyed)[];
  detailed?<Row extends Keyed>(rows: readonly Row[]): Promise<(Row & KeyDetails)[]>;
};

export async function keysFor(scope: Scope, by: Exclude<Grouping, "phase" | "tool">): Promise<Keys> {
  switch (by) {
    case "day":
    case "week":
    case "month":
      return { over: (_, time) => scope.calendar.periodsOver(by, time) };
    case "project":
      return whole((chat) => chat.project.name);
    case "chat":
      return whole((chat) => chat.id);
    case "client":
    case "source":
      return whole((chat) => chat[by]);
    case "model":
    case "version":
      return whole((_, turn) => turn?.[by] ?? null);
    case "branch":
      return { ...whole((chat, turn) => inProject(chat, turn?.branch)), detailed: async (rows) => withProjects(rows) };
    case "commit":
    case "pr":
      return commitKeys(scope, by);
  }
}

function whole(keyOf: (chat: ListedChat, turn: KeyedTurn | undefined) => string | null): Keys {
  return { over: (chat, _, turn) => [{ key: keyOf(chat, turn), startMs: -Infinity, endMs: Infinity }] };
}

async function commitKeys(scope: Scope, by: "commit" | "pr"): Promise<Keys> {
  const commits = await loadCommits(scope.store.db, scope.history);
  const keyOf = ({ sha, chat, pr }: ListedCommit): string | null =>
    by === "commit" ? sha : inProject(chat, pr ? `#${pr}` : null);
  return {
    over: (chat, time) =>
      commitsOver(commits.get(chat.id) ?? [], time).map((part) => ({
        ...part,
        key: part.commit ? keyOf(part.commit) : null,
      })),
    async detailed(rows) {
      const byKey = groupBy([...commits.values()].flat(), keyOf);
      const firstOf = ({ key }: Keyed): ListedCommit | undefined => (key === null ? undefined : byKey.get(key)?.[0]);
      if (by === "pr") return withProjects(rows.map((row) => ({ ...row, title: firstOf(row)?.branch ?? null })));
      const subjects = await subjectsOf(
        scope,
        rows.flatMap((row) => firstOf(row) ?? []),
      );
      return rows.map((row) => {
        const commit = firstOf(row);
        return { ...row, project: commit?.chat.project.name ?? null, title: (commit && subjects.get(commit)) ?? null };
      });
    },
  };
}

/** No branch's name has a colon. */
const OF_PROJECT = ":";

function inProject(chat: ListedChat, name: string | null | undefined): string | null {
  return name ? `${chat.project.name}${OF_PROJECT}${name}` : null;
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
