/** Loads the stored chats that `exclude` does not hide, with their projects and the projects' clients. */

import { groupBy } from "../../core/collections.js";
import {
  findProjectClient,
  type Location,
  locationKey,
  NO_PROJECT,
  nameProjects,
  type Project,
  rankProjectSetting,
} from "../../core/projects.js";
import { LONGEST_CURRENT_MS } from "../../core/status/status.js";
import type { TimeRange } from "../../core/time/time-range.js";
import { listWrittenEtas } from "../../store/archive/etas.js";
import { listWrappedRunLocations } from "../../store/archive/wrapped-runs.js";
import { listProjectRows } from "../../store/derivation/config-rows.js";
import { type ChatSummary, listChats } from "../../store/queries/chats.js";
import type { EtaRow } from "../../store/schema.js";
import { isExcluded } from "../config/exclusion.js";
import { configCommand } from "../config/file.js";
import type { Config } from "../config/settings.js";
import type { Store } from "../store.js";

export type ListedChat = Omit<ChatSummary, "project"> & {
  /** The project in which the chat began. Some of its turns may belong to other projects. */
  readonly project: Project;
  /** The repository's path as it was recorded. */
  readonly repository: string | null;
};

/**
 * The store's chats, oldest first, with their projects. Each project is one object, so projects can be compared with
 * `===`.
 */
export type History = {
  readonly config: Config;
  readonly chats: readonly ListedChat[];
  /** The projects, by the recorded path of each of their repositories. */
  readonly projects: ReadonlyMap<string, Project>;
  readonly projectsByName: ReadonlyMap<string, Project>;
  /** The client of each project that has one. */
  readonly clients: ReadonlyMap<Project, string>;
};

export async function loadHistory({ db, config }: Store): Promise<History> {
  const rows = (await listChats(db)).filter((chat) => !isExcluded(chat, config));
  const projectsByName = new Map([[NO_PROJECT.name, NO_PROJECT]]);
  const intern = (project: Project = NO_PROJECT): Project => {
    if (!projectsByName.has(project.name)) projectsByName.set(project.name, project);
    return projectsByName.get(project.name) ?? project;
  };
  const stored = new Map<number, Project>();
  for (const { location, name, path } of await listProjectRows(db))
    if (name !== null) stored.set(location, intern({ name, path }));

  // The store has no project name for a chat that it marks as hidden, or for the folder of a `nem run` that started no
  // chat. Those projects are named here.
  const runLocations = (await listWrappedRunLocations(db)).filter((location) => !isExcluded(location, config));
  let named: Map<string, Project> | undefined;
  const nameUnstoredProject = (location: Location): Project => {
    named ??= nameProjects([...rows, ...runLocations], config.aliases);
    return intern(named.get(locationKey(location)));
  };

  const projects = new Map<string, Project>();
  const chats = rows.map((row): ListedChat => {
    const project = stored.get(row.location) ?? nameUnstoredProject(row);
    if (row.project !== null) projects.set(row.project, project);
    return { ...row, project, repository: row.project };
  });
  for (const location of runLocations)
    if (location.project !== null && !projects.has(location.project))
      projects.set(location.project, nameUnstoredProject(location));
  return { config, chats, projects, projectsByName, clients: assignClients(chats, config) };
}

function assignClients(chats: readonly ListedChat[], { clients }: Config): Map<Project, string> {
  const found = new Map<Project, string>();
  if (clients.size === 0) return found;
  for (const [project, own] of groupBy(chats, (chat) => chat.project)) {
    const client = findProjectClient(project, listRepositories(own), clients);
    if (client !== undefined) found.set(project, client);
  }
  return found;
}

function listRepositories(chats: readonly ListedChat[]): string[] {
  const repositories = chats.map(({ repository }) => repository).filter((path) => path !== null);
  return [...new Set(repositories)];
}

/**
 * The history for a report on some projects. A chat that began in another project loses its title and its cost, since
 * those describe other work and the report may go to a client.
 */
export function hideVisitorDetails(history: History, projects: ReadonlySet<Project>): History {
  const chats = history.chats.map((chat) =>
    projects.has(chat.project) ? chat : { ...chat, title: null, cost_usd: null },
  );
  return { ...history, chats };
}

/**
 * The project that a row of the store names. A project that was imported after this history was loaded gets no path.
 */
export function getProjectByName({ projectsByName }: History, name: string): Project {
  return projectsByName.get(name) ?? { name, path: null };
}

export function getClient({ clients }: History, project: Project): string | null {
  return clients.get(project) ?? null;
}

/** The chats that were seen recently enough to have a current status. */
export function keepRecentChats(chats: readonly ListedChat[], nowMs: number): ListedChat[] {
  return chats.filter(({ seen_ms }) => nowMs - (seen_ms ?? 0) < LONGEST_CURRENT_MS);
}

/**
 * Checks the `clients` setting. A misspelt project would leave hours off an invoice, and an ambiguous one would add
 * some.
 */
export function listClientWarnings({ chats, clients, config }: History): string[] {
  const projects = [...groupBy(chats, ({ project }) => project)].map(([project, projectChats]) => ({
    project,
    repositories: listRepositories(projectChats),
  }));
  const warnings: string[] = [];
  for (const [client, settings] of config.clients) {
    const advice = `To change it: \`${configCommand(`clients.${client}`)} PROJECT…\`.`;
    for (const setting of settings) {
      const matches = projects.filter(
        ({ project, repositories }) => rankProjectSetting(setting, project, repositories) > 0,
      );
      const billedNames = matches
        .filter(({ project }) => clients.get(project) === client)
        .map(({ project }) => project.name);
      const isPath = /[\\/]/.test(setting);
      const claim = `The config gives "${setting}" to ${client}`;
      if (matches.length === 0) warnings.push(`${claim}, and no project matches it. ${advice}`);
      else if (!isPath && billedNames.length > 1)
        warnings.push(`${claim}, and it matches ${billedNames.join(" and ")}. A path would name one. ${advice}`);
    }
  }
  return warnings;
}

/** The logged calls of `nem eta write` in a range, except those that `exclude` hides. */
export async function listShownEtas({ db, config }: Store, range: TimeRange): Promise<EtaRow[]> {
  return (await listWrittenEtas(db, range)).filter((eta) => !isExcluded(eta, config));
}
