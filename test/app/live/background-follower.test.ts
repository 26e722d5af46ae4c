/** The background follower in this process, on a clock that the test moves. */

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { selectFollowerVariables } from "../../../src/app/host.js";
import { readHookReport } from "../../../src/app/ingest/hook-reports.js";
import { spool } from "../../../src/app/ingest/spool.js";
import { followInBackground } from "../../../src/app/live/background-follower.js";
import { followerFile, modifiedAtMs, stopFollower, wakeFollower } from "../../../src/app/live/follower-process.js";
import { readSavedStatuses } from "../../../src/app/live/saved-statuses.js";
import { SOURCES } from "../../../src/sources/index.js";
import { listenIn } from "../../support/listener.js";
import { claude, machine } from "../../support/machine.js";

const until = (look) => vi.waitUntil(look, { timeout: 30_000, interval: 10 });

function following(settings, ...chats) {
  const home = machine(...chats);
  delete home.env.NEM_NOW;
  const told = listenIn(home, settings);
  let aheadMs = 0;
  const now = () => Date.now() + aheadMs;
  const host = { ...home.host(), now, systemNow: now };
  const { dataFolder } = host;
  mkdirSync(home.path("nem/follower"));
  const exit = followInBackground(host);
  onTestFinished(async () => {
    stopFollower(dataFolder);
    wakeFollower(dataFolder);
    await exit;
  });
  /** Waits for a look that begins after this call. */
  const look = async () => {
    const askedAtMs = now();
    await until(() => {
      wakeFollower(dataFolder);
      return modifiedAtMs(followerFile(dataFolder, "statuses")) > askedAtMs;
    });
  };
  return {
    home,
    host,
    exit,
    look,
    kinds: () => told().map(({ kind }) => kind),
    jump(seconds) {
      aheadMs += seconds * 1000;
    },
    /** Lets time pass with the follower awake. */
    async pass(seconds) {
      for (let left = seconds; left > 0; left -= 50) {
        aheadMs += Math.min(left, 50) * 1000;
        await look();
      }
    },
    report(chat, event, more) {
      const payload = { session_id: chat.id, hook_event_name: event, cwd: "/code/api", ...more };
      spool(dataFolder, "hooks", `${now()}-${event}`, readHookReport(payload, host, { atMs: now(), nonce: event }));
    },
  };
}

const begun = (id = "chat-1") => claude(id, { start: Date.now() }).prompt(0);

test("it stays while a chat is asking, and exits 10 minutes after the last has stopped", async () => {
  const chat = begun().call(0, "AskUserQuestion");
  const { home, host, exit, look, jump } = following({}, chat);
  await look();
  jump(3600);
  await look();
  home.save(chat.result(3599).reply(0));
  await look();
  jump(601);
  await exit;
  expect(existsSync(followerFile(host.dataFolder, "claim"))).toBe(false);
  // What it leaves serves the status line, until there is news.
  expect(await readSavedStatuses(host, chat.id, home.path(chat.path))).toMatchObject([{ state: "ready" }]);
});

test("a sleep is no silence, until the agent has had time to show life", async () => {
  const { look, jump, pass, kinds } = following({}, begun().tool(0, "Read"));
  await look();
  jump(1800);
  await look();
  await pass(250);
  expect(kinds()).toEqual([]);
  await pass(60);
  await until(() => kinds().length > 0);
  expect(kinds()).toEqual(["silent"]);
});

test("a turn is not told as done while another's Stop hook may send it back, and is told once it is over", async () => {
  const chat = begun();
  const { home, host, look, pass, report, kinds } = following({ notify_done_after: "10s" }, chat);
  const says = (status) => {
    const session = { sessionId: chat.id, status, statusUpdatedAt: host.now() };
    home.write(`.claude/sessions/${process.pid}.json`, JSON.stringify(session));
  };
  says("busy");
  report(chat, "UserPromptSubmit", { prompt: "go" });
  await pass(30);
  home.save(chat.reply(30));
  report(chat, "Stop");
  await pass(20);
  expect(kinds()).toEqual([]);
  says("idle");
  await look();
  await until(() => kinds().length > 0);
  await pass(60);
  expect(kinds()).toEqual(["done"]);
});

test("whoever relies on notices is told when none can come", async () => {
  const { home, look, jump, kinds } = following({}, begun());
  await look();
  home.write("nem/config.json", readFileSync(home.path("nem/config.json"), "utf8").replace("{", '{"rounding": 1,'));
  await until(() => existsSync(home.path("nem/hook.log")));
  jump(180);
  await until(() => kinds().length > 0);
  expect(kinds()).toEqual(["failed"]);
});

test("the follower is given every variable by which a source finds its files", () => {
  const asked = {};
  const variables = new Proxy({}, { get: (_, name) => void Object.assign(asked, { [name]: "set" }) });
  for (const { places, processes } of SOURCES) {
    places({ home: "/nobody", variables });
    processes?.({ home: "/nobody", variables });
  }
  expect(selectFollowerVariables({ variables: asked })).toEqual(asked);
});
