import { groupBy } from "../../core/group-by.js";
import type { Tail } from "../../core/tail.js";
import { isFinished } from "../../core/turns.js";
import type { PastTurn } from "../../forecast/past-turn.js";
import { listPastTurns } from "../../forecast/past-turn.js";
import { inOrderOfEnding } from "../../forecast/replay.js";
import type { FinishedTurnTimes } from "../../store/finished-turns.js";
import { listLatestFinishedTurns } from "../../store/finished-turns.js";
import type { Db } from "../../store/schema.js";
import { loadTailsOrChats } from "../../store/tails.js";

/** Those turns with their events, in the order in which they ended. */
export async function loadPastTurns(db: Db, endings: readonly FinishedTurnTimes[]): Promise<PastTurn[]> {
  const wanted = groupBy(endings, ({ chat }) => chat);
  const isEnough = ({ id, head }: Tail): boolean =>
    (wanted.get(id) ?? []).every(({ ordinal }) => ordinal >= head.turns);
  const found: PastTurn[] = [];
  for await (const chat of loadTailsOrChats(db, [...wanted.keys()], isEnough)) {
    const ordinals = new Set(wanted.get(chat.id)?.map(({ ordinal }) => ordinal - (chat.head?.turns ?? 0)));
    for (const [index, pastTurn] of listPastTurns(chat).pastTurns.entries())
      if (ordinals.has(index) && isFinished(pastTurn.turn)) found.push(pastTurn);
  }
  return inOrderOfEnding(found);
}

export async function loadLatestPastTurns(
  db: Db,
  beforeMs: number,
  most = Number.MAX_SAFE_INTEGER,
  chats?: readonly string[],
): Promise<PastTurn[]> {
  return loadPastTurns(db, await listLatestFinishedTurns(db, 0, beforeMs, most, chats));
}
