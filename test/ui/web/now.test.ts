import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHROMIUM, drawn, VIEWS } from "../../../fixtures/browser.js";
import { hook, second } from "../../support/board.js";
import { claude, codex, machine, NODE } from "../../support/machine.js";
import { served } from "../../support/served.js";
import { app, SOON } from "../../support/web-app.js";

const CANNOT_TELL = "nem cannot tell who needs you";
/** Past a beat and its grace. */
const MISSED_BEAT_MS = 21_000;

const working = (id = "busy", options = {}) => claude(id, options).title(`Busy ${id}`).prompt(0).call(1, "Bash");
const finished = (id = "done", options = {}) => claude(id, options).title(`Done ${id}`).turn(0, 30);
const homeWith = (...chats) => machine(...chats).at(second(120));

/** The app on a clock that the test moves, with its notifications listed in `told`. */
async function now(home) {
  const boardRequests = new Set();
  const opened = await app(home, "", async (page) => {
    page.on("request", (request) => request.url().includes("/api/watch") && boardRequests.add(request));
    for (const end of ["requestfinished", "requestfailed"]) page.on(end, (request) => boardRequests.delete(request));
    await page.clock.install();
    await page.addInitScript(`window.told = []; localStorage.setItem("notify", "on"); window.Notification = class {
      static permission = "granted";
      constructor(title) { told.push(title); }
    }`);
  });
  const { page } = opened;
  const texts = (selector) => page.locator(selector).allTextContents();
  return {
    ...opened,
    /** The requests for the board that are under way. */
    boardRequests,
    heading: async () => (await texts("h1")).join(),
    banners: () => texts("[role=alert]"),
    cards: () => texts(".board > li"),
    names: () => texts(".board h2"),
    counts: () => texts("nav .count"),
    told: () => page.evaluate("told"),
  };
}

/** Under a banner there is no all-clear, no count and no forecast, and time stands still. */
async function expectOutOfDate({ page, heading, banners, cards, counts }, banner) {
  await expect.poll(banners, SOON).toEqual([expect.stringContaining(banner)]);
  expect(await heading()).toBe(CANNOT_TELL);
  expect(await page.title()).toBe("Out of date · Now · nem");
  expect(await counts()).toEqual([]);
  const before = await cards();
  expect(before).not.toEqual([]);
  for (const card of before) expect(card).toContain("Needs you: unknown");
  await page.clock.runFor(5000);
  expect(await cards()).toEqual(before);
}

/** A forwarded port. `cut` leaves every connection open and silent for good, as a dropped network does. */
async function forwardPort(port) {
  const sockets = [];
  let isCut = false;
  const forwarder = createServer((near) => {
    sockets.push(near.on("error", () => {}));
    if (isCut) return;
    const far = connect(port, "127.0.0.1").on("error", () => {});
    sockets.push(far);
    near.pipe(far).pipe(near);
  });
  await once(forwarder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    forwarder.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    port: forwarder.address().port,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.unpipe();
    },
    mend() {
      isCut = false;
    },
  };
}

