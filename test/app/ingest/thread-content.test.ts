import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { linesOf } from "../../../fixtures/builders/log.js";
import { copilotRecord, openCodeExport, openCodePrompt, openCodeStep } from "../../../fixtures/builders/others.js";
import { claude, codex, machine } from "../../support/machine.js";
import { repositoryIn } from "../../support/repository.js";
import { describeOpeners } from "../../support/stored-events.js";

/** The openers that are stored once a file has been imported at each of these stages. */
async function importStages(chat, stages, home = machine()) {
  for (const text of stages) await home.text(["import", home.write("file.jsonl", text)]);
  return describeOpeners(home.store, chat);
}

/** The same is stored whether the file is read whole or line by line. */
async function expectOpeners(chat, text, expected) {
  const lines = text.split(/(?<=\n)/);
  const stages = lines.map((_, index) => lines.slice(0, index + 1).join(""));
  expect(await importStages(chat, [text])).toEqual(expected);
  expect(await importStages(chat, stages)).toEqual(expected);
}

test("Claude Code: each opener outside the first repository says where it is", async () => {
  const chat = claude("c").turn(0, 5).moveTo("/code/web", "login");
  chat.prompt(9).call(1, "AskUserQuestion").result(3).moveTo("/code/api").reply(1).turn(9, 5);
  await expectOpeners("c", chat.text, [
    "prompt - main",
    "prompt /code/web login",
    "answer /code/web login",
    "prompt - main",
  ]);
});

test("Claude Code: the first repository's branch is not taken for another's", async () => {
  const chat = claude("c", { branch: "fix" }).turn(0, 5);
  chat.moveTo("/code/api/src", "fix").turn(9, 5).moveTo("/code/web", "fix").turn(9, 5);
  await expectOpeners("c", chat.text, ["prompt - fix", "prompt /code/api/src fix", "prompt /code/web -"]);
});

test("a subfolder and a worktree of the first repository are no visit, and a repository inside it is", async () => {
  const home = machine();
  const { cwd } = repositoryIn(home, "api");
  const inner = repositoryIn(home, "api/vendor/lib").cwd;
  mkdirSync(`${cwd}/src`);
  const chat = claude("c", { cwd }).turn(0, 5);
  for (const folder of [`${cwd}/src`, `${cwd}/.claude/worktrees/gone`, inner]) chat.moveTo(folder).turn(9, 5);
  expect(await importStages("c", [chat.text], home)).toEqual([
    ...Array(3).fill("prompt - main"),
    `prompt ${inner} main`,
  ]);
});

test("the recorded repository of a worktree that has gone holds for its subfolders alone", async () => {
  const chat = claude("c", { cwd: "/scratch/tree" });
  chat.bookkeeping({ type: "worktree-state", worktreeSession: { originalCwd: "/code/api" } }).turn(0, 5);
  for (const folder of ["/scratch/tree/src", "/code/api", "/code/web"]) chat.moveTo(folder).turn(9, 5);
  await expectOpeners("c", chat.text, [...Array(3).fill("prompt - main"), "prompt /code/web main"]);
});

test("Codex: a turn's context places its start too, and the header's branch stays behind", async () => {
  const chat = codex("c").prompt(0).reply(5).moveTo("/code/web").prompt(9).reply(5).prompt(9).reply(5);
  chat.moveTo("/code/api").prompt(9).reply(5);
  const atHome = ["begin - main", "prompt - main"];
  const away = ["begin /code/web -", "prompt /code/web -"];
  await expectOpeners("c", chat.text, [...atHome, ...away, ...away, ...atHome]);
});

test("Codex: an old client writes the context after the prompt", async () => {
  const chat = codex("c").said(0, "one").record(0, "turn_context", { cwd: "/code/api" }).say(5);
  chat.said(9, "two").record(0, "turn_context", { cwd: "/code/web" }).say(5);
  await expectOpeners("c", chat.text, ["prompt - main", "prompt /code/web -"]);
});

test("Copilot CLI: a change of context, and a resume in another folder", async () => {
  const turn = (seconds) => [
    copilotRecord(seconds, "user.message", { content: "fix it" }),
    copilotRecord(seconds + 5, "assistant.message", { content: "Done." }),
  ];
  const text = linesOf(
    copilotRecord(0, "session.start", { sessionId: "c", context: { cwd: "/code/api", branch: "main" } }),
    ...turn(0),
    copilotRecord(10, "session.context_changed", { cwd: "/code/web/src", gitRoot: "/code/web", branch: "login" }),
    ...turn(20),
    copilotRecord(30, "session.resume", { context: { cwd: "/code/docs" } }),
    ...turn(40),
  );
  await expectOpeners("c", text, [
    "prompt - main",
    "prompt /code/web login",
    "restart /code/docs -",
    "prompt /code/docs -",
  ]);
});

test("Qwen Code: each record names its folder", async () => {
  const records = ["/code/api", "/code/web"].flatMap((cwd, turn) =>
    ["user", "assistant"].map((type, second) => ({
      type,
      cwd,
      sessionId: "c",
      uuid: `${turn} ${type}`,
      timestamp: `2026-03-09T10:0${turn}:0${second}Z`,
      message: { parts: [{ text: "words" }] },
    })),
  );
  await expectOpeners("c", linesOf(...records), ["prompt - -", "prompt /code/web -"]);
});

test("OpenCode: a prompt is placed by the reply to it", async () => {
  const turn = (seconds, cwd) => [
    openCodePrompt(seconds),
    openCodeStep(seconds, seconds + 5, { finish: "stop", path: { cwd, root: "/" } }),
  ];
  const text = JSON.stringify(openCodeExport([...turn(0, "/code/api"), ...turn(60, "/code/web")]));
  expect(await importStages("ses_1", [text])).toEqual(["prompt - -", "prompt /code/web -"]);
});
