import { isFinished } from "../../core/turns.js";
import type { PastTurn } from "../../forecast/past-turn.js";
import { pastTurnsOf } from "../../forecast/past-turn.js";
import { inOrderOfEnding } from "../../forecast/replay.js";
import type { Ending } from "../../store/finished-turns.js";
import { latestEndings } from "../../store/finished-turns.js";
import { loadChats } from "../../store/load-chats.js";
import type { Db } from "../../store/schema.js";

/** Those turns with their events, in the order in which they ended. */
export async function pastTurnsAt(db: Db, endings: readonly Ending[]): Promise<PastTurn[]> {
  const wanted = new Set(endings.map(({ chat, ordinal }) => `${ordinal} ${chat}`));
  const found: PastTurn[] = [];
  for await (const chat of loadChats(db, [...new Set(endings.map(({ chat }) => chat))])) {
    for (const [ordinal, pastTurn] of pastTurnsOf(chat).pastTurns.entries()) {
      if (wanted.has(`${ordinal} ${chat.id}`) && isFinished(pastTurn.turn)) found.push(pastTurn);
    }
  }
  return inOrderOfEnding(found);
}

export async function latestPastTurns(
  db: Db,
  beforeMs: number,
  most = Number.MAX_SAFE_INTEGER,
  chats?: readonly string[],
): Promise<PastTurn[]> {
  return pastTurnsAt(db, await latestEndings(db, 0, beforeMs, most, chats));
}
