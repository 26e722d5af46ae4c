import { expect, test } from "vitest";
import { openStore, spanForChats } from "../src/index.js";
import { twoTurns } from "./support/histories.js";
import { machine } from "./support/machine.js";

test("the library gives the span of some chats", async () => {
  const nem = machine(twoTurns("a"), twoTurns("b"));
  await nem.text("import");
  const store = await openStore(nem.env.NEM_HOME);
  expect(await spanForChats(store, ["a", "b", "a", "none"])).toMatchObject({
    activeMs: 220_000,
    wallMs: 110_000,
    sessions: 2,
  });
  expect((await spanForChats(store, ["a"], { waitCapMs: 0 })).activeMs).toBe(50_000);
  await store.close();
});
