import { NO_PROJECT, nameProjects, type Project } from "../../core/projects.js";
import { LONGEST_CURRENT_MS } from "../../core/status/status.js";
import { type ChatSummary, listChats } from "../../store/queries.js";
import type { Config } from "../config.js";
import { isExcluded } from "../exclusion.js";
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
  const rows = (await listChats(db)).filter((chat) => !isExcluded(chat, config));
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

/** The chats whose status may be current. */
export function currentChats({ chats }: History, nowMs: number): ListedChat[] {
  return chats.filter(({ seen_ms }) => nowMs - (seen_ms ?? 0) < LONGEST_CURRENT_MS);
}
