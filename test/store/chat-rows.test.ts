import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { imported } from "../support/histories.js";
import { claude, machine } from "../support/machine.js";

function longChat() {
  const chat = claude();
  for (let turn = 0; turn < 80; turn++) chat.prompt(30).tool(5, "Read").reply(5);
  return chat;
}

test("an append writes the last turns' rows, and not the whole chat's", async () => {
  const chat = longChat();
  const nem = await imported(chat);
  const store = new Database(nem.store);
  onTestFinished(() => store.close());
  store.exec(
    "create table written (ordinal); create trigger spy after insert on turns begin insert into written values (new.ordinal); end",
  );
  expect((await nem.save(chat.turn(30, 7)).json("import")).turns).toBe(1);
  expect(store.prepare("select ordinal from written").pluck().all()).toEqual([78, 79, 80]);
  expect(await nem.json("stats")).toEqual(await machine(chat).json("stats"));
});

test("a late subagent changes the rows of an early turn", async () => {
  const [chat, subagent] = [longChat(), claude("chat-1", { agent: "a" }).prompt(32).reply(2)];
  const nem = await imported(chat);
  expect((await nem.save(subagent).total()).messages).toBe(80 * 4 + 2);
  expect(await nem.json("stats")).toEqual(await machine(chat, subagent).json("stats"));
});
