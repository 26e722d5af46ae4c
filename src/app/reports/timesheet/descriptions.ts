/**
 * Writes the description of a timesheet's entry from notes, chat titles, commit subjects and branches. The client may
 * read it, so a text that names another client's work is left out.
 */

import type { NonEmpty } from "../../../core/collections.js";
import { isTrunk } from "../../../core/commits.js";
import { lastPathParts, normalisePath } from "../../../core/paths.js";
import { findProjectAlias, findProjectClient, NO_PROJECT } from "../../../core/projects.js";
import { overlap } from "../../../core/time/time-range.js";
import { comparableName, type Name, NameIndex, spellProject } from "../../../core/timesheet/mentions.js";
import type { Phase, PhaseEntry } from "../../../core/turns/phases.js";
import { loadForgottenNameTest } from "../../../store/forgetting/forgotten.js";
import { listChatLocations } from "../../../store/queries/chats.js";
import { readPhaseChanges } from "../../../store/queries/work.js";
import type { Config } from "../../config/settings.js";
import type { Commits, ListedCommit } from "../../scope/commits.js";
import { readCommitSubjects } from "../../scope/commits.js";
import { getClient, type History } from "../../scope/history.js";
import { listChatsInRange, type Scope } from "../../scope/scope.js";
import type { ChatTime, OwnedTime } from "./owned-time.js";

/** The most characters of topics in a description, so that it fits a line of an invoice. */
const LONGEST_DESCRIPTION = 240;
const MOST_PULL_REQUESTS = 12;

/** Commit subjects and titles that tell a client nothing. */
const HOUSEKEEPING = /^(?:wip\W*$|(?:fixup|squash|amend)! |Merge (?:remote-tracking )?branch )/i;

export async function loadDescriber(scope: Scope, commits: Commits): Promise<Describer> {
  const { target, range } = scope;
  const mayBeBilled = ({ project, startMs, endMs }: ListedCommit): boolean =>
    (target.is !== "projects" || target.projects.has(project)) && startMs < range.endMs && endMs > range.startMs;
  const ofChats = (await listChatsInRange(scope)).flatMap(({ id }) => commits.get(id) ?? []);
  return new Describer(await readCommitSubjects(scope, ofChats.filter(mayBeBilled)), await loadTextFilter(scope));
}

export class Describer {
  /** The texts that were left out because they name other work. */
  readonly withheld = new Set<string>();

  constructor(
    private readonly subjects: ReadonlyMap<ListedCommit, string>,
    private readonly mayShow: MayShowText,
  ) {}

  /**
   * The description of some pieces of time in one project: their notes, their topics, and then their pull requests. It
   * is never empty.
   */
  describe(all: NonEmpty<OwnedTime>): string {
    const notes = all.flatMap((time) =>
      time.isTracked && time.note?.trim() && this.isReadable(time, time.note) ? toOneLine(time.note) : [],
    );
    const times = all.filter((time) => !time.isTracked);
    const runs = joinAlike(times);
    const topicsMs = new Map<string, number>();
    const pullRequests = new Set<number>();
    const branchesWithTopics = new Set(
      runs.filter(({ time }) => this.listTopics(time).length > 0).map(({ time }) => time.branch),
    );
    for (const { time, lengthMs } of runs) {
      const { commit } = time;
      // A branch's name is the topic only where no title or subject describes the work on that branch.
      const branch = branchesWithTopics.has(time.branch) ? null : this.getShownBranch(time);
      const topics = isTrunk(branch) ? this.listTopics(time) : [`Branch ${branch}`];
      for (const topic of topics) topicsMs.set(topic, (topicsMs.get(topic) ?? 0) + lengthMs);
      // A chat can commit in another repository, so a pull request counts only if git or the branch ties it to this
      // one.
      if (commit?.pr && (this.subjects.has(commit) || commit.branch === time.branch)) pullRequests.add(commit.pr);
    }

    const topics = sortLongestFirst(topicsMs);
    if (topics.length === 0 && (times.length > 0 || notes.length === 0)) topics.push(describeKindOfWork(all[0], times));
    const topicText = joinFittingTopics([...new Set([...notes, ...topics])]);
    if (pullRequests.size === 0) return topicText;
    const numbers = [...pullRequests].map((number) => `#${number}`);
    return `${topicText} (PR ${joinAtMost(numbers, MOST_PULL_REQUESTS, ", ")})`;
  }

