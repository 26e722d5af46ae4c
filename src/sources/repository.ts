import { readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";

/** FileJournal where tools keep worktrees, and what each says of the repository. Paths have forward slashes. */
const WORKTREE_LAYOUTS: readonly (readonly [RegExp, string])[] = [
  [/^(.+?)\/(?:\.claude\/worktrees|\.worktrees|\.conductor|\.git\/worktrees)\/.*/, "$1"],
  [/^(.+?[^/])[.-]worktrees\/.*/, "$1"],
  [/^(.+?\/\.codex\/worktrees)\/[^/]+\/([^/]+).*/, "$1/$2"],
  [/^(.+?\/(?:worktrees|conductor\/workspaces))\/([^/]+)\/.*/, "$1/$2"],
];

/** The last two layouts, and a table's `project`, give a repository's name but not its place. */
export function isPlaceless(project: string): boolean {
  return !project.includes("/") || /\/(?:worktrees|conductor\/workspaces)\/[^/]+$/.test(project);
}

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

export function normalised(path: string): string {
  if (!/^(?:[a-z]:[\\/]|\\\\)/i.test(path)) return path.replace(/(?<=.)\/+$/, "");
  return normalised(`/${path.replaceAll("\\", "/")}`)
    .slice(1)
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

function gitRoot(cwd: string): string | undefined {
  try {
    // A folder that is gone may have been a repository of its own, whatever lies above it now.
    if (!statSync(cwd, { throwIfNoEntry: false })) return undefined;
    for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
      const marker = statSync(join(folder, ".git"), { throwIfNoEntry: false });
      if (marker?.isDirectory()) return folder;
      if (!marker?.isFile()) continue;
      const link = /^gitdir: (.+?)(?:[\\/]\.(?:git|bare)|\.git)[\\/]worktrees[\\/]/.exec(
        readFileSync(join(folder, ".git"), "utf8"),
      );
      return link?.[1] ? resolve(folder, link[1]) : folder;
    }
  } catch {
    // A folder that cannot be looked at is judged by its path.
  }
  return undefined;
}
