import { comparablePath } from "./paths.js";
import type { Project } from "./projects.js";
import { isMeant } from "./projects.js";

/** Each client, with the names and paths of its projects. */
export type Clients = ReadonlyMap<string, readonly string[]>;

/** A project's own name outranks a folder that it lies in, and an inner folder an outer one. */
export function clientOf(project: Project, repositories: readonly string[], clients: Clients): string | undefined {
  let best: { client?: string; rank: number } = { rank: 0 };
  for (const [client, settings] of clients) {
    for (const setting of settings) {
      const isNamed = setting.toLowerCase() === project.name.toLowerCase();
      const isAbove = repositories.some((path) => isMeant(setting, path));
      const rank = isNamed ? Infinity : isAbove ? comparablePath(setting).length : 0;
      if (rank > best.rank) best = { client, rank };
    }
  }
  return best.client;
}
