import { type Fields, text } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { givesWork, holdsConversation, rowMentionsReply } from "./drift.js";
import type { Format } from "./format.js";
import type { Reading } from "./reading.js";

/** A format that is never a file of records. */
export function databaseOnly(name: string, version: number, readDatabase: NonNullable<Format["readDatabase"]>): Format {
  return { name, version, claims: () => false, read() {}, readDatabase };
}

/** A row can be changed in place, with no trace in its chat's summary, but only this soon after the chat's last step. */
const SETTLING_MS = 15 * MINUTE_MS;

/**
 * Reads the chats of a database that are new or have changed. `summaries` has a row for each chat that is quick to
 * get, and is another whenever the chat grows. Only hashes of them are remembered.
 */
export function readChangedChats(file: Reading, summaries: readonly Fields[], read: (summary: Fields) => void): void {
  const known = new Set(text(file.memory.settled).split(" "));
  const settled = summaries.flatMap((summary) => {
    const hash = hashKey(JSON.stringify(summary)).toString(36);
    if (known.has(hash)) return hash;
    file.latestThread = undefined;
    file.selectedRows = [];
    read(summary);
    // Old chats that still read well must not hide a new one that does not. It never settles, and so stays reported.
    if (hasLatestChatDrifted(file, summary)) {
      file.hasDrifted = true;
      return [];
    }
    return lastEventMs(file) < file.modifiedAtMs - SETTLING_MS ? hash : [];
  });
  file.memory.settled = settled.join(" ");
}

function hasLatestChatDrifted({ latestThread: latest, selectedRows }: Reading, summary: Fields): boolean {
  const threads = latest ? [latest] : [];
  return (
    !givesWork(threads) && holdsConversation(threads, () => [summary, ...selectedRows.flat()].some(rowMentionsReply))
  );
}

function lastEventMs({ latestThread: latest }: Reading): number {
  return latest?.events.at(-1)?.atMs ?? 0;
}
