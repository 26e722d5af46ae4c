import type { ChatEvent, Happening } from "../timing/events.js";
import type { Stretch } from "../timing/stretches.js";

/**
 * A thread's events are one JSON value, because a row for each would cost more than reading the transcripts.
 * Most events differ only in key, time and ref, so the rest of each is listed once, as a shape.
 * `rows` holds four numbers an event: key, time since the event before, ref, and index of the shape.
 */
type Packed = { readonly shapes: readonly Happening[]; readonly rows: readonly number[] };

export function packEvents(events: readonly ChatEvent[]): string {
  const shapes = new Map<string, number>();
  const rows: number[] = [];
  let previousMs = 0;
  for (const { key, atMs, ref, ...happening } of events) {
    const shape = JSON.stringify(happening);
    if (!shapes.has(shape)) shapes.set(shape, shapes.size);
    rows.push(key, atMs - previousMs, ref, shapes.get(shape) ?? 0);
    previousMs = atMs;
  }
  return `{"shapes":[${[...shapes.keys()].join()}],"rows":${JSON.stringify(rows)}}`;
}

export function unpackEvents(packed: string): ChatEvent[] {
  const { shapes, rows }: Packed = JSON.parse(packed);
  const events: ChatEvent[] = [];
  let atMs = 0;
  for (let at = 0; at < rows.length; at += 4) {
    const shape = shapes[rows[at + 3] ?? 0];
    atMs += rows[at + 1] ?? 0;
    if (shape) events.push({ key: rows[at] ?? 0, atMs, ref: rows[at + 2] ?? 0, ...shape });
  }
  return events;
}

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
