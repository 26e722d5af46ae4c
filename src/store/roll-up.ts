import type { Interval } from "../core/intervals.js";
import type { TurnRow } from "./schema.js";

export type TurnTimes = Pick<TurnRow, "started_at_ms" | "ended_at_ms" | "finished">;

/** All that the common reports need of a chat. One value for each chat is far quicker to read than rows. */
export type RollUp = { readonly intervals: Interval[]; readonly turns: readonly TurnTimes[] };

/**
 * Little-endian: the number of intervals; for each its start as a double, five 32-bit integers and a byte; then
 * for each turn its start and its end as doubles, and a byte.
 */
const [COUNT_BYTES, STRETCH_BYTES, TURN_BYTES] = [4, 29, 17];

export function packRollUp({ intervals, turns }: RollUp): Buffer {
  const bytes = Buffer.alloc(COUNT_BYTES + intervals.length * STRETCH_BYTES + turns.length * TURN_BYTES);
  let at = bytes.writeUInt32LE(intervals.length);
  for (const { startMs, endMs, lastEventMs, messages, session, part, waiting } of intervals) {
    at = bytes.writeDoubleLE(startMs, at);
    for (const value of [endMs - startMs, lastEventMs - startMs, messages, session, part])
      at = bytes.writeInt32LE(value, at);
    at = bytes.writeUInt8(Number(waiting), at);
  }
  for (const { started_at_ms, ended_at_ms, finished } of turns) {
    at = bytes.writeUInt8(finished, bytes.writeDoubleLE(ended_at_ms, bytes.writeDoubleLE(started_at_ms, at)));
  }
  return bytes;
}

export function unpackRollUp(bytes: Buffer): RollUp {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const turnsAt = COUNT_BYTES + view.getUint32(0, true) * STRETCH_BYTES;
  const [intervals, turns]: [Interval[], TurnTimes[]] = [[], []];
  for (let at = COUNT_BYTES; at < turnsAt; at += STRETCH_BYTES) {
    const startMs = view.getFloat64(at, true);
    intervals.push({
      startMs,
      endMs: startMs + view.getInt32(at + 8, true),
      lastEventMs: startMs + view.getInt32(at + 12, true),
      messages: view.getInt32(at + 16, true),
      waiting: view.getUint8(at + 28) === 1,
      session: view.getInt32(at + 20, true),
      part: view.getInt32(at + 24, true),
    });
  }
  for (let at = turnsAt; at < bytes.length; at += TURN_BYTES) {
    const finished = view.getUint8(at + 16) === 1 ? 1 : 0;
    turns.push({ started_at_ms: view.getFloat64(at, true), ended_at_ms: view.getFloat64(at + 8, true), finished });
  }
  return { intervals, turns };
}
