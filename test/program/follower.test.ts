/** The background follower, as a process that hooks start. These tests run on the real clock. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findFollower } from "../../src/app/live/follower-process.js";
import { isProcessGone } from "../../src/platform/processes/inspect.js";
import { listenIn } from "../support/listener.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

const until = (look) => vi.waitUntil(look, { timeout: 60_000, interval: 50 });
const untilGone = (pid) => until(() => isProcessGone(pid, undefined));

/** A machine on the real clock. Each follower that the test has waited for is gone when the test is. */
function liveMachine(...transcripts) {
  const home = machine(...transcripts);
  delete home.env.NEM_NOW;
  const seen = new Set();
  onTestFinished(async () => {
    for (const pid of seen) if (!isProcessGone(pid, undefined)) process.kill(pid, "SIGKILL");
    await Promise.all([...seen].map(untilGone));
  });
  const payload = (chat, event, more) =>
    JSON.stringify({
      session_id: chat.id,
      transcript_path: home.path(chat.path),
      cwd: "/code/api",
      hook_event_name: event,
      ...more,
    });
  return Object.assign(home, {
    payload,
    async fire(chat, event, more, variables) {
      const done = await home.save(chat).spawn("hook", { input: payload(chat, event, more), ...variables });
      expect(done).toMatchObject({ status: 0, stdout: "", stderr: "" });
    },
    async follower(otherThan) {
      const pid = await until(() => {
        const found = findFollower(home.host())?.pid;
        return found !== otherThan && found;
      });
      seen.add(pid);
      return pid;
    },
  });
}

const justBegun = (id = "chat-1") => claude(id, { start: Date.now() - 30_000 }).prompt(0);
/** Its question has stood long enough to be told at once. */
const asking = (id) => justBegun(id).call(1, "AskUserQuestion");
const recordOf = (home, chat) => JSON.parse(readFileSync(home.path(`nem/etas/chat-${chat.id}.json`), "utf8"));

function history() {
  const past = claude("past", { start: Date.now() - 86_400_000 });
  for (let turn = 0; turn < 30; turn++) past.turn(60, 40 + turn);
  return past;
}

test("hooks alone keep the history, give the record a window, and serve the status line", async () => {
  const startMs = Date.now();
  const chat = claude("chat-1", { start: startMs }).prompt(0);
  const home = liveMachine(history());
  await Promise.all([1, 2, 3].map(() => home.fire(chat, "UserPromptSubmit", { prompt: "go" })));
  const pid = await home.follower();
  await until(() => recordOf(home, chat).window);
  expect((await home.total("--no-sync")).turns).toBe(30);
  expect((await home.json("doctor")).follower).toEqual({ pid, since: expect.any(String) });

  const line = async () => (await home.save(chat).spawn("statusline", { input: home.payload(chat) })).stdout;
  expect(await line()).toMatch(/^working \w+ · \w+-\w+ left\n$/);
  // No hook tells of this, so the line must not print what the follower wrote before it.
  chat.call((Date.now() - startMs) / 1000, "AskUserQuestion");
  expect(await line()).toMatch(/^needs input/);
  expect(await home.follower()).toBe(pid);
});

test.runIf(process.platform === "linux")(
  "it has nothing of the agent's: no key, chat, descriptor or folder",
  async () => {
    const chat = justBegun();
    const home = liveMachine(chat);
    const lock = openSync(home.write("agent.lock", ""), "r");
    const env = {
      ...home.env,
      ANTHROPIC_API_KEY: "secret",
      CLAUDE_CODE_SESSION_ID: chat.id,
      CODEX_HOME: home.path("codex"),
    };
    const stdio = ["pipe", ...Array(99).fill("ignore"), lock];
    const hook = spawn(NODE, [PROGRAM, "hook"], { env, cwd: home.home, stdio });
    hook.stdin.end(home.payload(chat, "UserPromptSubmit"));
    await once(hook, "close");
    closeSync(lock);

    const folder = `/proc/${await home.follower()}`;
    const names = readFileSync(`${folder}/environ`, "utf8").match(/[^\0=]+(?==)/g);
    expect(names.sort()).toEqual(["CODEX_HOME", "HOME", "NEM_HOME", "PATH", "TZ"]);
    expect(readlinkSync(`${folder}/cwd`)).toBe(home.env.NEM_HOME);
    expect(existsSync(`${folder}/fd/100`)).toBe(false);
  },
);

