import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The repository that a folder lies in. For a worktree, it is the one that it was made from. */
export function gitRoot(cwd: string): string | undefined {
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
