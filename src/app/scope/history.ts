import { isMeant, NO_PROJECT, nameProjects, type Project } from "../../core/projects.js";
import { type ChatSummary, listChats } from "../../store/queries.js";
import type { Config } from "../config.js";
import type { Store } from "../store.js";

export type ListedChat = Omit<ChatSummary, "project"> & { readonly project: Project };

/** The store's chats, oldest first, with their projects named. */
export type History = {
  readonly config: Config;
  readonly chats: readonly ListedChat[];
  /** By recorded repository. */
  readonly projects: ReadonlyMap<string, Project>;
};

export async function loadHistory({ db, config }: Store): Promise<History> {
  const rows = (await listChats(db)).filter(({ project }) => !isExcluded(project, config));
  const projects = nameProjects(
    rows.flatMap(({ project }) => project ?? []),
    config.aliases,
  );
  const chats = rows.map((row) => ({
    ...row,
    title: config.storeTitles ? row.title : null,
    project: projects.get(row.project ?? "") ?? NO_PROJECT,
  }));
  return { config, chats, projects };
}

export function isExcluded(repository: string | null, config: Config): boolean {
  return repository !== null && config.exclude.some((setting) => isMeant(setting, repository));
}
