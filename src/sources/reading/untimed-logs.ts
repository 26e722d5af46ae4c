import { UNKNOWN_TIME } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { LOG_THREAD } from "../../core/threads.js";
import type { Reading } from "./reading.js";

/** A log with no times of its own is put in order by when its file was last written. */
export function markUntimedLogs(file: Reading): void {
  for (const thread of file.threads()) {
    if (thread.name !== LOG_THREAD || thread.events.some(({ atMs }) => atMs !== UNKNOWN_TIME)) continue;
    thread.add(hashKey(`${thread.chat} logged`), UNKNOWN_TIME, { kind: "logged", byMs: file.modifiedAtMs });
  }
}
