/** Says what some time was for, in words that its client may read. */

import { isTrunk } from "../../core/commits.js";
import { readCommitSubjects } from "../commits.js";
import type { ListedCommit } from "../scope/commits.js";
import type { Scope } from "../scope/scope.js";
import { type Discretion, loadDiscretion } from "./discretion.js";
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
