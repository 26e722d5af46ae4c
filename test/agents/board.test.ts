/** At each step of a real client: the board, the pane and the notices. */

import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CLAUDE_CODE, CODEX, CODEX_ALONE, openDesk } from "./desk.js";
import { killProcesses } from "./processes.js";

/** It runs until the test writes the file. */
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.2; done`;
const ENDLESS_COMMAND = "tail -f README.md";
const CRASHED = { state: "ready", reason: "crashed", alive: false, pane: null };
const INTERRUPTED = { state: "ready", reason: "interrupted" };
const LONG = { timeout: 400_000 };

describe.each([CLAUDE_CODE, CODEX, CODEX_ALONE])("$name", LONG, (client) => {
  test("a permission that is approved, one that is refused, and Esc", async () => {
    const desk = await openDesk();
    const chat = await desk.openChat(client, "alpha");
    await chat.requestPermission(await chat.prompt("Run it"), waitFor("go"));
    await chat.tells("needs-input");
    expect(desk.readNotices()[0].message).toContain("Bash");

    await chat.terminal.press(client.approveKey);
    await chat.shows({ state: "working", tool: null });
    desk.home.write("work/go", "");
    await chat.requestPermission(await chat.nextRequest(), "true");
    await chat.tells("needs-input");
    await chat.terminal.press("Escape");
    await chat.shows(INTERRUPTED);

    await chat.finish(await chat.prompt("Say hello"), "Hello.");
    await chat.prompt("Think");
    await chat.terminal.press("Escape");
    await chat.shows(INTERRUPTED);
    await desk.expectNoOtherNotice();
  });

  test("a question, a compaction and `/clear`", async () => {
    const desk = await openDesk();
    const chat = await desk.openChat(client, "alpha");
    (await chat.prompt("Ask me"))(client.question);
    // Codex works on after a question, and takes the next prompt for the answer.
    if (client.source === "codex") (await chat.nextRequest())({ text: "I have asked." });
    await chat.terminal.shows("Which colour?");
    await chat.shows({ state: "needs-input", reason: "question" });
    await chat.tells("needs-input");
    if (client.source === "codex") await chat.terminal.submit("Red");
    else await chat.terminal.press("Enter");
    const answer = await chat.nextRequest();
    await chat.shows({ state: "working" });
    await chat.finish(answer, "Red it is.");

    await chat.terminal.submit("/compact");
    const summarize = await chat.nextRequest();
    await chat.shows({ state: "working" });
    summarize(client.summary("alpha"));
    await chat.terminal.shows(/compacted/i);
    await chat.shows({ state: "ready", reason: "done" });

    await chat.terminal.submit("/clear");
    await chat.leavesBoard();
    await desk.expectNoOtherNotice();
  });

  test("a compaction that a full context forces", async () => {
    const desk = await openDesk();
    const chat = await desk.openChat(client, "alpha");
    await chat.finish(await chat.prompt("Say hello"), "Hello.", { tokens: 990_000 });
    const summarize = await chat.prompt("Go on");
    await chat.terminal.shows(/compacting/i);
    summarize(client.summary("alpha"));
    const answer = await chat.nextRequest();
    await chat.shows({ state: "working" });
    await chat.finish(answer, "Back again.");
    await desk.expectNoOtherNotice();
  });

  test("a kill in a command, a resume, a kill at a prompt, and a resume", async () => {
    const desk = await openDesk();
    const chat = await desk.openChat(client, "alpha");
    await chat.requestPermission(await chat.prompt("Follow the file"), ENDLESS_COMMAND);
    await chat.tells("needs-input");
    await chat.terminal.press(client.approveKey);
    await desk.runs(ENDLESS_COMMAND);
    await chat.shows({ state: "working" });
    await killProcesses(desk.home, client.isProcess);
    await chat.shows(CRASHED);
    expect((await desk.home.json("watch --once")).free_s).toBeNull();
    await chat.tells("killed");

    await chat.resume();
    await chat.shows({ state: "ready" });
    await chat.requestPermission(await chat.prompt("Go on"), "true");
    await chat.tells("needs-input");
    await killProcesses(desk.home, client.isProcess);
    await chat.shows(CRASHED);
    await chat.tells("killed");

    await chat.resume();
    await chat.shows({ state: "ready" });
    await chat.finish(await chat.prompt("Go on again"), "Back again.");
    await chat.terminal.close();
    await chat.leavesBoard();
    await desk.expectNoOtherNotice();
  });
});

describe("a window that is closed at a permission prompt", LONG, () => {
  async function closeAtPrompt(client) {
    const desk = await openDesk();
    const chat = await desk.openChat(client, "alpha");
    await chat.requestPermission(await chat.prompt("Run it"), "true");
    await chat.tells("needs-input");
    await chat.terminal.close();
    return { desk, chat };
  }

  test("ends a chat of Claude Code", async () => {
    const { desk, chat } = await closeAtPrompt(CLAUDE_CODE);
    await chat.leavesBoard();
    await chat.resume();
    await chat.finish(await chat.prompt("Go on"), "Back again.");
    await desk.expectNoOtherNotice();
  });

  test("leaves the request with Codex's daemon, which puts it again after a resume", async () => {
    const { desk, chat } = await closeAtPrompt(CODEX);
    await chat.shows(CRASHED);
    await chat.tells("killed");
    await chat.resume();
    await chat.terminal.shows(CODEX.permissionPrompt);
    await chat.shows({ state: "needs-input", reason: "permission" });
    await chat.terminal.press(CODEX.approveKey);
    await chat.finish(await chat.nextRequest(), "Back again.");
    await desk.expectNoOtherNotice();
  });
});

test.each([CLAUDE_CODE, CODEX])("with no hooks, $name leaves the board on `/clear`", LONG, async (client) => {
  const desk = await openDesk({ hasHooks: false });
  const chat = await desk.openChat(client, "alpha");
  await chat.finish(await chat.prompt("Say hello"), "Hello.");
  await chat.terminal.submit("/clear");
  await chat.leavesBoard();
});

test("of two Codex terminals, `/new` in one and closing it leave the other's chat alone", LONG, async () => {
  const desk = await openDesk();
  const first = await desk.openChat(CODEX, "alpha");
  await first.finish(await first.prompt("Say hello"), "Hello.");
  const second = await desk.openChat(CODEX, "bravo");
  await second.finish(await second.prompt("Say hello"), "Hello.");
  // The kernel dates a terminal's input only roughly, and that is how nem tells which of them was typed in.
  await sleep(40_000);

  await first.terminal.submit("/new");
  await first.leavesBoard();
  const third = await desk.openChat(CODEX, "charlie", first.terminal);
  const answer = await third.prompt("Work on");
  await third.terminal.close();
  await third.shows({ state: "working", pane: null });
  await sleep(1000);
  answer({ text: "Nobody is looking." });
  await third.shows({ state: "ready", reason: "done", pane: null });
  await third.tells("done");
  await second.shows({ state: "ready", reason: "done" });
  await desk.expectNoOtherNotice();
});

test("of four chats at once, with no nem terminal open, no notice is missed, false or doubled", LONG, async () => {
  const desk = await openDesk();
  const chats = [];
  const answers = [];
  for (const [client, word] of [
    [CLAUDE_CODE, "alpha"],
    [CODEX, "bravo"],
    [CLAUDE_CODE, "charlie"],
    [CODEX, "delta"],
  ]) {
    const chat = await desk.openChat(client, word);
    chats.push(chat);
    answers.push(await chat.prompt("Begin"));
  }
  const [alpha, bravo, charlie, delta] = chats;
  const { follower } = await desk.home.json("doctor");

  await Promise.all(chats.map((chat, index) => chat.requestPermission(answers[index], waitFor(`go-${index}`))));
  await Promise.all(chats.map((chat) => chat.tells("needs-input")));

  await alpha.terminal.press(CLAUDE_CODE.approveKey);
  await bravo.terminal.press(CODEX.approveKey);
  await Promise.all([alpha, bravo].map((chat) => chat.shows({ state: "working" })));
  await Promise.all([charlie, delta].map((chat) => chat.shows({ state: "needs-input" })));

  await Promise.all([charlie.kill(), delta.kill()]);
  await Promise.all([charlie, delta].map((chat) => chat.shows(CRASHED)));
  await Promise.all([charlie, delta].map((chat) => chat.tells("killed")));
  await Promise.all([alpha, bravo].map((chat) => chat.shows({ state: "working" })));

  for (const index of [0, 1]) desk.home.write(`work/go-${index}`, "");
  await Promise.all([alpha, bravo].map(async (chat) => chat.finish(await chat.nextRequest(), "All done.")));

  await desk.expectNoOtherNotice();
  expect(desk.readNotices().map(({ kind }) => kind)).toEqual([
    ...["needs-input", "needs-input", "needs-input", "needs-input"],
    ...["killed", "killed", "done", "done"],
  ]);
  expect((await desk.home.json("doctor")).follower).toEqual(follower);
});
