/** A command's first record of progress tells when it really began. The others would cost an import 7% more. */

import type { Fields } from "../../core/fields.js";
import { amount, fields, time } from "../../core/fields.js";
import { hashRef } from "../../core/hash.js";
import type { Memory } from "../reading/reading.js";

export function expectProgress(memory: Memory): void {
  memory.commands = (amount(memory.commands) ?? 0) + 1;
  memory.awaitsProgress = true;
}

export function readProgress(record: Fields, memory: Memory): void {
  const [elapsedS, atMs] = [amount(fields(record.data).elapsedTimeSeconds), time(record.timestamp)];
  if (!memory.awaitsProgress || elapsedS === undefined || atMs === 0) return;
  memory.running = hashRef(record.parentToolUseID);
  memory.runningSinceMs = atMs - elapsedS * 1000;
  memory.awaitsProgress = false;
}

/** Takes note of a call's result, and gives how long it ran, if its progress showed that. */
export function endProgress(ref: number, atMs: number, memory: Memory): number | undefined {
  if (memory.commands) memory.commands = Number(memory.commands) - 1;
  memory.awaitsProgress = Boolean(memory.commands);
  return ref === memory.running ? amount(Math.round(atMs - Number(memory.runningSinceMs))) : undefined;
}
