import type { ChatEvent, EventData, SourceEvent } from "../core/events.js";

/**
 * A thread's events are one value, because a row for each would cost more than reading the transcripts.
 * Most events differ only in key, time and ref, so the rest of each is listed once, as a shape.
 *
 * Little-endian: the number of events in 4 bytes; for each its key (6), time (6), ref (4) and the index of its
 * shape (4); then the shapes, as a JSON array.
 */
export type Packed = Uint8Array;

const [COUNT_BYTES, EVENT_BYTES] = [4, 20];

export function packEvents(events: readonly ChatEvent[]): Packed {
  return packSourceEvents(events.map(({ key, atMs, ref, ...data }) => ({ key, atMs, ref, data })));
}

export function packSourceEvents(events: readonly SourceEvent[]): Packed {
  const shapes = new Shapes();
  const indexes = events.map(({ data }) => shapes.indexOf(data));
  const [json, shapesAt] = [JSON.stringify(shapes.list), COUNT_BYTES + events.length * EVENT_BYTES];
  const bytes = Buffer.allocUnsafeSlow(shapesAt + Buffer.byteLength(json));
  const view = viewOf(bytes);
  view.setUint32(0, events.length, true);
  for (const [index, { key, atMs, ref }] of events.entries()) {
    const at = COUNT_BYTES + index * EVENT_BYTES;
    setUint48(view, at, key);
    setUint48(view, at + 6, atMs);
    view.setUint32(at + 12, ref, true);
    view.setUint32(at + 16, indexes[index] ?? 0, true);
  }
  bytes.write(json, shapesAt);
  return bytes;
}

/** SQLite keeps no checksums, so damage inside a value first shows here. */
export function unpackEvents(packed: Packed): ChatEvent[] {
  try {
    return unpack(packed);
  } catch {
    throw Object.assign(new Error("a chat's events cannot be read"), { code: "SQLITE_CORRUPT" });
  }
}

function unpack(packed: Packed): ChatEvent[] {
  const view = viewOf(packed);
  const shapesAt = COUNT_BYTES + view.getUint32(0, true) * EVENT_BYTES;
  const shapes: EventData[] = JSON.parse(decoder.decode(packed.subarray(shapesAt)));
  const steps = shapes.map((shape) => (isStep(shape) ? eventOf(0, 0, 0, shape) : shape));
  const events: ChatEvent[] = [];
  for (let at = COUNT_BYTES; at < shapesAt; at += EVENT_BYTES) {
    const shape = steps[view.getUint32(at + 16, true)];
    if (shape) events.push(eventOf(getUint48(view, at), getUint48(view, at + 6), view.getUint32(at + 12, true), shape));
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

/** Lists each shape once. Only the plain steps repeat enough to be worth looking for. */
class Shapes {
  readonly list: EventData[] = [];
  private readonly latest = new Map<unknown, number>();

  indexOf(shape: EventData): number {
    const sign =
      shape.kind === "call"
        ? (shape.program ?? shape.tool)
        : shape.kind === "reply"
          ? shape.more
          : shape.kind === "result"
            ? !shape.failed
            : undefined;
    const index = this.latest.get(sign) ?? -1;
    if (sign !== undefined && index >= 0 && isSameStep(shape, this.list[index] ?? {})) return index;
    this.latest.set(sign, this.list.length);
    return this.list.push(shape) - 1;
  }
}

function isSameStep(a: AnyFields<Step>, b: AnyFields<Step>): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === "result") return a.failed === b.failed;
  if (a.kind === "reply") return a.model === b.model && a.more === b.more && a.traits === b.traits;
  const isSameCall = a.tool === b.tool && a.activity === b.activity && a.model === b.model && a.program === b.program;
  return isSameCall && a.sleepS === b.sleepS && a.todos === b.todos && a.todoChange === b.todoChange;
}

function isStep(shape: EventData): shape is Step {
  return shape.kind === "call" || shape.kind === "result" || shape.kind === "reply";
}

type FieldOf<Union> = Union extends unknown ? keyof Union : never;
type AnyFields<Union> = { readonly [Field in FieldOf<Union>]?: unknown };
type Step = Extract<EventData, { kind: "call" | "result" | "reply" }>;

/**
 * Gives the steps, which are nine events in ten, one layout in memory. Passes over events of many layouts are
 * several times slower. The checker sees to it that no field is left out.
 */
function eventOf(key: number, atMs: number, ref: number, shape: EventData): ChatEvent {
  if (!isStep(shape)) return { key, atMs, ref, ...shape };
  const { kind, tool, activity, model, program, sleepS, todos, todoChange, failed, traits, more }: AnyFields<Step> =
    shape;
  const step = {
    kind,
    tool,
    activity,
    model,
    program,
    sleepS,
    todos,
    todoChange,
    failed,
    traits,
    more,
    key,
    atMs,
    ref,
  };
  return step satisfies Required<AnyFields<Step>> as ChatEvent;
}
