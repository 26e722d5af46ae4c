/** Packs a list of events into one binary value, and unpacks it. */

import { repackEvents } from "../../migrations/0004-repack-events.js";
import type { ChatEvent, EventData, SourceEvent } from "../core/events.js";
import type { Fields } from "../core/fields.js";
import { Failure } from "../platform/errors.js";

/**
 * A list of events is stored as one value, because a row for each would cost more than reading the transcripts.
 * Most events differ only in key, time and ref, so the rest of each is listed once, as a shape.
 *
 * Little-endian: the number of events in 4 bytes; for each its key (6), time (6), ref (4), the index of its
 * shape (4) and its tokens (3); then the shapes, as a JSON array.
 */
export type Packed = Uint8Array;

/** The version of the packing. A new one comes with a migration that repacks what is stored. */
export const PACKING_FORMAT = 2;

const COUNT_BYTES = 4;
const EVENT_BYTES = 23;

const decoder = new TextDecoder();

export function packEvents(events: readonly ChatEvent[]): Packed {
  return packSourceEvents(events.map(({ key, atMs, ref, tokens, ...data }) => ({ key, atMs, ref, tokens, data })));
}

export function packSourceEvents(events: readonly SourceEvent[]): Packed {
  const shapes = new ShapeList();
  const indexes = events.map(({ data }) => shapes.add(data));
  const json = JSON.stringify(shapes.list);
  const shapesAt = COUNT_BYTES + events.length * EVENT_BYTES;
  const bytes = Buffer.allocUnsafeSlow(shapesAt + Buffer.byteLength(json));
  const view = toDataView(bytes);
  view.setUint32(0, events.length, true);
  events.forEach((event, index) => {
    writeEvent(view, COUNT_BYTES + index * EVENT_BYTES, event, indexes[index] ?? 0);
  });
  bytes.write(json, shapesAt);
  return bytes;
}

function writeEvent(view: DataView, at: number, { key, atMs, ref, tokens = 0 }: SourceEvent, shapeIndex: number): void {
  setUint48(view, at, key);
  setUint48(view, at + 6, atMs);
  view.setUint32(at + 12, ref, true);
  view.setUint32(at + 16, shapeIndex, true);
  view.setUint16(at + 20, tokens, true);
  view.setUint8(at + 22, tokens >>> 16);
}

export function countPackedEvents(packed: Packed): number {
  return toDataView(packed).getUint32(0, true);
}

/**
 * Throws an error with the code `SQLITE_CORRUPT` if the bytes cannot be parsed. Neither SQLite nor the packing has a
 * checksum, so a damaged time or key goes unnoticed.
 */
export function unpackEvents(packed: Packed, format = PACKING_FORMAT): ChatEvent[] {
  if (format > PACKING_FORMAT)
    throw new Failure("a newer nem wrote some of the store's events. Upgrade nem to read them.");
  try {
    // Format 1 is left only in the backups that migrations make, which `nem forget` reads, and in damaged segments.
    return unpack(format === PACKING_FORMAT ? packed : repackEvents(packed));
  } catch {
    // Any error in unpacking means that the stored bytes are damaged.
    throw Object.assign(new Error("a chat's events cannot be read"), { code: "SQLITE_CORRUPT" });
  }
}

function unpack(packed: Packed): ChatEvent[] {
  const view = toDataView(packed);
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

function toDataView(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function setUint48(view: DataView, at: number, value: number): void {
  view.setUint32(at, value, true);
  view.setUint16(at + 4, value / 2 ** 32, true);
}

function getUint48(view: DataView, at: number): number {
  return view.getUint32(at, true) + view.getUint16(at + 4, true) * 2 ** 32;
}

/**
 * The shapes of one packed value. For speed, a new shape is compared only with the latest shape that has the same
 * lookup key, so the list may have duplicates.
 */
class ShapeList {
  readonly list: EventData[] = [];
  private readonly latestIndexes = new Map<unknown, number>();

  /** Returns the shape's index in `list`, after adding the shape if it is new. */
  add(shape: EventData): number {
    const lookupKey = chooseLookupKey(shape);
    if (lookupKey === null) return this.list.push(shape) - 1;
    const index = this.latestIndexes.get(lookupKey) ?? -1;
    const known = index < 0 ? undefined : this.list[index];
    if (known === shape || (known && hasAllFields(known, shape) && hasAllFields(shape, known))) return index;
    this.latestIndexes.set(lookupKey, this.list.length);
    return this.list.push(shape) - 1;
  }
}

/**
 * A cheap key that is the same for equal shapes. Null for a shape that is almost never repeated, such as a reply with
 * features.
 */
function chooseLookupKey(shape: EventData): unknown {
  if (shape.kind === "call") return shape.program ?? shape.tool;
  if (shape.kind === "reply") return shape.features ? null : shape.more;
  if (shape.kind === "result") return shape.ranMs === undefined ? shape.failed === true : null;
  return shape.kind === "spent" ? null : shape.kind;
}

/** Whether `a` has every field of `b`, with the same value. */
function hasAllFields(a: Fields, b: Fields): boolean {
  for (const field in b) if (a[field] !== b[field]) return false;
  return true;
}
