/**
 * For agents that keep their chats in a SQLite database: reads only the chats that have changed since the last pass.
 */

import type { Fields } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { givesWork, holdsConversation, rowMentionsReply } from "./drift.js";
import type { Format } from "./format.js";
import type { Reading } from "./reading.js";
import { defineState } from "./state.js";

/** A format that is always a database, and never a file of records. */
export function databaseOnly(name: string, version: number, readDatabase: NonNullable<Format["readDatabase"]>): Format {
  return { name, version, claims: () => false, read() {}, readDatabase };
}

/**
 * For this long after a chat's last event, its rows may still be updated in place without any change to its summary.
 * The chat is read again on every pass until then, and is "settled" afterwards.
 */
const SETTLING_MS = 15 * MINUTE_MS;

type DatabaseState = {
  /** The hashed summary of each chat that was read and can no longer change unnoticed. */
  settledChats: Set<string>;
};

const getState = defineState("database", (): DatabaseState => ({ settledChats: new Set() }));

/**
 * Calls `readChat` for each chat that is new or has changed. `summaries` has a row for each chat. The row must be quick
 * to select, and must change whenever its chat grows.
 */
export function readChangedChats(
  file: Reading,
  summaries: readonly Fields[],
  readChat: (summary: Fields) => void,
): void {
  const state = getState(file);
  const settledChats = new Set<string>();
  for (const summary of summaries) {
    const hash = hashKey(JSON.stringify(summary)).toString(36);
    if (state.settledChats.has(hash)) {
      settledChats.add(hash);
      continue;
    }
    file.latestThread = undefined;
    file.selectedRows = [];
    readChat(summary);
    // Drift is checked chat by chat, so that old chats which are still read correctly cannot hide a new one that is
    // not. A chat that has drifted is never marked as settled, so each pass reports it again.
    if (hasLatestChatDrifted(file, summary)) file.hasDrifted = true;
    else if (hasLatestChatSettled(file)) settledChats.add(hash);
  }
  state.settledChats = settledChats;
}

function hasLatestChatDrifted({ latestThread, selectedRows }: Reading, summary: Fields): boolean {
  const threads = latestThread ? [latestThread] : [];
  if (givesWork(threads)) return false;
  return holdsConversation(threads, () => [summary, ...selectedRows.flat()].some(rowMentionsReply));
}

function hasLatestChatSettled({ latestThread, modifiedAtMs }: Reading): boolean {
  const lastEventMs = latestThread?.events.at(-1)?.atMs ?? 0;
  return lastEventMs < modifiedAtMs - SETTLING_MS;
}
