import { chmodSync, copyFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { openSqlite } from "../../src/platform/sqlite.js";
import { claude, codex, machine } from "../support/machine.js";
import { served } from "../support/served.js";

const SOON = { timeout: 20_000 };

test("the API gives each command's JSON, and explains a bad question", async () => {
  const home = machine(claude().turn(0, 60).turn(30, 20));
  const { get, json } = await served(home);
  for (const name of [
    "stats",
    "timeline",
    "profile",
    "timesheet",
    "runs",
    "stalls",
    "calibration",
    "estimate",
    "report",
  ])
    expect(await json(`${name}?target=api&source=claude`), name).toEqual(
      await home.json(`${name} api --source claude`),
    );
  expect(await (await get("/api/timesheet?format=csv")).text()).toBe(await home.text("timesheet --format csv"));
  for (const [path, status, cause] of [
    ["stats?since=whenever", 400, "whenever"],
    ["stats?by=colour", 400, "by (colour)"],
    ["stats?target=nowhere", 400, "no project or chat matches"],
    ["runs?retire=nightly", 400, "retire"],
    ["calibration?guesses=g.csv", 400, "guesses"],
    ["timesheet?format=toggl", 400, "email"],
    ["waterfall?target=chat-1&turn=9", 400, "turn 9"],
    ["forget?target=api", 404, "not one of"],
  ]) {
    const response = await get(`/api/${path}`);
    expect([response.status, (await response.json()).error], path).toEqual([status, expect.stringContaining(cause)]);
  }
  expect((await get("/api/stats", { method: "POST" })).status).toBe(404);
});

test("no answer depends on the folder that the server was started in", async () => {
  const home = machine();
  for (const [project, lengthS] of [
    ["quick", 20],
    ["slow", 600],
  ]) {
    home.write(`${project}/README.md`, "");
    const chat = claude(project, { cwd: home.path(project) });
    for (let turn = 0; turn < 30; turn++) chat.turn(600, lengthS + turn);
    home.save(chat);
  }
  const cwd = home.path("slow");
  const { get, json } = await served(home, "--port 0", { cwd });
  const ofNoProject = await home.json("estimate");
  expect((await home.json("estimate", { cwd })).p50_s).not.toBe(ofNoProject.p50_s);
  expect(await json("estimate")).toEqual(ofNoProject);
  for (const target of [".", "../quick", "src/deep"])
    expect((await get(`/api/stats?target=${target}`)).status, target).toBe(400);
  expect((await json(`stats?target=${cwd}`)).total.turns).toBe(30);
});

test("only the token lets one in, under this machine's name, and it outlives a restart", async () => {
  const home = machine();
  const first = await served(home);
  const { port } = first.address;
  for (const path of ["/api/stats", "/api/news", "/api/token", "/api/stats?token=wrong", "/%61pi/stats"])
    expect((await first.get(path, { headers: {} })).status, path).toBe(401);
  const underName = (Host) =>
    new Promise((resolve) =>
      request(
        { host: "127.0.0.1", port, path: "/api/stats", headers: { Host, Authorization: `Bearer ${first.token}` } },
        (response) => resolve(response.resume().statusCode),
      ).end(),
    );
  expect(
    await Promise.all([`localhost:${port}`, "other.example", `127.0.0.1.other.example:${port}`].map(underName)),
  ).toEqual([200, 403, 403]);

  for (const path of [`/day?token=${first.token}`, `/api/stats?token=${first.token}`]) {
    const response = await first.get(path, { headers: {} });
    expect([response.status, response.headers.get("Set-Cookie")], path).toEqual([200, null]);
  }
  expect(statSync(home.path("nem/serve-token")).mode & 0o777).toBe(0o600);
  expect(await home.spawn(`serve --no-open --port ${port}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("it is in use"),
  });

  first.child.kill("SIGINT");
  expect((await first.done).status).toBe(0);
  const second = await served(home, `--port ${port}`);
  expect(second.token).toBe(first.token);
  const page = await second.get("/day");
  expect([page.status, page.headers.get("Content-Security-Policy")]).toEqual([
    200,
    expect.stringContaining("default-src 'none'; script-src 'self'"),
  ]);
});

test.runIf(process.platform === "linux")("the browser is opened on an address that works once", async () => {
  const home = machine();
  chmodSync(home.write("bin/xdg-open", '#!/bin/sh\necho "$1" > draft; /bin/mv draft opened\n'), 0o755);
  const { get, token } = await served(home, "--port 0 --open", { PATH: home.path("bin") });
  await expect.poll(() => existsSync(home.path("opened")), SOON).toBe(true);
  const opened = readFileSync(home.path("opened"), "utf8").trim();
  const exchange = () => get(`/api/token${new URL(opened).search}`, { headers: {} });
  expect(opened).not.toContain(token);
  expect(await (await exchange()).text()).toBe(token);
  expect((await exchange()).status).toBe(401);
});

test("while the store is locked it says so and still answers, and then it catches up", async () => {
  const home = machine(claude().turn(0, 60));
  const { json, output } = await served(home);
  const other = openSqlite(home.store);
  onTestFinished(() => other.close());
  other.exec("begin immediate");
  home.save(claude("later", { cwd: "/code/web" }).turn(500, 30));
  await expect.poll(() => output.stderr, SOON).toContain("locked");
  expect((await json("stats")).total.active_s).toBe(60);
  other.exec("rollback");
  await expect.poll(async () => (await json("stats")).total.active_s, SOON).toBe(90);
});

test("a waterfall tells a call's wait for approval from its run, and the slowest run leads to its turn", async () => {
  const chat = claude()
    .turn(0, 10)
    .prompt(50)
    .call(5, "Edit")
    .result(120)
    .call(2, "Bash", { command: "npm test" })
    .result(40)
    .reply(3);
  const { json } = await served(machine(chat));
  const { steps } = await json("waterfall?target=chat-1&turn=1");
  expect(steps.map(({ name, cause }) => name ?? cause)).toEqual(["model", "approval", "Edit", "Bash: npm test"]);
  expect(steps[2].bars).toContainEqual(expect.objectContaining({ cause: "approval", from_s: 5 }));
  expect(steps[3]).toMatchObject({ duration_s: 40, bars: [{ from_s: 127, to_s: 167, cause: "tools" }] });
  const { turns } = await json("turns?target=chat-1");
  expect((await json("calls?kind=command&name=npm test")).calls).toMatchObject([
    { turn_at: turns[1].started_at, duration_s: 40 },
  ]);
});

test("a token that nem 0.2 put in a cookie opens nothing", async () => {
  const home = machine();
  const leaked = "a".repeat(32);
  home.write("nem/serve-token", `${leaked}\n`);
  const { get } = await served(home);
  expect((await get(`/api/stats?token=${leaked}`, { headers: {} })).status).toBe(401);
});

test("a copy of the store's file has what the server, or another nem beside it, has imported", async () => {
  const home = machine(claude().turn(0, 60));
  await served(home);
  const copiedChats = async () => {
    const other = machine();
    copyFileSync(home.store, other.path("copy.db"));
    await other.run("import copy.db");
    return (await other.total())?.chats;
  };
  home.save(claude("later", { cwd: "/code/web" }).turn(500, 30));
  await expect.poll(copiedChats, SOON).toBe(2);

  home.write("table.csv", "chat,role,timestamp\na,user,2026-03-09 14:00:00\na,assistant,2026-03-09 14:02:00\n");
  await home.text("import table.csv");
  await expect.poll(copiedChats, SOON).toBe(3);
});

test("a waterfall gives a call the cause that profile gives it", async () => {
  const { json } = await served(machine(codex().prompt(0).call(1, "wait_agent").result(60).reply(1)));
  const { steps } = await json("waterfall?target=thread-1&turn=0");
  expect(steps.filter(({ cause }) => cause !== "model")).toMatchObject([{ name: "wait_agent", cause: "subagents" }]);
  expect((await json("profile")).total).toMatchObject({ subagents_s: 60, tools_s: 0 });
});
