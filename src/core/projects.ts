import { isPlaceless, normalised } from "../sources/repository.js";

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
  return path === meant || path.startsWith(`${meant}/`) || path.endsWith(`/${meant}`);
}

/** The project of each recorded repository. Repositories that are one project share one object. */
export function nameProjects(recorded: Iterable<string>, aliases: ReadonlyMap<string, string>): Map<string, Project> {
  const paths = [...new Set(recorded)].sort();
  const namesakes = new Map<string, string[]>();
  for (const path of paths) namesakes.set(lastSegments(path), [...(namesakes.get(lastSegments(path)) ?? []), path]);

  const byName = new Map<string, Project>();
  const projects = new Map<string, Project>();
  for (const group of namesakes.values()) {
    const placed = group.filter((path) => !isPlaceless(path));
    // A worktree that gives only its repository's name joins the repository of that name, if there is just one.
    const distinct = placed.length > 1 ? group : [placed[0] ?? group[0] ?? ""];
    for (const recordedPath of group) {
      const path = distinct.includes(recordedPath) ? recordedPath : (distinct[0] ?? recordedPath);
      const alias = [...aliases].find(([setting]) => isMeant(setting, recordedPath) || isMeant(setting, path));
      const name = alias?.[1] ?? shortestName(path, distinct);
      const project = byName.get(name) ?? { name, path };
      byName.set(name, project);
      projects.set(recordedPath, project);
    }
  }
  return projects;
}

function shortestName(path: string, namesakes: readonly string[]): string {
  for (let depth = 1; depth < path.split("/").length; depth++) {
    const name = lastSegments(path, depth);
    if (namesakes.every((other) => other === path || lastSegments(other, depth) !== name)) return name;
  }
  return path;
}
