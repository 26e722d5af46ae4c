import { isMeant, NO_PROJECT, nameProjects, type Project } from "../../core/projects.js";
import { type ChatSummary, listChats } from "../../store/queries.js";
import type { Db } from "../../store/schema.js";
import type { Config } from "../config.js";

export type ListedChat = Omit<ChatSummary, "project"> & { readonly project: Project };

/** The store's chats, oldest first, with their projects named. */
export type History = {
  readonly db: Db;
  readonly config: Config;
  readonly chats: readonly ListedChat[];
  /** By recorded repository. */
  readonly projects: ReadonlyMap<string, Project>;
};

export async function loadHistory(db: Db, config: Config): Promise<History> {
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
  return { db, config, chats, projects };
}

export function isExcluded(repository: string | null, config: Config): boolean {
  return repository !== null && config.exclude.some((setting) => isMeant(setting, repository));
}

const SHORTEST_ID = 8;
/** An id this short is a name that somebody chose, and reads better whole. */
const LONGEST_WHOLE_ID = 14;

/** Shortens a chat's id as far as it still names that chat alone. Codex ids begin with the time, and often agree. */
export function idShortener(chats: readonly { readonly id: string }[]): (id: string) => string {
  return (id) => {
    if (id.length <= LONGEST_WHOLE_ID) return id;
    let length = SHORTEST_ID;
    for (const other of chats) {
      while (other.id !== id && length < id.length && other.id.startsWith(id.slice(0, length))) length++;
    }
    return id.slice(0, length);
  };
}
