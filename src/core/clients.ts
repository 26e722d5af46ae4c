import { comparablePath } from "./paths.js";
import type { Project } from "./projects.js";
import { settingMatchesPath } from "./projects.js";

/** Each client, with the names and paths of its projects. */
export type Clients = ReadonlyMap<string, readonly string[]>;

/** A project's own name outranks a folder that it lies in, and an inner folder an outer one. */
export function findProjectClient(project: Project, repositories: readonly string[], clients: Clients): string | undefined {
  let best: { client?: string; rank: number } = { rank: 0 };
  for (const [client, settings] of clients) {
    for (const setting of settings) {
      const rank = rankProjectSetting(setting, project, repositories);
      if (rank > best.rank) best = { client, rank };
    }
  }
  return best.client;
}

/** 0 if the setting does not mean the project. */
export function rankProjectSetting(setting: string, project: Project, repositories: readonly string[]): number {
  if (setting.toLowerCase() === project.name.toLowerCase()) return Infinity;
  return repositories.some((path) => settingMatchesPath(setting, path)) ? comparablePath(setting).length : 0;
}
