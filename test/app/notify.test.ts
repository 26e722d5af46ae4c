import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { second } from "../support/board.js";
import { headless } from "../support/headless-runs.js";
import { listenIn } from "../support/listener.js";
import { claude, machine } from "../support/machine.js";

const look = (home, seconds) => home.at(second(seconds)).run("watch --once --notify");
const atLimit = (chat) =>
  chat.record(
    1,
    { type: "assistant", message: { model: "<synthetic>" } },
    { isApiErrorMessage: true, error: "rate_limit", quotaLimits: { resetsAt: second(7200) / 1000 } },
  );

test("each question, stall, limit and silence is told once, and a chat that is only ready is not", async () => {
  const asks = claude("asks").prompt(0).title("$(touch x)\u001b[31m").call(1, "AskUserQuestion");
  const home = machine(
    asks,
    claude("ready").turn(0, 5),
    claude("silent").prompt(0).tool(1, "Read"),
    atLimit(claude("limit").prompt(0)),
    atLimit(headless("run")),
  );
  const told = listenIn(home);
  await Promise.all([look(home, 600), home.spawn("watch --once --notify")]);
  await look(home, 660);
  expect(
    told()
      .map(({ chat, kind }) => `${chat} ${kind}`)
      .sort(),
  ).toEqual(["asks needs-input", "limit limit", "run limit", "silent silent"]);
  expect(told()).toContainEqual({
    kind: "needs-input",
    chat: "asks",
    project: "api",
    message: "api ($(touch x)) needs input.",
  });

  await look(home.save(asks.result(700).call(5, "AskUserQuestion")), 720);
  expect(told().slice(4)).toMatchObject([{ chat: "asks" }]);
});

test("what could not be told shows in doctor, and is told later, also once it has left the board", async () => {
  const home = machine(headless().call(1, "Bash").exit(1, 1));
  const [told, down] = [listenIn(home), home.write("down", "")];
  expect(await look(home, 60)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("will be tried again: sh ended with status 1"),
  });
  expect(await home.text("doctor")).toMatch(/1 notification could not be sent yet.*status 1/s);
  expect((await home.run("doctor --test-notify")).status).toBe(1);
  rmSync(down);
  await look(home, 100_000);
  expect(await home.json("doctor --test-notify")).toMatchObject({
    notify: { waiting: 0, problem: null, test: "sent" },
  });
  expect(told().map(({ kind }) => kind)).toEqual(["killed", "test"]);
});

test.each([
  ['"notify-send hello"', "must be a program and its arguments"],
  ['["no-such-program"]', "cannot run no-such-program"],
])("a notify_command of %s is explained", async (command, cause) => {
  const home = machine(claude().prompt(0).call(1, "AskUserQuestion"));
  home.write("nem/config.json", `{"notify_command": ${command}}`);
  expect((await look(home, 60)).stderr).toContain(cause);
});

test("no part of a notice holds a control character, or one that changes the direction of text", async () => {
  const chat = claude("a\u2066b", { cwd: "/code/api\u202e\u0007" })
    .prompt(0)
    .title("x\u200fy")
    .call(1, "AskUserQuestion");
  const home = machine(chat);
  const told = listenIn(home);
  await look(home, 60);
  expect(told()).toMatchObject([{ chat: "a\ufffdb", project: "api\ufffd\ufffd" }]);
  expect(told()[0].message).toBe("api\ufffd\ufffd (xy) needs input.");
});
