import { repackEvents } from "../../migrations/0004-repack-events.js";
import type { ChatEvent, EventData, SourceEvent } from "../core/events.js";
import type { Fields } from "../core/fields.js";
import { Failure } from "../platform/errors.js";

/**
 * A run of events is one value, because a row for each would cost more than reading the transcripts.
 * Most events differ only in key, time and ref, so the rest of each is listed once, as a shape.
 *
 * Little-endian: the number of events in 4 bytes; for each its key (6), time (6), ref (4), the index of its
 * shape (4) and its tokens (3); then the shapes, as a JSON array.
 */
export type Packed = Uint8Array;

/** A new format comes with a migration that repacks what is stored. */
export const PACKING_FORMAT = 2;

const COUNT_BYTES = 4;
const EVENT_BYTES = 23;

export function packEvents(events: readonly ChatEvent[]): Packed {
  return packSourceEvents(events.map(({ key, atMs, ref, tokens, ...data }) => ({ key, atMs, ref, tokens, data })));
}

export function packSourceEvents(events: readonly SourceEvent[]): Packed {
  const shapes = new Shapes();
  const indexes = events.map(({ data }) => shapes.indexOf(data));
  const json = JSON.stringify(shapes.list);
  const shapesAt = COUNT_BYTES + events.length * EVENT_BYTES;
  const bytes = Buffer.allocUnsafeSlow(shapesAt + Buffer.byteLength(json));
  const view = viewOf(bytes);
  view.setUint32(0, events.length, true);
  for (const [index, { key, atMs, ref, tokens = 0 }] of events.entries()) {
    const at = COUNT_BYTES + index * EVENT_BYTES;
    setUint48(view, at, key);
    setUint48(view, at + 6, atMs);
    view.setUint32(at + 12, ref, true);
    view.setUint32(at + 16, indexes[index] ?? 0, true);
    view.setUint16(at + 20, tokens, true);
    view.setUint8(at + 22, tokens >>> 16);
  }
  bytes.write(json, shapesAt);
  return bytes;
}

export function countPackedEvents(packed: Packed): number {
  return viewOf(packed).getUint32(0, true);
}

/** SQLite keeps no checksums, so damage inside a value first shows here. */
export function unpackEvents(packed: Packed, format = PACKING_FORMAT): ChatEvent[] {
  if (format > PACKING_FORMAT)
    throw new Failure("a newer nem wrote some of the store's events. Upgrade nem to read them.");
  try {
    // Format 1 is left only in the backups that migrations make, which `nem forget` reads, and in damaged segments.
    return unpack(format === PACKING_FORMAT ? packed : repackEvents(packed));
  } catch {
    throw Object.assign(new Error("a chat's events cannot be read"), { code: "SQLITE_CORRUPT" });
  }
}

function unpack(packed: Packed): ChatEvent[] {
  const view = viewOf(packed);
  const shapesAt = COUNT_BYTES + countPackedEvents(packed) * EVENT_BYTES;
  const shapes: EventData[] = JSON.parse(decoder.decode(packed.subarray(shapesAt)));
  const events: ChatEvent[] = [];
  for (let at = COUNT_BYTES; at < shapesAt; at += EVENT_BYTES) {
    const shape = shapes[view.getUint32(at + 16, true)];
    if (!shape?.kind) throw new RangeError("an event has no shape");
    const event: ChatEvent = {
      key: getUint48(view, at),
      atMs: getUint48(view, at + 6),
      ref: view.getUint32(at + 12, true),
      ...shape,
    };
    const tokens = view.getUint16(at + 20, true) + (view.getUint8(at + 22) << 16);
    if (tokens > 0) event.tokens = tokens;
    events.push(event);
  }
  return events;
}

const decoder = new TextDecoder();

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function setUint48(view: DataView, at: number, value: number): void {
  view.setUint32(at, value, true);
  view.setUint16(at + 4, value / 2 ** 32, true);
}

function getUint48(view: DataView, at: number): number {
  return view.getUint32(at, true) + view.getUint16(at + 4, true) * 2 ** 32;
}

/** Lists each shape, and finds those that repeat by looking at the last one like it. */
class Shapes {
  readonly list: EventData[] = [];
  private readonly latest = new Map<unknown, number>();

  indexOf(shape: EventData): number {
    const likeness = likenessOf(shape);
    // No two texts have the same features, and no two overheads the same length.
    if (likeness === null) return this.list.push(shape) - 1;
    const index = this.latest.get(likeness) ?? -1;
    const known = index < 0 ? undefined : this.list[index];
    if (known === shape || (known && hasAllOf(known, shape) && hasAllOf(shape, known))) return index;
    this.latest.set(likeness, this.list.length);
    return this.list.push(shape) - 1;
  }
}

function likenessOf(shape: EventData): unknown {
  if (shape.kind === "call") return shape.program ?? shape.tool;
  if (shape.kind === "reply") return shape.features ? null : shape.more;
  if (shape.kind === "result") return shape.ranMs === undefined ? shape.failed === true : null;
  return shape.kind === "spent" ? null : shape.kind;
}

function hasAllOf(a: Fields, b: Fields): boolean {
  for (const field in b) if (a[field] !== b[field]) return false;
  return true;
}