  /** The branch of a piece of time, or null if it has none or its name must be withheld. */
  getShownBranch(time: OwnedTime): string | null {
    return !time.isTracked && time.branch !== null && this.isReadable(time, time.branch) ? time.branch : null;
  }

  private listTopics(time: ChatTime): string[] {
    const { chat, project, commit } = time;
    // A chat's title describes the project in which the chat began, so it is not shown for a project that it only
    // visited.
    const title = project === chat.project ? chat.title : null;
    const subject = commit && this.subjects.get(commit);
    const topics: string[] = [];
    for (const text of [title, subject]) {
      if (text?.trim() && !HOUSEKEEPING.test(text) && this.isReadable(time, text)) topics.push(toOneLine(text));
    }
    return topics;
  }

  private isReadable(time: OwnedTime, text: string): boolean {
    const isReadable = this.mayShow(time, text);
    if (!isReadable) this.withheld.add(text);
    return isReadable;
  }
}

/** Adds up the neighbouring pieces that must have the same topics. `time` is the first of each run. */
function joinAlike(times: readonly ChatTime[]): { readonly time: ChatTime; lengthMs: number }[] {
  const runs: { readonly time: ChatTime; lengthMs: number }[] = [];
  for (const time of times) {
    const last = runs.at(-1);
    const lengthMs = time.endMs - time.startMs;
    const isAlike =
      last?.time.chat === time.chat && last.time.commit === time.commit && last.time.branch === time.branch;
    if (isAlike) last.lengthMs += lengthMs;
    else runs.push({ time, lengthMs });
  }
  return runs;
}

/** Says what is known of time that has no topic: whom it was for, and the phases that its tool calls show. */
function describeKindOfWork({ project, client }: OwnedTime, times: readonly ChatTime[]): string {
  const phasesMs = new Map<Phase, number>();
  let parsed: { readonly turn: ChatTime["turn"]; readonly changes: PhaseEntry[] } | undefined;
  for (const time of times) {
    if (!time.turn || time.isWait) continue;
    if (parsed?.turn !== time.turn) parsed = { turn: time.turn, changes: readPhaseChanges(time.turn) };
    const { changes } = parsed;
    for (const [index, { phase, atMs }] of changes.entries()) {
      const { startMs, endMs } = overlap(time, { startMs: atMs, endMs: changes[index + 1]?.atMs ?? Infinity });
      // Waiting for a subagent or a process says nothing of the kind of work.
      if (endMs > startMs && phase !== "external") phasesMs.set(phase, (phasesMs.get(phase) ?? 0) + endMs - startMs);
    }
  }
  let subject = client === null ? "Work" : `Work for ${client}`;
  if (project && project.name !== NO_PROJECT.name) subject = `Work on ${project.name}`;
  return phasesMs.size === 0 ? subject : `${subject}: ${sortLongestFirst(phasesMs).join(", ")}`;
}

function sortLongestFirst<Key>(lengthsMs: ReadonlyMap<Key, number>): Key[] {
  return [...lengthsMs].sort(([, a], [, b]) => b - a).map(([key]) => key);
}

/** Joins as many of the first topics as fit. */
function joinFittingTopics(topics: readonly string[]): string {
  let length = 0;
  const fitting = topics.filter((topic) => {
    length += topic.length;
    return length <= LONGEST_DESCRIPTION;
  });
  return joinAtMost(topics, Math.max(1, fitting.length), "; ");
}

