/** Says what some time was for, in words that its client may read. */

import { isTrunk } from "../../../core/commits.js";
import { lastPathParts, normalisePath } from "../../../core/paths.js";
import { findProjectAlias, findProjectClient, type Project } from "../../../core/projects.js";
import { comparableName, type Name, NameIndex, spellProject } from "../../../core/timesheet/mentions.js";
import { loadForgottenNameTest } from "../../../store/forgetting/forgotten.js";
import { listChats } from "../../../store/queries/chats.js";
import type { Config } from "../../config/settings.js";
import type { ListedCommit } from "../../scope/commits.js";
import { readCommitSubjects } from "../../scope/commits.js";
import { getClient, type History } from "../../scope/history.js";
import type { Scope } from "../../scope/scope.js";
import type { OwnedTime } from "./owned-time.js";

/** It fits a line of an invoice. What took least time is left out first. */
const LONGEST = 240;
const MOST_PULL_REQUESTS = 12;

/** What says nothing to a client. */
const HOUSEKEEPING = /^(?:wip\W*$|(?:fixup|squash|amend)! |Merge (?:remote-tracking )?branch )/i;

export async function loadDescriber(scope: Scope, all: readonly OwnedTime[]): Promise<Describer> {
  const subjects = await readCommitSubjects(scope, new Set(all.flatMap(({ commit }) => commit ?? [])));
  return new Describer(subjects, await loadDiscretion(scope));
}

export class Describer {
  /** The texts that were left out, for naming other work. */
  readonly withheld = new Set<string>();

  constructor(
    private readonly subjects: ReadonlyMap<ListedCommit, string>,
    private readonly mayRead: Discretion,
  ) {}

  /** Describes times of one project. */
  describe(times: readonly OwnedTime[]): string {
    const [topicsMs, numbers] = [new Map<string, number>(), new Set<number>()];
    const told = new Set(times.flatMap((time) => (this.topicsOf(time).length > 0 ? [time.branch] : [])));
    for (const time of times) {
      const { commit, startMs, endMs } = time;
      const branch = told.has(time.branch) ? null : this.branchOf(time);
      for (const topic of isTrunk(branch) ? this.topicsOf(time) : [`Branch ${branch}`])
        topicsMs.set(topic, (topicsMs.get(topic) ?? 0) + endMs - startMs);
      // A chat can go into another repository and commit there.
      if (commit?.pr && (this.subjects.has(commit) || commit.branch === time.branch)) numbers.add(commit.pr);
    }
    const said = fitted(topicsMs);
    const pulls = listed(
      [...numbers].map((number) => `#${number}`),
      MOST_PULL_REQUESTS,
      ", ",
    );
    return said && pulls ? `${said} (PR ${pulls})` : pulls ? `PR ${pulls}` : said;
  }

  branchOf(time: OwnedTime): string | null {
    return time.branch !== null && this.isReadable(time, time.branch) ? time.branch : null;
  }

  private topicsOf(time: OwnedTime): string[] {
    const { chat, project, commit } = time;
    // A chat's title tells of the work that it began with, which is no business of a project that it only visited.
    const title = project === chat.project ? chat.title : null;
    return [title, commit && this.subjects.get(commit)].flatMap((text) =>
      text && !HOUSEKEEPING.test(text) && this.isReadable(time, text) ? oneLine(text) : [],
    );
  }

  private isReadable(time: OwnedTime, text: string): boolean {
    const isReadable = this.mayRead(time, text);
    if (!isReadable) this.withheld.add(text);
    return isReadable;
  }
}

function fitted(topicsMs: ReadonlyMap<string, number>): string {
  const topics = [...topicsMs].sort(([, a], [, b]) => b - a).map(([topic]) => topic);
  let length = 0;
  const fitting = topics.filter((topic) => {
    length += topic.length;
    return length <= LONGEST;
  });
  return listed(topics, Math.max(1, fitting.length), "; ");
}

function listed(items: readonly string[], most: number, separator: string): string {
  return [...items.slice(0, most), ...(items.length > most ? [`and ${items.length - most} more`] : [])].join(separator);
}

function oneLine(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > LONGEST ? `${[...line].slice(0, LONGEST - 1).join("")}…` : line;
}

/** Decides which texts may stand in an entry: those that name no work but that of the entry's own client. */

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
