/**
 * Gives each instant to one chat, so that no minute is billed twice, and cuts the result at days, turns and commits.
 */

import type { Project } from "../../../core/projects.js";
import { clip, cutByCalendar, cutInto } from "../../../core/time/intervals.js";
import type { TimeRange } from "../../../core/time/time-range.js";
import { assignOwnership } from "../../../core/timesheet/ownership.js";
import { deriveDetails } from "../../../store/derivation/details.js";
import { loadActions } from "../../../store/queries/reports.js";
import { type ListedCommit, listCommitRanges, loadCommits } from "../../scope/commits.js";
import { getClient, type ListedChat } from "../../scope/history.js";
import { isFiltered, listChatIds, type Scope, widenScope } from "../../scope/scope.js";
import { type ChatWork, type CountedTime, streamWork } from "../../scope/work.js";

/** A piece of time that one chat owns. It lies within one day, one turn and one commit. */
export type OwnedTime = TimeRange & {
  readonly date: string;
  readonly chat: ListedChat;
  /** The project of the turn, which need not be the one in which the chat began. */
  readonly project: Project;
  readonly client: string | null;
  readonly branch: string | null;
  /** The commit that this time is credited to, if one followed. */
  readonly commit: ListedCommit | undefined;
  readonly isAttended: boolean;
  readonly isWait: boolean;
};

export type OwnedTimes = {
  /** The time that the report shows. */
  readonly ofTarget: readonly OwnedTime[];
  /**
   * The time of every chat, whatever the target. It is needed to choose local start times that overlap no other work.
   */
  readonly ofAll: readonly (TimeRange & { readonly isAttended: boolean })[];
};

/** The owned time, in order. Who owns an instant is settled over every chat, whatever the target and the filters. */
export async function loadOwnedTime(scope: Scope, idleMs: number): Promise<OwnedTimes> {
  const { store, history, calendar, caps } = scope;
  const all = await listWork(widenScope(scope));
  const ids = listChatIds(all.map(({ chat }) => chat));
  await deriveDetails(store, ids);
  const actionsMs = await loadActions(store.db, ids);
  const contenders = all.map(({ chat, pieces }) => ({
    chat,
    intervals: pieces.map(({ interval }) => interval),
    actionsMs: actionsMs.get(chat.id) ?? [],
    isHeadless: chat.headless === 1,
  }));
  const ofAll = assignOwnership(contenders, { beforeMs: caps.waitCapMs, afterMs: idleMs });

  const targeted = scope.target.is === "everything" && !isFiltered(scope) ? all : await listWork(scope);
  const piecesLeft = new Map(targeted.map(({ chat, pieces }) => [chat, pieces.toReversed()]));
  const commits = await loadCommits(store.db, history);
  const ofTarget: OwnedTime[] = [];
  for (const owned of ofAll) {
    const { chat } = owned.owner;
    for (const { interval, project, turn } of takeOverlapping(piecesLeft.get(chat) ?? [], owned)) {
      for (const [day, ofDay] of cutByCalendar(interval, calendar)) {
        for (const [{ commit }, { startMs, endMs }] of cutInto(ofDay, listCommitRanges(commits, chat, project))) {
          ofTarget.push({
            startMs,
            endMs,
            date: day.key,
            chat,
            project,
            client: getClient(history, project),
            branch: turn?.branch ?? null,
            commit,
            isAttended: owned.isAttended,
            isWait: interval.waiting,
          });
        }
      }
    }
  }
  return { ofTarget, ofAll };
}

async function listWork(scope: Scope): Promise<ChatWork<"branch">[]> {
  const all: ChatWork<"branch">[] = [];
  for await (const work of streamWork(scope, { columns: ["branch"] })) all.push(work);
  return all;
}

/**
 * The parts of a chat's pieces that lie in a range. `pieces` is latest first. Ranges are asked for in order, so the
 * pieces that end before this range are removed from it.
 */
function takeOverlapping(pieces: CountedTime<"branch">[], range: TimeRange): CountedTime<"branch">[] {
  while ((pieces.at(-1)?.interval.endMs ?? Infinity) <= range.startMs) pieces.pop();
  const overlapping: CountedTime<"branch">[] = [];
  for (let index = pieces.length - 1; index >= 0; index--) {
    const piece = pieces[index];
    if (!piece || piece.interval.startMs >= range.endMs) break;
    const interval = clip(piece.interval, range);
    if (interval && interval.endMs > interval.startMs) overlapping.push({ ...piece, interval });
  }
  return overlapping;
}
