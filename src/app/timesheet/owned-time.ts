import { overlap, type TimeRange } from "../../core/time-range.js";
import type { Contender } from "../../core/timesheet/ownership.js";
import { ownership } from "../../core/timesheet/ownership.js";
import { actionsByChat } from "../../store/action-rows.js";
import { fill } from "../../store/on-demand.js";
import { turnsByChat } from "../../store/queries.js";
import type { ListedCommit } from "../scope/commits.js";
import { commitsOver, loadCommits } from "../scope/commits.js";
import type { ListedChat } from "../scope/history.js";
import type { Scope } from "../scope/scope.js";
import { chatsIn, chatTimesIn, idsOf, isTargeted, keepsTurn } from "../scope/scope.js";
import { EVERYTHING } from "../scope/target.js";

/** Some time of one chat, within one day, one turn and one commit. */
export type OwnedTime = TimeRange & {
  readonly date: string;
  readonly chat: ListedChat;
  readonly branch: string | null;
  /** The commit that it goes to. */
  readonly commit: ListedCommit | undefined;
  readonly isAttended: boolean;
  readonly isWait: boolean;
};

export type OwnedTimes = {
  readonly ofTarget: readonly OwnedTime[];
  readonly ofAll: readonly (TimeRange & { readonly isAttended: boolean })[];
};

/** Counted time, in order. Who owns an instant is settled over every chat, whatever the target and the filters. */
export async function ownedTime(scope: Scope, idleMs: number): Promise<OwnedTimes> {
  const { store, history, calendar, caps, range } = scope;
  const commits = await loadCommits(store.db, history);
  const times: OwnedTime[] = [];
  const ofAll = ownership(await contendersIn(scope), { beforeMs: caps.waitCapMs, afterMs: idleMs });
  for (const owned of ofAll) {
    const [{ owner, interval, isAttended }, within] = [owned, overlap(owned, range)];
    const { chat, turns } = owner;
    if (within.endMs <= within.startMs || !isTargeted(scope, chat)) continue;
    for (const day of calendar.periodsOver("day", within)) {
      for (const part of commitsOver(commits.get(chat.id) ?? [], overlap(within, day))) {
        const { startMs, endMs } = overlap(overlap(within, day), part);
        if (endMs <= startMs || !keepsTurn(scope, chat.id, interval.part, startMs)) continue;
        const branch = turns[interval.part]?.branch ?? null;
        times.push({
          startMs,
          endMs,
          date: day.key,
          chat,
          branch,
          commit: part.commit,
          isAttended,
          isWait: interval.waiting,
        });
      }
    }
  }
  return { ofTarget: times, ofAll };
}

type ChatContender = Contender & {
  readonly chat: ListedChat;
  readonly turns: readonly { readonly branch: string | null }[];
};

async function contendersIn(scope: Scope): Promise<ChatContender[]> {
  const [{ db }, unfiltered] = [scope.store, { ...scope, target: EVERYTHING, sources: [], filter: null }];
  const chats = chatsIn(unfiltered);
  const ids = idsOf(chats);
  await fill(scope.store, "actions", ids);
  const [times, actionsMs, turns] = [
    await chatTimesIn(unfiltered, chats),
    await actionsByChat(db, ids),
    await turnsByChat(db, ids, ["branch"]),
  ];
  return chats.map((chat) => ({
    chat,
    intervals: times.get(chat.id)?.intervals ?? [],
    actionsMs: actionsMs.get(chat.id) ?? [],
    isHeadless: chat.headless === 1,
    turns: turns.get(chat.id) ?? [],
  }));
}
