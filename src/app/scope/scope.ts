/** A scope is the part of the history that a report covers: its target, sources, filters and range. */

import type { Project } from "../../core/projects.js";
import type { Calendar } from "../../core/time/calendar.js";
import type { Caps } from "../../core/time/span.js";
import type { TimeRange } from "../../core/time/time-range.js";
import { deriveDetails } from "../../store/derivation/details.js";
import type { Selection } from "../../store/queries/selection.js";
import { listMatchingChats } from "../../store/queries/work.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import type { History, ListedChat } from "./history.js";
import { EVERYTHING, type Target } from "./target.js";

/** What a report covers, and how it counts. */
export type Scope = {
  readonly store: Store;
  readonly host: Host;
  readonly history: History;
  readonly target: Target;
  /** The agents to keep. An empty list keeps them all. */
  readonly sources: readonly string[];
  readonly filters: Filters;
  readonly range: TimeRange;
  readonly caps: Caps;
  readonly calendar: Calendar;
  /** The value of `--tz`. A command that a report suggests repeats it, so that its times mean the same. */
  readonly chosenZone?: string;
  readonly nowMs: number;
  readonly isDemo: boolean;
};

/** The filters on turns that the user gave: the values that each filter keeps, and the labels to show in a heading. */
export type Filters = { readonly values: Selection["filters"]; readonly labels: readonly string[] };

export const NO_FILTERS: Filters = { values: {}, labels: [] };

/** The heading of a report, such as "api (codex, branch main)". */
export function describeScope({ target, sources, filters }: Scope): string {
  const label = describeTarget(target);
  const limits = [...sources, ...filters.labels];
  return limits.length > 0 ? `${label} (${limits.join(", ")})` : label;
}

/** The words that follow a count of turns or chats to say which were counted, such as " in codex with branch main". */
export function describeLimits({ sources, filters, range }: Scope): string {
  let words = sources.length > 0 ? ` in ${sources.join(" and ")}` : "";
  if (filters.labels.length > 0) words += ` with ${filters.labels.join(" and ")}`;
  if (Number.isFinite(range.startMs) || Number.isFinite(range.endMs)) words += " in this range";
  return words;
}

function describeTarget(target: Target): string {
  if (target.is === "everything") return "All projects";
  return target.is === "chat" ? target.chat.id : target.label;
}

export function isFiltered({ sources, filters }: Scope): boolean {
  return sources.length > 0 || filters.labels.length > 0;
}

/** The scope without its target, sources and filters. The range stays. */
export function widenScope(scope: Scope): Scope {
  return { ...scope, target: EVERYTHING, sources: [], filters: NO_FILTERS };
}

/** The scope in the form that the store's queries take. */
export function toSelection({ target, sources, filters, range }: Scope): Selection {
  const selection = { sources: sources.length > 0 ? sources : undefined, filters: filters.values, range };
  switch (target.is) {
    case "everything":
      return selection;
    case "projects":
      return { ...selection, projects: [...target.projects].map(({ name }) => name) };
    case "chat":
      return { ...selection, chats: [target.chat.id] };
    case "commits": {
      const stretches = [...target.commits.values()]
        .flat()
        .map(({ chat, project, startMs, endMs }) => ({ chat: chat.id, project: project.name, startMs, endMs }));
      return { ...selection, chats: [...target.commits.keys()], stretches };
    }
  }
}

/** The chats that match the target and the filters, whatever the range, oldest first. */
export async function listTargetedChats(scope: Scope): Promise<ListedChat[]> {
  const ids = await listMatchingChats(scope.store.db, toSelection(scope));
  return scope.history.chats.filter(({ id }) => ids.has(id));
}

/** The chats that match the target and the filters and reach into the range, oldest first. */
export async function listChatsInRange(scope: Scope): Promise<ListedChat[]> {
  const { startMs, endMs } = scope.range;
  const chats = await listTargetedChats(scope);
  return chats.filter(({ first_ms, last_ms }) => (first_ms ?? Infinity) < endMs && (last_ms ?? -Infinity) >= startMs);
}

/** When the latest of these chats was last active, or 0 if none ever was. */
export function findLastActivityMs(chats: readonly ListedChat[]): number {
  return chats.reduce((latestMs, { last_ms }) => Math.max(latestMs, last_ms ?? 0), 0);
}

export function listChatIds(chats: readonly ListedChat[]): string[] {
  return chats.map(({ id }) => id);
}

/** Brings the causes, calls and timings of the scope's chats up to date, and gives the selection to query them with. */
export async function deriveDetailsAndSelect(scope: Scope): Promise<Selection> {
  await deriveDetails(scope.store, listChatIds(await listChatsInRange(scope)));
  return toSelection(scope);
}

/**
 * Whether the scope covers a run or an ETA. If the run or ETA has a chat, it belongs to the project in which that chat
 * began. Otherwise it belongs to `project`.
 */
export type OwnerTest = (chat: ListedChat | undefined, project: Project | undefined) => boolean;

export async function loadOwnerTest(scope: Scope): Promise<OwnerTest> {
  const { target } = scope;
  const targeted = await listMatchingChats(scope.store.db, toSelection(scope));
  return (chat, ownProject) => {
    const project = chat?.project ?? ownProject;
    if (target.is === "projects" && !(project && target.projects.has(project))) return false;
    if (chat) return targeted.has(chat.id);
    return !isFiltered(scope) && (target.is === "everything" || target.is === "projects");
  };
}