describe.skipIf(!CHROMIUM && !process.env.CI)("Now", () => {
  test("warns once a suspended server misses a beat, and afterwards tells what it missed", async () => {
    const chat = working();
    const home = homeWith(chat);
    const view = await now(home);
    expect(await view.heading()).toBe("Nobody needs you");
    const before = await view.cards();
    await view.page.clock.runFor(2000);
    await expect.poll(view.cards, SOON).not.toEqual(before);
    expect(await view.banners()).toEqual([]);

    view.server.child.kill("SIGSTOP");
    await view.page.clock.fastForward(MISSED_BEAT_MS);
    await expectOutOfDate(view, "is not answering");

    home.save(chat.result(30).reply(5));
    view.server.child.kill("SIGCONT");
    await expect.poll(view.heading, SOON).toBe("1 of 1 needs you now");
    expect(await view.banners()).toEqual([]);
    await expect.poll(view.told, SOON).toEqual(["api is ready"]);
  });

  test("warns in every tab when a forwarded port is cut, and gives up the dead connections", async () => {
    const view = await now(homeWith(finished()));
    const { page, server } = view;
    const forward = await forwardPort(server.address.port);
    await view.visit(`http://127.0.0.1:${forward.port}/?token=${server.token}`);
    const other = await page.context().newPage();
    await other.goto(`http://127.0.0.1:${forward.port}/runs`);
    await expect.poll(() => other.title(), SOON).toBe("(1) Runs · nem");

    forward.cut();
    await page.clock.fastForward(MISSED_BEAT_MS);
    await expectOutOfDate(view, "is not answering");
    await expect.poll(() => other.title(), SOON).toBe("Out of date · Runs · nem");

    // Each silence uses up some of the dead connections that the browser still holds.
    forward.mend();
    const titlesLater = async () => {
      const titles = [await page.title(), await other.title()];
      if (titles.join().includes("Out of date")) await page.clock.fastForward(MISSED_BEAT_MS);
      return titles;
    };
    await expect.poll(titlesLater, { timeout: 40_000, interval: 2000 }).toEqual(["(1) Now · nem", "(1) Runs · nem"]);
  });

  test.each([
    ["a laptop wakes", 8],
    ["the clock is set back", -1],
  ])("believes no old board when %s, until a new one has come", async (_, hours) => {
    const view = await now(homeWith(working()));
    let letThrough = () => {};
    const held = new Promise((resolve) => (letThrough = resolve));
    await view.page.route("**/api/watch", (route) => {
      view.boardRequests.delete(route.request());
      return held.then(() => route.continue());
    });
    // A request from before the hold would bring a board that really is new.
    await expect.poll(() => view.boardRequests.size, SOON).toBe(0);
    await view.page.clock.setSystemTime(Date.now() + hours * 3_600_000);
    await expectOutOfDate(view, "is not answering");
    letThrough();
    await expect.poll(view.heading, SOON).toBe("Nobody needs you");
  });

  test("stops under the server's own problem, also in a tab that opens meanwhile", async () => {
    const home = homeWith(finished(), working());
    const view = await now(home);
    expect(await view.counts()).toEqual(["1"]);
    const config = home.write("nem/config.json", "{ broken");
    await expectOutOfDate(view, "config.json");

    const other = await view.page.context().newPage();
    await other.goto(view.server.address.origin);
    await drawn(other);
    expect(await other.locator("h1").textContent()).toBe(CANNOT_TELL);
    expect((await view.server.get("/now", { headers: {} })).headers.get("Nem-Problem")).toBeNull();

    rmSync(config);
    await expect.poll(view.counts, SOON).toEqual(["1"]);
  });

  test("stops with the server, and after a token reset says to open the new address", async () => {
    const home = homeWith(finished(), working());
    const view = await now(home);
    view.server.child.kill();
    await view.server.done;
    await expectOutOfDate(view, "nem serve has stopped");

    rmSync(home.path("nem/serve-token"));
    const restarted = await served(home, `--port ${view.server.address.port}`);
    await expect.poll(view.text, SOON).toBe("nem's token has changed. Open the new address that nem serve printed.");
    expect(await view.page.title()).toBe("Out of date · Now · nem");

    const other = await view.page.context().newPage();
    await other.goto(restarted.address.href);
    await expect.poll(view.heading, SOON).toBe("1 of 2 needs you now");
  });

  test("lets no filter hide that someone is needed, on any view", async () => {
    const asking = working("asking", { cwd: "/code/web" });
    const old = claude("old", { start: second(-9 * 86_400) }).turn(0, 30);
    const home = homeWith(old, asking, working("quiet", { cwd: "/code/docs" }));
    const view = await now(home);
    await view.visit("history?target=api");
    await hook(home, asking, 60, "PermissionRequest", { tool_name: "Bash", cwd: "/code/web" });
    await expect.poll(view.told, SOON).toEqual(["web needs input"]);

    const others = ["now?source=codex", "now?model=other", "history?period=yesterday", "now?target=no-such-project"];
    for (const path of [...VIEWS.map((name) => `${name}?target=api`), "chat?chat=old", ...others]) {
      await view.visit(path);
      await expect.poll(view.counts, SOON).toEqual(["1"]);
      expect(await view.page.title(), path).toMatch(/^\(1\) /);
    }

    await view.visit("now?target=api");
    await expect.poll(view.text, SOON).toMatch(/1 of 2 needs you now.*Outside your filters.*1 chat is not shown/);
    expect(await view.names()).toEqual(["Busy asking"]);
    await view.page.getByRole("link", { name: "Clear the filters" }).click();
    await expect.poll(view.names, SOON).toEqual(["Busy asking", "Busy quiet"]);
    expect(await view.told()).toEqual([]);
  });

  test("opens a chat that has had no reply, and shows its turn once it has", async () => {
    const chat = claude("fresh").title("Just asked").prompt(100);
    const home = homeWith(chat);
    const view = await now(home);
    await view.page.getByRole("link", { name: "Just asked" }).click();
    await expect
      .poll(view.text, SOON)
      .toMatch(/^Just askedapi · claude-code · fresh.*Working.*--resume fresh.*no reply/);
    home.save(chat.reply(5));
    await expect.poll(view.text, SOON).toContain("1 turn");
  });

  test("says on a chat's own page that it is at a limit, and why its run died", async () => {
    const view = await now(homeWith(claude("night", { headless: true }).title("Night job").prompt(0).usageLimit(0)));
    await view.visit("chat?chat=night");
    await expect.poll(view.text, SOON).toMatch(/^Night job.*At a limit.*Why it stopped.*limit/);
  });

  test("dismisses a row until it changes, in every tab, and brings it back", async () => {
    const chat = finished("a");
    const home = homeWith(chat, working());
    const view = await now(home);
    const dismiss = () => view.page.getByRole("button", { name: "Dismiss Done a" }).click();
    const other = await view.page.context().newPage();
    await other.goto(`${view.server.address.origin}/runs`);
    await expect.poll(() => other.title(), SOON).toBe("(1) Runs · nem");

    await dismiss();
    await expect.poll(() => other.title(), SOON).toBe("Runs · nem");
    await view.visit("now");
    expect(await view.names()).toEqual(["Busy busy"]);
    expect(await view.counts()).toEqual([]);

    await view.page.getByRole("button", { name: "Show 1 dismissed" }).click();
    await expect.poll(view.names, SOON).toEqual(["Done a", "Busy busy"]);
    await dismiss();
    await expect.poll(view.names, SOON).toEqual(["Busy busy"]);
    expect(await view.told()).toEqual([]);

    home.save(chat.turn(10, 20));
    await expect.poll(view.names, SOON).toEqual(["Done a", "Busy busy"]);
    expect(await view.counts()).toEqual(["1"]);
  });

  test("shows a failed run that left no transcript", async () => {
    const home = homeWith();
    const view = await now(home);
    expect(await view.heading()).toBe("No history yet");
    await home.spawn(["run", "--name", "nightly", "--", NODE, "-e", "process.exit(3)"]);
    await expect.poll(view.text, SOON).toMatch(/Unattended runs: 1 stall.*failed.*nightly/);
    await view.visit("history");
    expect(await view.heading()).toBe("No chats yet");
    await view.page.getByRole("link", { name: "See the runs" }).click();
    await expect.poll(view.heading, SOON).toContain("1 stall");
  });

  test("says what is wanted and how to get there, and sets a mishap apart from a finished chat", async () => {
    const asking = working("asking", { branch: "fix/login" });
    const failing = working("failing");
    const limited = claude("limited").title("Limited").prompt(0).usageLimit(5);
    const home = homeWith(asking, finished(), failing, limited);
    const inTmux = { TMUX: `${home.path("tmux.sock")},1,0`, TMUX_PANE: "%7" };
    await hook(home, asking, 0, "UserPromptSubmit", {}, inTmux);
    await hook(home, asking, 60, "PermissionRequest", { tool_name: "Bash" }, inTmux);
    const view = await now(home.at(second(120)));
    const card = (name) => view.page.locator(".board > li", { hasText: name });
    expect(await card("Busy asking").textContent()).toMatch(
      /Needs input.*allow Bash\?.*api · claude-code · on fix\/login · pane %7/,
    );

    home.save(failing.result(5).apiError(5));
    await expect.poll(view.told, SOON).toEqual(["api has stopped: failed"]);
    for (const [name, label, tone] of [
      ["Done done", "Ready", "good"],
      ["Busy failing", "Failed", "bad"],
      ["Limited", "At a limit", "doubtful"],
    ]) {
      expect(await card(name).locator(`b.${tone}`).textContent()).toBe(label);
      expect(await card(name).getAttribute("class")).toBe(`card ${tone}-edge`);
    }

    await view.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await card("Done done").getByRole("button", { name: "Copy" }).click();
    await card("Done done").getByRole("button", { name: "Copied" }).waitFor();
    expect(await view.page.evaluate("navigator.clipboard.readText()")).toBe("cd /code/api && claude --resume done");
  });

  test("shows each usage limit with its age and its reset, whatever the filter", async () => {
    const primary = { used_percent: 93, window_minutes: 300, resets_at: second(4 * 3600) / 1000 };
    const counted = { type: "token_count", info: null, rate_limits: { limit_id: "codex", primary } };
    const view = await now(
      machine(finished(), codex().prompt(0).reply(60).record(0, "event_msg", counted)).at(second(660)),
    );
    await view.visit("now?source=claude-code");
    const limits = await view.page.locator(".limits > li").allTextContents();
    expect(limits).toEqual(["codex · 5h · 93% usedResets at 14:00 · as of 10m ago"]);
    expect(await view.page.locator(".limits b .doubtful").textContent()).toBe("93%");
  });
});
