/**
 * Guesses a worktree's repository from its path. Once a worktree's folder has been deleted, git cannot be asked, and
 * only the path shows its repository. Paths here have forward slashes.
 */

import { isHomeOrAbove, lastPathParts } from "./paths.js";

/** A worktree inside or beside its repository: `api/.claude/worktrees/fix`, `api.worktrees/fix`. */
const INSIDE_OR_BESIDE = /^(.+?)(?:\/(?:\.claude\/worktrees|\.conductor|\.git\/worktrees)|\/?\.worktrees)\/./;

/**
 * A pool is a folder in which a tool keeps the worktrees of many repositories. Captures the pool, and the path below.
 */
const POOL = /^(.+?\/(?:(?:[^/]+-)?worktrees|conductor\/workspaces))\/(.+)/;

/** `api-worktrees` may be the pool of one repository, unless it is named for a well-known tool. */
const NAMED_FOR_REPOSITORY = /^(.*\/(?!(?:copilot|git|agent|claude|codex|cursor)-worktrees$)[^/]+)-worktrees$/;

/** A worktree is often named for its branch, as in `feature/login`. No repository is called `feature`. */
const BRANCH_PREFIX = /^(?:feat|features?|fix|bug|bugfix|hotfix|chore|refactor|release|wip)$/i;

const HOST_NAME = /^[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io)$/;
const HEX_TASK_ID = /^(?=[a-f]*\d)[\da-f]{4,}(?:-|$)/;
const POOL_FILED_BY_TASK = /\/(?:\.codex|vibe-kanban[^/]*)\/worktrees$/;

/** Splits a path that lies in a pool into the pool and the folders below it. */
function splitAtPool(path: string): { pool: string; parts: string[] } | undefined {
  const [, pool, below = ""] = POOL.exec(path) ?? [];
  return pool === undefined ? undefined : { pool, parts: below.split("/") };
}

/** The repository that a path alone suggests. Where the path gives only the repository's name, this is `POOL/NAME`. */
export function guessRepository(path: string): string {
  const owner = INSIDE_OR_BESIDE.exec(path)?.[1];
  if (owner !== undefined) return owner;
  const pooled = splitAtPool(path);
  if (!pooled) return path;

  // In `X-worktrees/NAME`, X is the repository. But X may also be a tool, which lays its pool out as
  // `X-worktrees/REPOSITORY/NAME`.
  const { pool, parts } = pooled;
  const isOfOneRepository = parts.length === 1 || BRANCH_PREFIX.test(parts[0] ?? "");
  const namesake = isOfOneRepository ? findPoolNamesake(path) : undefined;
  return namesake ?? `${pool}/${pickRepositoryName(pool, parts)}`;
}

/** For a path in `…/api-worktrees`, the folder `…/api`. */
export function findPoolNamesake(path: string): string | undefined {
  return NAMED_FOR_REPOSITORY.exec(splitAtPool(path)?.pool ?? "")?.[1];
}

/**
 * Picks the repository's name out of the folders below a pool. Tools lay those out as `NAME/…`, `HOST/OWNER/NAME/…` or
 * `TASK-ID/NAME`.
 */
function pickRepositoryName(pool: string, [first = "", second, third]: readonly string[]): string {
  if (HOST_NAME.test(first) && third) return third;
  const isTaskId = HEX_TASK_ID.test(first) || POOL_FILED_BY_TASK.test(pool);
  return isTaskId && second ? second : first;
}

/** Whether a project gives a repository's name but not its place: a table's bare name, or the guess `POOL/NAME`. */
export function isPlaceless(project: string): boolean {
  return !project.includes("/") || splitAtPool(project)?.parts.length === 1;
}

/** Whether a folder is a worktree in a pool, as opposed to one inside or beside its repository. */
export function isPooledWorktree(folder: string): boolean {
  return POOL.test(folder) && !INSIDE_OR_BESIDE.test(folder);
}

/** The repositories that other chats are known to have run in. */
export type KnownRepositories = { hasPath(path: string): boolean; hasName(name: string): boolean };

/** A better guess for a worktree in a pool: the known repository that holds the pool, or that the path names. */
export function matchPooledWorktree(path: string, known: KnownRepositories): string {
  const pooled = splitAtPool(path);
  if (!pooled) return guessRepository(path);
  const { pool, parts } = pooled;
  const holder = pool.replace(/\/\.[^/]+\/.*|[/-]worktrees$/, "");
  if (!isHomeOrAbove(holder) && known.hasPath(holder)) return holder;

  const guess = guessRepository(path);
  const namesake = findPoolNamesake(path);
  const candidateNames: string[] = [];
  if (namesake === undefined) {
    candidateNames.push(lastPathParts(guess), ...parts.slice(0, 3));
  } else {
    if (parts.length > 1) candidateNames.push(parts[0] ?? "");
    if (isPlaceless(guess)) candidateNames.push(lastPathParts(namesake));
  }
  const name = candidateNames.find(known.hasName);
  if (name !== undefined) return `${pool}/${name}`;
  return namesake !== undefined && known.hasPath(namesake) ? namesake : guess;
}
