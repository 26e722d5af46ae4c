import { isAbsolute } from "node:path";
import { normalised } from "../core/projects.js";
import { gitRoot } from "../platform/git.js";

/** Places where tools keep worktrees, and what each says of the repository. Paths have forward slashes. */
const WORKTREE_LAYOUTS: readonly (readonly [RegExp, string])[] = [
  [/^(.+?)\/(?:\.claude\/worktrees|\.worktrees|\.conductor|\.git\/worktrees)\/.*/, "$1"],
  [/^(.+?[^/])[.-]worktrees\/.*/, "$1"],
  [/^(.+?\/\.codex\/worktrees)\/[^/]+\/([^/]+).*/, "$1/$2"],
  [/^(.+?\/(?:worktrees|conductor\/workspaces))\/([^/]+)\/.*/, "$1/$2"],
];

const known = new Map<string, string>();

/** The repository that a working directory belongs to, as far as git or the path shows it. */
export function repositoryOf(cwd: string): string {
  let repository = known.get(cwd);
  if (repository === undefined) {
    const root = isAbsolute(cwd) ? gitRoot(cwd) : undefined;
    const path = normalised(root ?? cwd);
    const layout = root ? undefined : WORKTREE_LAYOUTS.find(([pattern]) => pattern.test(path));
    repository = layout ? path.replace(...layout) : path;
    known.set(cwd, repository);
  }
  return repository;
}
