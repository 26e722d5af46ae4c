import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Random } from "../../../fixtures/random.js";
import { joinReaders, loadThreads, unpackByReader } from "../../../src/store/archive/read-threads.js";
import { writeThreads } from "../../../src/store/archive/write-threads.js";
import { IN_MEMORY, openDb } from "../../../src/store/open.js";
import { countPackedEvents, packEvents, unpackEvents } from "../../../src/store/packing.js";
import { damaged } from "../../support/damage.js";

const event = (key, atMs, kind = "reply") => ({ key, atMs, ref: 0, kind });
const replies = (from, to) => Array.from({ length: to - from }, (_, index) => event(from + index, 1000 + from + index));
const THREAD = { chat: "a", name: "", source: "old", project: null, cwd: null, remote: null, title: null, fork: 0 };

async function archive(...updates) {
  const db = await openDb(IN_MEMORY);
  onTestFinished(() => db.destroy());
  const self = {
    write: ({ events, ...more }) =>
      writeThreads(db, [{ ...THREAD, reader: 1, mode: "join", events: packEvents(events), ...more }]),
    thread: async () => (await loadThreads(db, ["a"]))[0],
    events: async () => joinReaders(unpackByReader((await self.thread())?.segments ?? [])),
    sizes: async () => (await self.thread()).segments.map(({ events }) => countPackedEvents(events)),
  };
  for (const update of updates) await self.write(update);
  return self;
}

describe("an append", () => {
  test("leaves what was written before as it is, and small ones share a segment", async () => {
    const held = await archive({ events: replies(0, 5000) });
    for (let at = 5000; at < 5010; at += 2) await held.write({ events: replies(at, at + 2), mode: "append" });
    expect(await held.sizes()).toEqual([5000, 10]);
    expect(await held.events()).toEqual(replies(0, 5010));
  });

  test("is also what a file costs that is rewritten whole as it grows", async () => {
    const held = await archive({ events: replies(0, 5000) }, { events: replies(0, 5003) });
    expect(await held.sizes()).toEqual([5000, 3]);
    expect([...(await held.write({ events: replies(0, 5003) }))]).toEqual([]);
  });

  test("that two processes both made counts once", async () => {
    const more = { events: replies(300, 600), mode: "append" };
    expect(await (await archive({ events: replies(0, 300) }, more, more)).events()).toEqual(replies(0, 600));
  });
});

describe("a newer reader", () => {
  const gone = event(1, 10);
  const misread = event(2, 20, "prompt");
  const invented = event(3, 30);
  const right = event(4, 40);
  const older = { events: [gone, misread, invented, right] };
  const corrected = event(9, 20, "wake");

  test("takes back what the file still holds, and leaves what has gone from it", async () => {
    const held = await archive(older, {
      events: [corrected, right],
      recordTimesMs: [20, 30, 40],
      reader: 2,
      source: "new",
    });
    expect(await held.events()).toEqual([gone, corrected, right]);
    expect((await held.thread()).source).toBe("new");
  });

  test("leaves a record that has gone from the middle of the file", async () => {
    const held = await archive(older, { events: [gone, right], recordTimesMs: [10, 40], reader: 2 });
    expect(await held.events()).toEqual(older.events);
  });

  test.each([
    ["start", 2, 4],
    ["end", 0, 2],
  ])(
    "leaves a turn that has gone from the file's %s, though it shares a stamp with what stays",
    async (_, from, to) => {
      const turns = [event(1, 10, "prompt"), event(2, 60), event(3, 60, "prompt"), event(4, 90)];
      const left = turns.slice(from, to);
      const held = await archive(
        { events: turns },
        { events: left, recordTimesMs: left.map(({ atMs }) => atMs), reader: 2 },
      );
      expect(await held.events()).toEqual(turns);
    },
  );

  test("takes back an event that shares its stamp with one that stays, where nothing has gone", async () => {
    const held = await archive(
      { events: [gone, event(7, 40), right] },
      { events: [gone, right], recordTimesMs: [10, 40, 40], reader: 2 },
    );
    expect(await held.events()).toEqual([gone, right]);
  });

  test("is right also when the older reading comes later, from another store", async () => {
    const held = await archive({ events: [corrected, right], reader: 2 }, { events: [gone, misread, right] });
    expect(await held.events()).toEqual([gone, corrected, right]);
  });

  test("removes a thread that was all a mistake", async () => {
    const held = await archive(older, { events: [], recordTimesMs: [10, 20, 30, 40], reader: 2, mode: "retract" });
    expect(await held.thread()).toBeUndefined();
  });
});

describe("packing", () => {
  test("keeps any field that an event has, with no word of it in the packer", () => {
    const fields = fc.dictionary(fc.constantFrom("tool", "novel", "other"), fc.constantFrom("a", "b", 0, true), {
      noNullPrototype: true,
    });
    const stamp = fc.record({
      key: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
      atMs: fc.nat(),
      ref: fc.nat(2 ** 24),
      kind: fc.constantFrom("call", "result", "reply"),
    });
    fc.assert(
      fc.property(fc.array(fc.tuple(stamp, fields)), (parts) => {
        const events = parts.map(([own, more]) => ({ ...own, ...more }));
        expect(unpackEvents(packEvents(events))).toEqual(events);
      }),
    );
  });

  test("with damaged bytes gives events or says that the store is damaged, and a cut is always noticed", () => {
    const random = new Random(3);
    const packed = packEvents(Array.from({ length: 9 }, (_, at) => ({ ...event(at, at), tool: `t${at % 3}` })));
    const outcomeOf = (bytes, format) => {
      try {
        return unpackEvents(bytes, format).every(({ kind }) => typeof kind === "string") ? "events" : "nonsense";
      } catch ({ code }) {
        return code;
      }
    };
    const outcomes = Array.from({ length: 5000 }, () => outcomeOf(damaged(packed, random), random.pick([1, 2, 2])));
    expect(new Set(outcomes)).toEqual(new Set(["events", "SQLITE_CORRUPT"]));
    for (const length of packed.keys()) expect(outcomeOf(packed.subarray(0, length))).toBe("SQLITE_CORRUPT");
  });

  test("reads the released format, and refuses a newer one", () => {
    const current = packEvents([{ ...event(1, 2), traits: { chars: 3 } }]);
    const packed = Buffer.concat([current.subarray(0, 24), current.subarray(27)]);
    expect(unpackEvents(packed, 1)).toEqual([{ ...event(1, 2), features: { chars: 3 } }]);
    expect(() => unpackEvents(packed, 99)).toThrow("newer nem");
  });
});
