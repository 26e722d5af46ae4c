import { expect, onTestFinished, test } from "vitest";
import { streamBoards } from "../../../src/app/live/board-feed.js";
import { createHost } from "../../../src/ui/cli/host.js";
import { second } from "../../support/board.js";
import { claude, machine } from "../../support/machine.js";

test("a board that is running follows new work and a new exclude", async () => {
  const chat = claude("a").turn(0, 5);
  const nem = machine(chat, claude("b", { cwd: "/code/web" }).turn(0, 6)).at(second(60));
  const feed = streamBoards(
    createHost({ home: nem.home, variables: nem.env, cwd: nem.home, programUrl: new URL("file:///") }),
    {},
  );
  onTestFinished(() => feed.return());
  const next = async () => (await feed.next()).value.data.chats.map(({ chat, state }) => `${chat} ${state}`);
  expect(await next()).toEqual(["a ready", "b ready"]);
  nem.save(chat.prompt(5)).write("nem/config.json", '{"exclude": ["web"]}');
  expect(await next()).toEqual(["a working"]);
});
