import { groupBy } from "./group-by.js";

export type Project = {
  /** The last segment of its path, with more where two repositories share one. */
  readonly name: string;
  readonly path: string | null;
};

export const NO_PROJECT: Project = { name: "(no project)", path: null };

export function lastSegments(path: string, amount = 1): string {
  return path.split("/").filter(Boolean).slice(-amount).join("/") || path;
}

/** Whether a setting that gives a name or a path means this repository. A path covers what is below it. */
export function isMeant(setting: string, path: string): boolean {
  const meant = normalised(setting);
  return isWithin(path, meant) || path.endsWith(`/${meant}`);
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

export function aliasOf(path: string, aliases: ReadonlyMap<string, string>): string | undefined {
  for (const [setting, name] of aliases) if (isMeant(setting, path)) return name;
  return undefined;
}

/** The project of each recorded repository. Repositories that are one project share one object. */
export function nameProjects(recorded: Iterable<string>, aliases: ReadonlyMap<string, string>): Map<string, Project> {
  const byName = new Map<string, Project>();
  const projects = new Map<string, Project>();
  for (const namesakes of groupBy([...new Set(recorded)].sort(), (path) => lastSegments(path)).values()) {
    const placed = namesakes.filter((path) => !isPlaceless(path));
    // A worktree that gives only its repository's name joins the repository of that name, if there is just one.
    const only = placed.length > 1 ? undefined : (placed[0] ?? namesakes[0]);
    const names = shortestNames(only === undefined ? namesakes : [only]);
    for (const recordedPath of namesakes) {
      const path = only ?? recordedPath;
      const name = aliasOf(recordedPath, aliases) ?? aliasOf(path, aliases) ?? names.get(path) ?? path;
      const project = byName.get(name) ?? { name, path };
      byName.set(name, project);
      projects.set(recordedPath, project);
    }
  }
  return projects;
}

/** For each path, the fewest last segments that no other ends in. One with no such ending is left out. */
function shortestNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (let depth = 1, left = paths; left.length > 0; depth++) {
    const groups = groupBy(left, (path) => lastSegments(path, depth));
    const isLonger = (path: string): boolean => path.split("/").length > depth;
    for (const [name, [path = "", other]] of groups) if (other === undefined && isLonger(path)) names.set(path, name);
    left = left.filter((path) => !names.has(path) && isLonger(path));
  }
  return names;
}

export function normalised(path: string): string {
  if (!/^(?:[a-z]:[\\/]|\\\\)/i.test(path)) return path.replace(/(?<=.)\/+$/, "");
  return normalised(`/${path.replaceAll("\\", "/")}`)
    .slice(1)
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** Some tools' worktrees, and a table's `project`, give a repository's name but not its place. */
function isPlaceless(project: string): boolean {
  return !project.includes("/") || /\/(?:worktrees|conductor\/workspaces)\/[^/]+$/.test(project);
}
