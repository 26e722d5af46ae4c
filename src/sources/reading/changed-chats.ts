import { type Fields, text } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/format.js";
import { keyOf } from "../../core/hash.js";
import type { Reading } from "./reading.js";

/** A row can be changed in place, with no trace in its chat's summary, but only this soon after the chat's last step. */
const SETTLING_MS = 15 * MINUTE_MS;

/**
 * Reads the chats of a database that are new or have changed. `summaries` has a row for each chat that is quick to
 * get, and is another whenever the chat grows. Only hashes of them are remembered.
 */
export function readChangedChats(file: Reading, summaries: readonly Fields[], read: (summary: Fields) => void): void {
  const known = new Set(text(file.memory.settled).split(" "));
  const settled = summaries.flatMap((summary) => {
    const hash = keyOf(JSON.stringify(summary)).toString(36);
    if (known.has(hash)) return hash;
    read(summary);
    const lastMs = file.latest?.events.at(-1)?.atMs ?? 0;
    return lastMs < file.modifiedAtMs - SETTLING_MS ? hash : [];
  });
  file.memory.settled = settled.join(" ");
}
