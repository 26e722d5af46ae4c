import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { second } from "../../support/board.js";
import { listenIn } from "../../support/listener.js";
import { claude, machine } from "../../support/machine.js";

const NAME = "9 Mar 10:00 · fix/dates · commit 3f2a1bc";

const asking = () =>
  claude("a", { branch: "fix/dates" }).prompt(0).commit(5, "3f2a1bc").reply(5).prompt(5).call(1, "AskUserQuestion");

test("an untitled chat has one name in the terminal and in a notice, and a null title in JSON", async () => {
  const home = machine(asking()).at(second(60));
  const told = listenIn(home);
  for (const command of ["stats --by chat", "profile --by chat", "timeline", "timeline a", "watch --once --notify"])
    expect(await home.text(command, { COLUMNS: "240" }), command).toContain(NAME);
  expect(told()).toMatchObject([{ message: `api (${NAME}) needs input.` }]);
  expect((await home.json("watch --once")).chats).toMatchObject([{ title: null, chat_name: NAME }]);
});

test("a hidden title is in no name, and the HTML report has no branch in its place", async () => {
  const home = machine(asking().title("Secret plan")).at(second(60));
  await home.text("import");
  home.write("nem/config.json", '{"store_titles": false}');
  expect((await home.json("watch --once")).chats).toMatchObject([{ chat_name: NAME }]);
  await home.text(`report --out ${home.path("report.html")}`);
  expect(readFileSync(home.path("report.html"), "utf8")).not.toMatch(/Secret plan|fix\/dates|3f2a1bc/);
});

test("a name tells nothing of the chat's work in another project", async () => {
  const chat = claude("a", { branch: "api-work" }).turn(0, 60).moveTo("/code/web", "web-work");
  const resident = claude("b", { cwd: "/code/web", start: "2026-03-08T10:00:00Z" }).turn(0, 60);
  const home = machine(chat.prompt(5).commit(5, "3f2a1bc").reply(5), resident);
  const list = (project) => home.text(`stats ${project} --by chat`, { COLUMNS: "240" });
  expect(await list("api")).toMatch(/9 Mar 10:00 · api-work(?! ·)/);
  expect(await list("web")).toMatch(/9 Mar 10:00(?! ·)/);
});

test("HEAD is no branch, in a chat's name or on the board", async () => {
  const home = machine(claude("a", { branch: "HEAD" }).prompt(0).call(1, "AskUserQuestion")).at(second(60));
  expect((await home.json("watch --once")).chats).toMatchObject([{ chat_name: "9 Mar 10:00", branch: null }]);
});
