import fc from "fast-check";
import { expect, test } from "vitest";
import { assignSharedHistory } from "../../src/core/forks.js";

/** Each chat copies the start of an earlier one, and goes on by itself. */
const family = fc
  .array(fc.tuple(fc.nat(), fc.nat(), fc.integer({ min: 1, max: 5 })), { minLength: 1, maxLength: 12 })
  .map((steps) => {
    const chats = [];
    let key = 0;
    for (const [parent, copied, own] of steps) {
      const from = chats[parent % chats.length]?.main ?? [];
      const added = Array.from({ length: own }, () => ({ key: ++key, atMs: key, kind: key % 2 ? "prompt" : "reply" }));
      chats.push({
        id: `chat-${chats.length}`,
        fork: chats.length > 0,
        main: [...from.slice(0, copied % (from.length + 1)), ...added],
      });
    }
    return chats;
  });

test("each event of a family of forks has one owner, in whatever order they come", () => {
  fc.assert(
    fc.property(family, (chats) => {
      const inheritance = assignSharedHistory(chats);
      const owned = chats.flatMap(({ id, main }) =>
        main.filter((_, at) => !inheritance.get(id).some(([from, to]) => from <= at && at < to)),
      );
      expect(owned.map(({ key }) => key).sort()).toEqual(
        [...new Set(chats.flatMap(({ main }) => main.map(({ key }) => key)))].sort(),
      );
      expect(assignSharedHistory(chats.toReversed())).toEqual(inheritance);
    }),
  );
});
