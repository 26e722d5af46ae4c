/** Says what some time was for, in words that its client may read. */

import { isTrunk } from "../../core/commits.js";
import { subjectsOf } from "../commits.js";
import type { History } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import type { OwnedTime } from "./owned-time.js";

/** It fits a line of an invoice. What took least time is left out first. */
const LONGEST = 240;
const MOST_PULL_REQUESTS = 12;

/** Describes times of one project. */
export type Describe = (times: readonly OwnedTime[]) => string;

export async function describer(scope: Scope, all: readonly OwnedTime[]): Promise<Describe> {
  const subjects = await subjectsOf(scope, new Set(all.flatMap(({ commit }) => commit ?? [])));
  const mayRead = discretionOf(scope.history);
  return (times) => {
    const [topicsMs, numbers] = [new Map<string, number>(), new Set<number>()];
    for (const { chat, branch, commit, startMs, endMs } of times) {
      const subject = commit && subjects.get(commit);
      const told = [chat.title, subject].flatMap((text) => (text && mayRead(chat.client, text) ? oneLine(text) : []));
      if (told.length === 0 && branch && !isTrunk(branch) && mayRead(chat.client, branch))
        told.push(`Branch ${branch}`);
      for (const topic of told) topicsMs.set(topic, (topicsMs.get(topic) ?? 0) + endMs - startMs);
      // A chat can go into another repository and commit there.
      if (commit?.pr && (subject || commit.branch === branch)) numbers.add(commit.pr);
    }
    const [said, pulls] = [
      fitted(topicsMs),
      listed(
        [...numbers].map((number) => `#${number}`),
        MOST_PULL_REQUESTS,
        ", ",
      ),
    ];
    return said && pulls ? `${said} (PR ${pulls})` : pulls ? `PR ${pulls}` : said;
  };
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
  const letters = [...text.replace(/\s+/g, " ").trim()];
  return letters.length > LONGEST ? `${letters.slice(0, LONGEST - 1).join("")}…` : letters.join("");
}

/**
 * Whether a client may read a text: it names no other client, and no project of another. A project's name must be
 * spelled exactly, since `api` and `web` are words too.
 */
function discretionOf({ chats, config }: History): (client: string | null, text: string) => boolean {
  const word = (name: string, flags: string): RegExp =>
    new RegExp(
      `(?<![\\p{L}\\p{N}])${name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "[\\s_-]*")}(?![\\p{L}\\p{N}])`,
      flags,
    );
  const owners = new Map(
    chats.flatMap(({ project, client }) => (client === null ? [] : [[project.name, client] as const])),
  );
  const names = [
    ...[...config.clients.keys()].map((client) => ({ client, name: client, pattern: word(client, "iu") })),
    ...[...owners].map(([name, client]) => ({ client, name, pattern: word(name, "u") })),
  ];
  return (reader, text) => {
    // `acme-api` is no mention of another client's `api`.
    const own = names.filter(({ client }) => client === reader).map(({ name }) => name);
    return !names.some(
      ({ client, name, pattern }) =>
        client !== reader &&
        pattern.test(own.reduce((rest, mine) => (mine.includes(name) ? rest.replaceAll(mine, " ") : rest), text)),
    );
  };
}
