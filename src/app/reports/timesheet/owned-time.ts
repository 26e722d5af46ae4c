/**
 * Gives each instant to one tracked stretch or one chat, so that no minute is billed twice, and cuts the result at days,
 * turns and commits.
 */

import { groupBy } from "../../../core/collections.js";
import type { Project } from "../../../core/projects.js";
import type { Period } from "../../../core/time/calendar.js";
import { cutInto } from "../../../core/time/intervals.js";
import { overlap, type TimeRange } from "../../../core/time/time-range.js";
import type { BilledPiece } from "../../../core/timesheet/compact.js";
import { assignOwnership, type Owned } from "../../../core/timesheet/ownership.js";
import { loadActions } from "../../../store/queries/details.js";
import { type Commits, type ListedCommit, listCommitRanges } from "../../scope/commits.js";
import { getClient, type ListedChat } from "../../scope/history.js";
import { deriveDetailsAndSelect, isFiltered, listChatIds, type Scope, widenScope } from "../../scope/scope.js";
import { loadTrackedTime, type TrackedTime } from "../../scope/tracked-time.js";
import { PendingWork, takeOverlapping, type WorkPiece } from "./pending-work.js";

type DayPiece = BilledPiece & { readonly date: string; readonly client: string | null };

/** A piece of time that one chat owns. It lies within one day, one turn and one commit. */
export type ChatTime = DayPiece & {
  readonly isTracked: false;
  readonly chat: ListedChat;
  /** The project of the turn, which need not be the one in which the chat began. */
  readonly project: Project;
  readonly turn: WorkPiece["turn"];
  readonly branch: string | null;
  /** The commit that this time is credited to, if one followed. */
  readonly commit: ListedCommit | undefined;
  readonly isAttended: boolean;
  readonly isWait: boolean;
};

/** The part of a tracked stretch that lies within one day and the range. */
type TrackedPiece = DayPiece &
  Pick<TrackedTime, "project" | "note" | "isOff" | "isTargeted"> & { readonly isTracked: true };

export type OwnedTime = ChatTime | TrackedPiece;

/** The time of one day. Each list is in order. */
export type OwnedDay = {
  readonly day: Period;
  /** The time that the report shows. */
  readonly ofTarget: readonly OwnedTime[];
  /** The time of every project, whatever the target. It is needed to choose start times that overlap no other work. */
  readonly ofAll: readonly OwnedTime[];
  /** The time that was taken off every timesheet. */
  readonly off: readonly TimeRange[];
};

/**
 * Yields the days in order, so that a long history is never in memory as a whole. Who owns an instant is settled over
 * every chat and tracked stretch, whatever the target and the filters.
 */
export async function* streamOwnedDays(scope: Scope, commits: Commits, idleMs: number): AsyncGenerator<OwnedDay> {
  const { store, calendar, caps } = scope;
  await deriveDetailsAndSelect(widenScope(scope));
  const isWhole = scope.target.is === "everything" && !isFiltered(scope);
  const allWork = await PendingWork.open(widenScope(scope));
  const targetedWork = isWhole ? undefined : await PendingWork.open(scope);
  const trackedByDay = groupBy(cutTrackedTime(scope, await loadTrackedTime(scope)), ({ date }) => date);

  const actionsMs = new Map<ListedChat, readonly number[]>();
  let doneUntilMs = -Infinity;
  while (true) {
    const [nextTracked] = trackedByDay.values();
    const nextMs = Math.min(allWork.earliestMs, nextTracked?.[0].startMs ?? Infinity);
    if (nextMs === Infinity) return;
    const day = calendar.periodAt("day", Math.max(nextMs, doneUntilMs));
    doneUntilMs = day.endMs;

    const work = await allWork.take(day);
    const tracked = trackedByDay.get(day.key) ?? [];
    trackedByDay.delete(day.key);
    const newChats = [...work.keys()].filter((chat) => !actionsMs.has(chat));
    const loaded = await loadActions(store.db, listChatIds(newChats));
    for (const chat of newChats) actionsMs.set(chat, loaded.get(chat.id) ?? []);
    const contenders = [...work].map(([chat, pieces]) => ({
      chat,
      intervals: pieces.map(({ interval }) => interval),
      actionsMs: actionsMs.get(chat) ?? [],
      isHeadless: chat.headless === 1,
    }));
    const won = assignOwnership(contenders, { beforeMs: caps.waitCapMs, afterMs: idleMs }, tracked);
    for (const chat of work.keys()) if (!allWork.has(chat)) actionsMs.delete(chat);

    const combine = (pieces: typeof work, stretches: readonly TrackedPiece[]): OwnedTime[] =>
      [...cutChatTime(scope, day, won, pieces, commits), ...stretches].sort((a, b) => a.startMs - b.startMs);
    const billable = tracked.filter(({ isOff }) => !isOff);
    const targeted = billable.filter(({ isTargeted }) => isTargeted);
    const ofAll = combine(work, billable);
    yield {
      day,
      ofTarget: targetedWork ? combine(await targetedWork.take(day), targeted) : ofAll,
      ofAll,
      off: tracked.filter(({ isOff }) => isOff),
    };
  }
}

/** The parts of a day's `work` that their chats have won. */
function cutChatTime(
  { history }: Scope,
  day: Period,
  won: readonly Owned<{ readonly chat: ListedChat }>[],
  work: ReadonlyMap<ListedChat, readonly WorkPiece[]>,
  commits: Commits,
): ChatTime[] {
  const piecesLeft = new Map([...work].map(([chat, pieces]) => [chat, pieces.toReversed()]));
  const times: ChatTime[] = [];
  for (const owned of won) {
    const { chat } = owned.owner;
    for (const { interval, project, turn } of takeOverlapping(piecesLeft.get(chat) ?? [], owned)) {
      const branch = turn?.branch ?? null;
      const client = getClient(history, project);
      for (const [{ commit }, { startMs, endMs }] of cutInto(interval, listCommitRanges(commits, chat, project))) {
        times.push({
          startMs,
          endMs,
          date: day.key,
          account: nameAccount(project, client),
          strand: `${branch}\n${chat.source}\n${chat.id}`,
          isTracked: false,
          chat,
          project,
          client,
          turn,
          branch,
          commit,
          isAttended: owned.isAttended,
          isWait: interval.waiting,
        });
      }
    }
  }
  return times;
}

function cutTrackedTime({ calendar, range }: Scope, stretches: readonly TrackedTime[]): TrackedPiece[] {
  return stretches.flatMap((stretch) => {
    const { project, client, note, isOff, isTargeted } = stretch;
    const inRange = overlap(stretch, range);
    if (inRange.endMs <= inRange.startMs) return [];
    return calendar.periodsOver("day", inRange).map((day) => ({
      ...overlap(inRange, day),
      date: day.key,
      account: nameAccount(project, client),
      strand: "",
      isTracked: true,
      project,
      client,
      note,
      isOff,
      isTargeted,
    }));
  });
}

/** A client's own time is kept apart from that of a project with the client's name. */
function nameAccount(project: Project | null, client: string | null): string {
  return project ? `project ${project.name}` : `client ${client}`;
}