describe("it exits", () => {
  test.each([
    ["with its data folder", (home) => renameSync(home.env.NEM_HOME, home.path("gone"))],
    ["when background is turned off", (home) => home.text("config background false")],
    ["on setup --undo", (home) => home.text("setup --undo --yes")],
    [
      "when a newer nem has migrated the store",
      (home) => new Database(home.store).exec("insert into kysely_migration values ('9999', '')").close(),
    ],
  ])("%s", async (reason, cause) => {
    const home = liveMachine();
    await home.fire(justBegun(), "UserPromptSubmit");
    const pid = await home.follower();
    await until(() => existsSync(home.path("nem/follower/statuses.json")));
    await cause(home);
    await untilGone(pid);
    expect(findFollower(home.host())).toBeUndefined();
    expect(existsSync(home.env.NEM_HOME)).toBe(!reason.includes("data folder"));
  });

  test("when nem is replaced, and the very next hook starts the new one", async () => {
    const chat = justBegun();
    const home = liveMachine(chat);
    cpSync(dirname(PROGRAM), home.path("install/dist"), { recursive: true });
    symlinkSync(resolve("node_modules"), home.path("install/node_modules"));
    const fire = () => {
      const hook = spawn(NODE, [home.path("install/dist/nem.cjs"), "hook"], { env: home.env });
      hook.stdin.end(home.payload(chat, "UserPromptSubmit"));
      return once(hook, "close");
    };
    await fire();
    const old = await home.follower();
    const program = home.path("install/dist/follower.cjs");
    cpSync(program, `${program}.new`);
    renameSync(`${program}.new`, program);
    await fire();
    await home.follower(old);
    await untilGone(old);
  });
});

test("it outlasts a broken config, a locked store and a moved store, and then tells what it has missed", async () => {
  const home = liveMachine();
  const told = listenIn(home);
  const chatsTold = () => told().map(({ chat }) => chat);
  const config = readFileSync(home.path("nem/config.json"), "utf8");
  await home.fire(justBegun(), "UserPromptSubmit");
  const pid = await home.follower();

  home.write("nem/config.json", "{ nonsense");
  home.save(asking("first"));
  await until(() => existsSync(home.path("nem/hook.log")));
  home.write("nem/config.json", config);
  await until(() => chatsTold().includes("first"));
  expect(await home.text("doctor")).toMatch(/Running as process.*follower: .*config\.json/s);

  const lock = new Database(home.store).exec("begin immediate");
  await home.fire(justBegun("second"), "PermissionRequest", { tool_name: "Bash" });
  expect(recordOf(home, { id: "second" }).state).toBe("needs-input");
  lock.close();
  await until(() => chatsTold().includes("second"));

  await until(() => !existsSync(`${home.store}-wal`));
  renameSync(home.store, home.path("aside.db"));
  home.save(asking("third"));
  await until(() => chatsTold().includes("third"));
  expect(chatsTold()).toEqual(["first", "second", "third"]);
  expect(await home.follower()).toBe(pid);
});

test("a history too large to read in passing is read by a second process, which ends", async () => {
  const past = history();
  const chat = justBegun();
  const home = liveMachine(past);
  appendFileSync(home.path(past.path), `${JSON.stringify({ type: "summary", summary: "x".repeat(17 * 2 ** 20) })}\n`);
  await home.fire(chat, "UserPromptSubmit");
  await home.follower();
  await until(() => recordOf(home, chat).window);
  const db = new Database(home.store, { readonly: true });
  expect(db.prepare("select count(model_s) as turns from nem_turns").get()).toEqual({ turns: 30 });
  db.close();
});

test.each([
  ["background is off", { background: false }, {}],
  ["CI is set", {}, { CI: "true" }],
  ["the run is headless", {}, { CLAUDE_CODE_ENTRYPOINT: "sdk-ts" }],
])("where %s, the hook does the round itself", async (_, settings, variables) => {
  const home = liveMachine();
  const told = listenIn(home, settings);
  await home.fire(asking("chat-1"), "PreToolUse", { tool_name: "AskUserQuestion" }, variables);
  expect(told()).toMatchObject([{ kind: "needs-input" }]);
  expect(existsSync(home.path("nem/follower"))).toBe(false);
});
