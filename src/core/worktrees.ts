/** What the path of a worktree says of its repository, once the folder has gone. Paths have forward slashes. */

import { isHomeOrAbove, lastPathParts } from "./paths.js";

/** `api/.claude/worktrees/fix`, and `api.worktrees/fix`. */
const INSIDE_OR_BESIDE = /^(.+?)(?:\/(?:\.claude\/worktrees|\.conductor|\.git\/worktrees)|\/?\.worktrees)\/./;

/** A folder in which a tool keeps the worktrees of many repositories, and what lies below it. */
const POOL = /^(.+?\/(?:(?:[^/]+-)?worktrees|conductor\/workspaces))\/(.+)/;

/** `api-worktrees` may be the pool of one repository, unless it is named for a well-known tool. */
const NAMED_FOR_REPOSITORY = /^(.*\/(?!(?:copilot|git|agent|claude|codex|cursor)-worktrees$)[^/]+)-worktrees$/;

/** A worktree is often named for its branch, as in `feature/login`. No repository has such a name. */
const BRANCH_PREFIX = /^(?:feat|features?|fix|bug|bugfix|hotfix|chore|refactor|release|wip)$/i;

/** The repository that this path alone suggests. Where it gives only a name, that is put after the pool. */
export function guessRepository(path: string): string {
  const [, owner] = INSIDE_OR_BESIDE.exec(path) ?? [];
  const [, pool, below = ""] = POOL.exec(path) ?? [];
  if (owner !== undefined || pool === undefined) return owner ?? path;

  // `SOMETHING-worktrees/NAME` is a worktree of SOMETHING, but a tool of that name files them as `REPOSITORY/NAME`.
  const segments = below.split("/");
  const isOfOneRepository = segments.length === 1 || BRANCH_PREFIX.test(segments[0] ?? "");
  const namesake = isOfOneRepository ? findPoolNamesake(path) : undefined;
  return namesake ?? `${pool}/${likelyName(pool, segments)}`;
}

/** For a path in `…/api-worktrees`, the folder `…/api`. */
export function findPoolNamesake(path: string): string | undefined {
  const [, pool = ""] = POOL.exec(path) ?? [];
  return NAMED_FOR_REPOSITORY.exec(pool)?.[1];
}

/** Tools file a worktree as `NAME/…`, `HOST/OWNER/NAME/…` or `TASK-ID/NAME`. */
function likelyName(pool: string, [first = "", second, third]: readonly string[]): string {
  if (/^[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io)$/.test(first) && third) return third;
  const isTaskId =
    /^(?=[a-f]*\d)[\da-f]{4,}(?:-|$)/.test(first) || /\/(?:\.codex|vibe-kanban[^/]*)\/worktrees$/.test(pool);
  return isTaskId && second ? second : first;
}

/** Such a guess, or a table's `project`, gives a repository's name but not its place. */
export function isPlaceless(project: string): boolean {
  return !project.includes("/") || POOL.exec(project)?.[2]?.includes("/") === false;
}

export function isInPool(path: string): boolean {
  return POOL.test(path) && !INSIDE_OR_BESIDE.test(path);
}

/** The repositories that other chats are known to have run in. */
export type KnownRepositories = { hasPath(path: string): boolean; hasName(name: string): boolean };

/** A better guess for a worktree in a pool: the known repository that holds the pool, or that the path names. */
export function repositoryAmong(path: string, known: KnownRepositories): string {
  const [, pool = "", below = ""] = POOL.exec(path) ?? [];
  const holder = pool.replace(/\/\.[^/]+\/.*|[/-]worktrees$/, "");
  if (!isHomeOrAbove(holder) && known.hasPath(holder)) return holder;

  const guess = guessRepository(path);
  const segments = below.split("/");
  const namesake = findPoolNamesake(path);
  const names =
    namesake === undefined
      ? [lastPathParts(guess), ...segments.slice(0, 3)]
      : [...segments.slice(0, -1).slice(0, 1), ...(isPlaceless(guess) ? [lastPathParts(namesake)] : [])];
  const name = names.find(known.hasName);
  if (name !== undefined) return `${pool}/${name}`;
  return namesake !== undefined && known.hasPath(namesake) ? namesake : guess;
}
