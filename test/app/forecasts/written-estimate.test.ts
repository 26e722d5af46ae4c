import { expect, test } from "vitest";
import { second, yesterday } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

test("an estimate of a chat follows its written record, until the chat has moved on", async () => {
  const chat = claude().prompt(0).call(5, "Bash");
  const home = machine(yesterday(), chat).at(second(30));
  await home.text("eta write --chat chat-1 --phase review --state needs-input");
  expect((await home.json("estimate chat-1")).needs_input).toBe(true);
  expect(await home.text("estimate chat-1")).toMatch(/^It needs your input now\./);
  await home.at(second(40)).text("eta write --chat chat-1 --phase review --state working --min 20 --max 40");
  expect(await home.at(second(100)).json("estimate chat-1")).toMatchObject({ p10_s: 1140, p90_s: 2340 });
  home.save(chat.result(100).reply(1)).at(second(110));
  expect((await home.json("estimate chat-1")).about).toBe("next-turn");
});
