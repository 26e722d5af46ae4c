import { clientOf } from "../../core/clients.js";
import { groupBy } from "../../core/group-by.js";
import { locationKey } from "../../core/location.js";
import { NO_PROJECT, nameProjects, type Project } from "../../core/projects.js";
import { LONGEST_CURRENT_MS } from "../../core/status/status.js";
import { type ChatSummary, listChats } from "../../store/queries.js";
import { wrappedLocations } from "../../store/run-rows.js";
import type { Config } from "../config.js";
import { isExcluded } from "../exclusion.js";
import type { Store } from "../store.js";

export type ListedChat = Omit<ChatSummary, "project"> & {
  readonly project: Project;
  readonly client: string | null;
  /** The repository's path as it was recorded. */
  readonly repository: string | null;
};

/** The store's chats, oldest first, with their projects named. */
export type History = {
  readonly config: Config;
  readonly chats: readonly ListedChat[];
  /** By recorded repository. */
  readonly projects: ReadonlyMap<string, Project>;
};

export async function loadHistory({ db, config }: Store): Promise<History> {
  const rows = (await listChats(db)).filter((chat) => !isExcluded(chat, config));
  const named = nameProjects(rows, config.aliases);
  const projects = new Map<string, Project>();
  const projectOf = (row: ChatSummary): Project => (row.project !== null && named.get(locationKey(row))) || NO_PROJECT;
  const clients = new Map<Project, string | undefined>();
  for (const [project, own] of config.clients.size > 0 ? groupBy(rows, projectOf) : [])
    clients.set(project, clientOf(project, [...new Set(own.flatMap((row) => row.project ?? []))], config.clients));
  const chats = rows.map((row) => {
    const project = projectOf(row);
    if (row.project !== null) projects.set(row.project, project);
    const [title, client] = [config.storeTitles ? row.title : null, clients.get(project) ?? null];
    return { ...row, title, project, client, repository: row.project };
  });
  // A command that never got as far as a chat has a project too.
  const ran = (await wrappedLocations(db)).filter(
    (place) => !projects.has(place.project ?? "") && !isExcluded(place, config),
  );
  const renamed = ran.length > 0 ? nameProjects([...rows, ...ran], config.aliases) : undefined;
  for (const place of ran) {
    const own = renamed?.get(locationKey(place));
    if (own && place.project !== null)
      projects.set(place.project, [...projects.values()].find(({ name }) => name === own.name) ?? own);
  }
  return { config, chats, projects };
}

/** The chats whose status may be current. */
export function currentChats({ chats }: History, nowMs: number): ListedChat[] {
  return chats.filter(({ seen_ms }) => nowMs - (seen_ms ?? 0) < LONGEST_CURRENT_MS);
}
