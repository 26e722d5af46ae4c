import { LOG_THREAD, UNKNOWN_TIME } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import type { Format } from "../source.js";
import type { Reading } from "./reading.js";

/** The part of a format that gathers a file's records, and reads them together. */
export function wholeFile(
  readAll: (records: readonly Fields[], file: Reading) => void,
): Pick<Format, "isReadWhole" | "read" | "finish"> {
  const gathered = new WeakMap<Reading, Fields[]>();
  return {
    isReadWhole: true,
    read: (record, file) => void (gathered.get(file)?.push(record) ?? gathered.set(file, [record])),
    finish: (file) => readAll(gathered.get(file) ?? [], file),
  };
}

/** A log with no times of its own is put in order by when its file was last written. */
export function markUntimedLogs(file: Reading): void {
  for (const thread of file.threads()) {
    if (thread.name !== LOG_THREAD || thread.events.some(({ atMs }) => atMs !== UNKNOWN_TIME)) continue;
    thread.add(hashKey(`${thread.chat} logged`), UNKNOWN_TIME, { kind: "logged", byMs: file.modifiedAtMs });
  }
}
