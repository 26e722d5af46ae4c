/** The records that show where a turn's time went, beside the model and the tools. */

import type { EventData } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { amount, fields, list, name, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { MAIN_THREAD } from "../../core/threads.js";
import type { Memory, Thread } from "../reading/reading.js";

export function readOverhead(record: Fields, thread: Thread, memory: Memory): void {
  if (thread.name !== MAIN_THREAD) return;
  const atMs = time(record.timestamp);
  const data = overheadOf(record, atMs, memory);
  if (data && atMs > 0)
    thread.add(hashKey(`${text(record.uuid)} spent ${atMs}`), atMs, data, hashRef(fields(record.attachment).toolUseID));
}

function overheadOf(record: Fields, atMs: number, memory: Memory): EventData | undefined {
  switch (record.subtype ?? record.type) {
    case "attachment": {
      const { hookEvent, durationMs } = fields(record.attachment);
      const forMs = wholeMs(durationMs);
      // The summary has the Stop hooks again.
      return forMs && hookEvent !== "Stop" ? { kind: "spent", on: "hooks", hook: name(hookEvent), forMs } : undefined;
    }
    case "stop_hook_summary": {
      // Old clients give no lengths, and none gives that of a hook that blocked.
      const lengthsMs = list(record.hookInfos).map((info) => wholeMs(fields(info).durationMs) ?? Infinity);
      const forMs = Math.max(...lengthsMs);
      return forMs > 0
        ? { kind: "spent", on: "hooks", hook: "Stop", forMs: forMs < Infinity ? forMs : undefined }
        : undefined;
    }
    case "compact_boundary":
      memory.requestedAtMs = undefined;
      return { kind: "spent", on: "compaction", forMs: wholeMs(fields(record.compactMetadata).durationMs) };
    case "api-request": {
      // An interactive client shows a retry only as one request straight after another.
      const forMs = atMs - (amount(memory.requestedAtMs) ?? atMs);
      memory.requestedAtMs = atMs;
      return forMs > 0 ? { kind: "spent", on: "retries", forMs } : undefined;
    }
    default:
      return undefined;
  }
}

export function wholeMs(value: unknown): number | undefined {
  return amount(typeof value === "number" ? Math.round(value) : undefined);
}
