import type { Stretch } from "../timing/stretches.js";

/** Little-endian: the start as a double, five 32-bit integers, and a byte. */
const STRETCH_BYTES = 29;

export function packStretches(stretches: readonly Stretch[]): Buffer {
  const bytes = Buffer.alloc(stretches.length * STRETCH_BYTES);
  for (const [index, stretch] of stretches.entries()) {
    let at = bytes.writeDoubleLE(stretch.startMs, index * STRETCH_BYTES);
    at = bytes.writeInt32LE(stretch.endMs - stretch.startMs, at);
    at = bytes.writeInt32LE(stretch.lastEventMs - stretch.startMs, at);
    at = bytes.writeInt32LE(stretch.messages, at);
    at = bytes.writeInt32LE(stretch.session, at);
    at = bytes.writeInt32LE(stretch.part, at);
    bytes.writeUInt8(Number(stretch.waiting), at);
  }
  return bytes;
}

export function unpackStretches(bytes: Buffer): Stretch[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const stretches: Stretch[] = [];
  for (let at = 0; at < bytes.length; at += STRETCH_BYTES) {
    const startMs = view.getFloat64(at, true);
    stretches.push({
      startMs,
      endMs: startMs + view.getInt32(at + 8, true),
      lastEventMs: startMs + view.getInt32(at + 12, true),
      messages: view.getInt32(at + 16, true),
      waiting: view.getUint8(at + 28) === 1,
      session: view.getInt32(at + 20, true),
      part: view.getInt32(at + 24, true),
    });
  }
  return stretches;
}
