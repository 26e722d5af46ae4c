import type { Kysely } from "kysely";

/** Nothing here comes from `src/`, so that a later change of the packing cannot change this migration. */
type Tables = { segments: { rowid: number; format: number; events: Uint8Array } };

const COUNT_BYTES = 4;
const SHAPE_INDEX_OFFSET = 16;
const OLD_EVENT_BYTES = 20;
const NEW_EVENT_BYTES = 23;

/** Rewrites the segments of nem 0.1 from packing 1 to packing 2. One is held in memory at a time. */
export async function up(db: Kysely<Tables>): Promise<void> {
  const oldSegments = await db.selectFrom("segments").select("rowid").where("format", "=", 1).execute();
  for (const { rowid } of oldSegments) {
    const old = await db.selectFrom("segments").select("events").where("rowid", "=", rowid).executeTakeFirstOrThrow();
    let events: Uint8Array;
    try {
      events = repackEvents(old.events);
    } catch {
      // A damaged segment keeps its bytes and its format, so nothing is lost. Whatever reads it reports the damage.
      continue;
    }
    await db.updateTable("segments").set({ format: 2, events }).where("rowid", "=", rowid).execute();
  }
}

/**
 * Both packings are a count, the events, and then their shapes as JSON. Packing 2 ends each event with three bytes of
 * tokens, and calls a shape's `traits` its `features`. Throws if the bytes are damaged.
 */
export function repackEvents(packed: Uint8Array): Uint8Array {
  const old = Buffer.from(packed.buffer, packed.byteOffset, packed.length);
  const count = old.readUInt32LE(0);
  const shapesJson = new TextDecoder("utf-8", { fatal: true })
    .decode(old.subarray(COUNT_BYTES + count * OLD_EVENT_BYTES))
    .replaceAll('"traits":{', '"features":{');
  const shapes: readonly { readonly kind?: string }[] = JSON.parse(shapesJson);

  const events = Buffer.alloc(COUNT_BYTES + count * NEW_EVENT_BYTES);
  events.writeUInt32LE(count, 0);
  for (let index = 0; index < count; index++) {
    const start = COUNT_BYTES + index * OLD_EVENT_BYTES;
    if (!shapes[old.readUInt32LE(start + SHAPE_INDEX_OFFSET)]?.kind) throw new RangeError("an event has no shape");
    old.copy(events, COUNT_BYTES + index * NEW_EVENT_BYTES, start, start + OLD_EVENT_BYTES);
  }
  return Buffer.concat([events, Buffer.from(shapesJson)]);
}
