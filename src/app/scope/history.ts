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
import type { TimeRange } from "../../core/time/range.js";
import { listWrappedRunLocations } from "../../store/archive/wrapped-runs.js";
import { listProjectRows } from "../../store/derivation/config-rows.js";
import { type ChatSummary, listChats, listWrittenEtas } from "../../store/queries/chats.js";
import type { EtaRow } from "../../store/schema.js";
import { isExcluded } from "../config/exclusion.js";
import { configCommand } from "../config/file.js";
import type { Config } from "../config/settings.js";
import type { Store } from "../store.js";

export type ListedChat = Omit<ChatSummary, "project"> & {
  /** The project in which it began. Some of its turns may be another's. */
  readonly project: Project;
  /** The repository's path as it was recorded. */
  readonly repository: string | null;
};

/** The store's chats, oldest first, with their projects. There is one object for each project. */
export type History = {
  readonly config: Config;
  readonly chats: readonly ListedChat[];
  /** By recorded repository. */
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

  // The store has no name for the folder of a command that never got as far as a chat, nor for a chat that it hides.
  const ran = (await listWrappedRunLocations(db)).filter((location) => !isExcluded(location, config));
  let named: Map<string, Project> | undefined;
  const nameAnew = (location: Location): Project => {
    named ??= nameProjects([...rows, ...ran], config.aliases);
    return intern(named.get(locationKey(location)));
  };

  const projects = new Map<string, Project>();
  const chats = rows.map((row): ListedChat => {
    const project = stored.get(row.location) ?? nameAnew(row);
    if (row.project !== null) projects.set(row.project, project);
    return { ...row, project, repository: row.project };
  });
  for (const location of ran)
    if (location.project !== null && !projects.has(location.project))
      projects.set(location.project, nameAnew(location));
  return { config, chats, projects, projectsByName, clients: findClients(chats, config) };
}

function findClients(chats: readonly ListedChat[], { clients }: Config): Map<Project, string> {
  const found = new Map<Project, string>();
  if (clients.size === 0) return found;
  for (const [project, own] of groupBy(chats, (chat) => chat.project)) {
    const client = findProjectClient(project, [...new Set(own.flatMap(({ repository }) => repository ?? []))], clients);
    if (client !== undefined) found.set(project, client);
  }
  return found;
}

/**
 * The history as a report on some projects shows it. A chat that only visited them keeps its title and its cost to
 * itself: they tell of other work, and the report may go to a client.
 */
export function hideVisitorDetails(history: History, projects: ReadonlySet<Project>): History {
  const chats = history.chats.map((chat) =>
    projects.has(chat.project) ? chat : { ...chat, title: null, cost_usd: null },
  );
  return { ...history, chats };
}

/** The project that a row of the store names. One that a newer import has brought is in no history yet. */
export function getProjectByName({ projectsByName }: History, name: string): Project {
  return projectsByName.get(name) ?? { name, path: null };
}

export function getClient({ clients }: History, project: Project): string | null {
  return clients.get(project) ?? null;
}

/** The chats whose status may be current. */
export function keepRecentChats(chats: readonly ListedChat[], nowMs: number): ListedChat[] {
  return chats.filter(({ seen_ms }) => nowMs - (seen_ms ?? 0) < LONGEST_CURRENT_MS);
}

/** A misspelt name would leave hours off an invoice, and one that two projects share would add another's. */
export function listClientWarnings({ chats, clients, config }: History): string[] {
  const projects = [...groupBy(chats, ({ project }) => project)].map(([project, own]) => ({
    project,
    client: clients.get(project),
    repositories: [...new Set(own.flatMap(({ repository }) => repository ?? []))],
  }));
  return [...config.clients].flatMap(([client, settings]) =>
    settings.flatMap((setting) => {
      const meant = projects.filter(
        ({ project, repositories }) => rankProjectSetting(setting, project, repositories) > 0,
      );
      const names = meant.flatMap((one) => (one.client === client ? one.project.name : []));
      const advice = `To change it: \`${configCommand(`clients.${client}`)} PROJECT…\`.`;
      if (meant.length === 0) return `The config gives "${setting}" to ${client}, and no project matches it. ${advice}`;
      const isName = !/[\\/]/.test(setting);
      return isName && names.length > 1
        ? `The config gives "${setting}" to ${client}, and it matches ${names.join(" and ")}. A path would name one. ${advice}`
        : [];
    }),
  );
}

/** The ETAs of a range that `exclude` does not hide. */
export async function listShownEtas({ db, config }: Store, range: TimeRange): Promise<EtaRow[]> {
  return (await listWrittenEtas(db, range)).filter((eta) => !isExcluded(eta, config));
}
