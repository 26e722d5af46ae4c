/** Decides which texts may stand in an entry: those that name no work but that of the entry's own client. */

import { findProjectClient } from "../../core/clients.js";
import { lastPathParts, normalisePath } from "../../core/paths.js";
import type { Project } from "../../core/projects.js";
import { findProjectAlias } from "../../core/projects.js";
import { comparableName, type Name, NameIndex, spellProject } from "../../core/timesheet/mentions.js";
import { loadForgottenNameTest } from "../../store/forgetting.js";
import { listChats } from "../../store/queries.js";
import type { Config } from "../config.js";
import { getClient, type History } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";

/** Whose a name is. `project` is null for a name that is only a client's. */
type Owner = { readonly project: string | null; readonly client: string | null };

/** Whether a text may describe the time of this project and client. */
export type Discretion = (time: { readonly project: Project; readonly client: string | null }, text: string) => boolean;

/** It knows every name in the store and in the config, and the forgotten ones, whatever the report's target and range. */
export async function loadDiscretion({ store, history }: Scope): Promise<Discretion> {
  const { config } = history;
  // The history leaves out the projects that the config has excluded since they were stored.
  const repositories = new Set((await listChats(store.db)).flatMap(({ project }) => project ?? []));
  const recorded = listRecordedNames(history, repositories);
  const known = new Set(recorded.map(({ text }) => comparableName(text)));
  // Where a setting means a recorded project, the project's own spelling and client hold.
  const configured = listConfiguredNames(config).filter(({ text }) => !known.has(comparableName(text)));
  const clients = [...config.clients.keys()].map(
    (client): Name<Owner> => ({ text: client, owner: { project: null, client }, isExact: false }),
  );
  const index = new NameIndex([...recorded, ...configured, ...clients], await loadForgottenNameTest(store.db));
  return ({ project, client }, text) =>
    !index.namesOthers(text, (owner) => owner.project === project.name || (client !== null && owner.client === client));
}

/** Each project by the name that reports give it, and by its repositories' own, which an alias may have replaced. */
function listRecordedNames(history: History, repositories: ReadonlySet<string>): Name<Owner>[] {
  const { chats, projects, config } = history;
  const clients = new Map(chats.map(({ project }) => [project.name, getClient(history, project)]));
  return [...new Set([...projects.keys(), ...repositories])].flatMap((path) => {
    const name = projects.get(path)?.name ?? findProjectAlias(path, config.aliases) ?? lastPathParts(path);
    const client = clients.has(name) ? clients.get(name) : findProjectClient({ name, path }, [path], config.clients);
    const owner = { project: name, client: client ?? null };
    return [...new Set([name, lastPathParts(name), lastPathParts(path)])].map((text) => projectName(text, owner));
  });
}

/** The projects that settings name, which the store may never have seen. */
function listConfiguredNames({ clients, aliases, exclude }: Config): Name<Owner>[] {
  const ownerOf = (name: string, setting: string): Owner => ({
    project: name,
    client: findProjectClient({ name, path: setting }, [normalisePath(setting)], clients) ?? null,
  });
  const folderName = (setting: string): string => lastPathParts(normalisePath(setting));
  return [
    ...[...clients].flatMap(([client, settings]) =>
      settings.map((setting) => projectName(folderName(setting), { project: null, client })),
    ),
    ...[...aliases].flatMap(([setting, alias]) =>
      [folderName(setting), alias].map((text) => projectName(text, ownerOf(alias, setting))),
    ),
    ...exclude.map((setting) => projectName(folderName(setting), ownerOf(setting, setting))),
  ];
}

function projectName(text: string, owner: Owner): Name<Owner> {
  return { ...spellProject(text), owner };
}