function joinAtMost(items: readonly string[], most: number, separator: string): string {
  const shown = items.slice(0, most);
  if (items.length > most) shown.push(`and ${items.length - most} more`);
  return shown.join(separator);
}

function toOneLine(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > LONGEST_DESCRIPTION ? `${[...line].slice(0, LONGEST_DESCRIPTION - 1).join("")}…` : line;
}

/** The project and the client that a name belongs to. `project` is null for a name that is only a client's. */
type NameOwner = { readonly project: string | null; readonly client: string | null };

/** Whether a text may describe the time of this project and client: it may if it names no other client's work. */
type MayShowText = (time: Pick<OwnedTime, "project" | "client">, text: string) => boolean;

/**
 * Makes the test of whether a text names another client's work. The test knows every name in the store and in the
 * config, and the forgotten ones, whatever the report's target and range.
 */
async function loadTextFilter({ store, history }: Scope): Promise<MayShowText> {
  const { config } = history;
  // The repositories come from the store, since the history lacks the projects that were excluded after they were
  // stored.
  const storedChats = await listChatLocations(store.db);
  const repositories = new Set(storedChats.map(({ project }) => project).filter((path) => path !== null));
  const recorded = listRecordedNames(history, repositories);
  const known = new Set(recorded.map(({ text }) => comparableName(text)));
  // If a setting names a stored project, the stored project's spelling and client are used instead of the setting's.
  const configured = listConfiguredNames(config).filter(({ text }) => !known.has(comparableName(text)));
  // Tracked time keeps its client after the config has dropped that client.
  const trackedClients = history.trackedEntries.flatMap(({ client }) => client ?? []);
  const clients = [...new Set([...config.clients.keys(), ...trackedClients])].map(
    (client): Name<NameOwner> => ({ text: client, owner: { project: null, client }, isExact: false }),
  );
  const index = new NameIndex([...recorded, ...configured, ...clients], await loadForgottenNameTest(store.db));
  return ({ project, client }, text) =>
    !index.namesOthers(
      text,
      (owner) => owner.project === project?.name || (client !== null && owner.client === client),
    );
}

/**
 * The names of the stored projects: the name that reports give each, and its repositories' folder names, which an alias
 * may have replaced.
 */
function listRecordedNames(history: History, repositories: ReadonlySet<string>): Name<NameOwner>[] {
  const { chats, trackedEntries, projects, config } = history;
  const shownProjects = [...chats, ...trackedEntries].flatMap(({ project }) => project ?? []);
  const clients = new Map(shownProjects.map((project) => [project.name, getClient(history, project)]));
  return [...new Set([...projects.keys(), ...repositories])].flatMap((path) => {
    const name = projects.get(path)?.name ?? findProjectAlias(path, config.aliases) ?? lastPathParts(path);
    const client = clients.has(name) ? clients.get(name) : findProjectClient({ name, path }, [path], config.clients);
    const owner = { project: name, client: client ?? null };
    return [...new Set([name, lastPathParts(name), lastPathParts(path)])].map((text) => toProjectName(text, owner));
  });
}

/** The projects that settings name, which the store may never have seen. */
function listConfiguredNames({ clients, aliases, exclude }: Config): Name<NameOwner>[] {
  const findOwner = (name: string, setting: string): NameOwner => ({
    project: name,
    client: findProjectClient({ name, path: setting }, [normalisePath(setting)], clients) ?? null,
  });
  const folderName = (setting: string): string => lastPathParts(normalisePath(setting));
  return [
    ...[...clients].flatMap(([client, settings]) =>
      settings.map((setting) => toProjectName(folderName(setting), { project: null, client })),
    ),
    ...[...aliases].flatMap(([setting, alias]) =>
      [folderName(setting), alias].map((text) => toProjectName(text, findOwner(alias, setting))),
    ),
    ...exclude.map((setting) => toProjectName(folderName(setting), findOwner(setting, setting))),
  ];
}

function toProjectName(text: string, owner: NameOwner): Name<NameOwner> {
  return { ...spellProject(text), owner };
}
