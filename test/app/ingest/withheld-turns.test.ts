import { copyFileSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { linesOf } from "../../../fixtures/builders/log.js";
import { copilotRecord, copilotRecords } from "../../../fixtures/builders/others.js";
import { packEvents, unpackEvents } from "../../../src/store/packing.js";
import { imported } from "../../support/histories.js";
import { claude, codex, machine } from "../../support/machine.js";
import { storedBytes } from "../../support/saved-files.js";
import { describeOpeners, readStoredEvents } from "../../support/stored-events.js";

const SHA = "abc1234";
const WHOLE = ["prompt - main", "prompt /code/hush hush-branch", "prompt - main"];
const WITHHELD = ["prompt - main", "prompt withheld", "prompt - main"];

/** Its second turn is in another project, where it commits and opens a pull request. */
function wanderer(folder = "/code/hush") {
  const chat = claude("wanderer").turn(0, 10).moveTo(folder, "hush-branch");
  chat.prompt(60).tool(1, "mcp__hush__search").commit(1, SHA).openPullRequest(1, 7).reply(1);
  return chat.moveTo("/code/api").turn(60, 10);
}

const resident = () => claude("resident", { cwd: "/code/hush", start: "2026-03-08T10:00:00Z" }).turn(0, 5);
const subagent = (cwd) => claude("wanderer", { cwd, agent: "a", branch: "hush-branch" }).prompt(71).commit(1, SHA);
const openers = (home, path = home.store) => describeOpeners(path, "wanderer");
const exclude = (home, ...projects) => home.write("nem/config.json", JSON.stringify({ exclude: projects }));

function expectNoTrace(home) {
  rmSync(home.path("nem/config.json"), { force: true });
  expect(storedBytes(home).match(new RegExp(`.{0,40}(?:hush|${SHA}).{0,40}`))?.[0]).toBeUndefined();
}

/** Makes a store look as if a reader that knew no visits had filled it. */
function makeOlder(path) {
  const database = new Database(path);
  for (const { rowid, events } of database.prepare("select rowid, events from segments").all()) {
    const older = packEvents(unpackEvents(events).map((event) => ({ ...event, location: undefined })));
    database.prepare("update segments set reader = 2, events = ? where rowid = ?").run(older, rowid);
  }
  database.close();
}

describe("a turn in an excluded project", () => {
  test.each(["/code/hush", "/code/hush/src"])(
    "in %s keeps its times alone, until the exclusion is lifted",
    async (cwd) => {
      const home = machine(wanderer(cwd), subagent(cwd));
      exclude(home, "hush");
      await home.text("import");
      expect(await openers(home)).toEqual(WITHHELD);
      const events = await readStoredEvents(home.store, "wanderer");
      expect(events.filter((event) => event.withheld && (event.features || event.program || event.number))).toEqual([]);
      expectNoTrace(home);

      await home.text("import");
      const whole = await readStoredEvents((await imported(wanderer(cwd))).store, "wanderer");
      expect(await readStoredEvents(home.store, "wanderer")).toEqual(whole);
      expect(events.map(({ atMs }) => atMs)).toEqual(whole.map(({ atMs }) => atMs));
    },
  );

  test("stays withheld as its file grows", async () => {
    const chat = codex("wanderer").prompt(0).reply(5);
    const home = machine();
    exclude(home, "/code/hush");
    await home.save(chat).text("import");
    await home.save(chat.moveTo("/code/hush").prompt(9)).text("import");
    await home.save(chat.call(1, "mcp__hush__search").result(1).reply(1)).text("import");
    expect((await openers(home)).slice(2)).toEqual(["begin withheld", "prompt withheld"]);
    expectNoTrace(home);
  });

  test("is named by no cursor, even before a turn starts there", async () => {
    const home = machine();
    exclude(home, "hush");
    const moved = copilotRecord(90, "session.context_changed", { cwd: "/code/hush", branch: "hush-branch" });
    await home.text(["import", home.write("events.jsonl", linesOf(...copilotRecords(), moved))]);
    expect(await describeOpeners(home.store, "copilot-1")).toHaveLength(2);
    expectNoTrace(home);
  });

  test("gives no report of a hook", async () => {
    const home = machine(wanderer());
    exclude(home, "hush");
    await home.text("import");
    const payload = { session_id: "wanderer", hook_event_name: "UserPromptSubmit", cwd: "/code/hush/src" };
    await home.text("hook --source claude-code", { input: JSON.stringify(payload) });
    await home.text("import");
    expectNoTrace(home);
  });

  test("is withheld in a merge, and a withheld copy never takes the place of a whole one", async () => {
    const whole = (await imported(wanderer())).store;
    const strict = machine();
    exclude(strict, "hush");
    await strict.text(["import", whole]);
    expect(await openers(strict)).toEqual(WITHHELD);
    expectNoTrace(strict);

    for (const stores of [
      [whole, strict.store],
      [strict.store, whole],
    ]) {
      const home = machine();
      for (const store of stores) await home.text(["import", store]);
      expect(await readStoredEvents(home.store, "wanderer")).toEqual(await readStoredEvents(whole, "wanderer"));
    }
  });
});

describe("forgetting a project", () => {
  test.each(["/code/hush", "/code/hush/src"])("withholds another chat's turn in %s, for good", async (cwd) => {
    const home = await imported(wanderer(cwd), subagent(cwd), resident());
    for (const copy of ["whole.db", "older.db", "nem/nem.db.before-0003.bak"])
      copyFileSync(home.store, home.path(copy));
    makeOlder(home.path("older.db"));
    makeOlder(home.path("nem/nem.db.before-0003.bak"));

    expect(await home.text("forget hush --yes")).toMatch(/1 chat\n.*\n {2}1 turn that other chats made there/);
    expectNoTrace(home);
    expect(await openers(home)).toEqual(WITHHELD);
    for (const command of ["import", "import whole.db", "import older.db"]) {
      await home.text(command);
      expect(await openers(home)).toEqual(WITHHELD);
      expectNoTrace(home);
    }
    expect(await openers(home, home.path("nem/nem.db.before-0003.bak"))).toEqual(WITHHELD);
  });

  test("leaves a project that lies inside it", async () => {
    const inner = claude("inner", { cwd: "/code/hush/lib" }).turn(0, 5);
    const home = await imported(wanderer("/code/hush/lib"), resident(), inner);
    expect(await home.text("forget hush --yes")).not.toContain("other chats");
    await home.save(wanderer("/code/hush/lib").moveTo("/code/hush/lib/src").turn(9, 5)).text("import");
    expect(await openers(home)).not.toContain("prompt withheld");
    expect(await openers(home)).toHaveLength(4);
  });

  test("says how many turns its chats take from other projects", async () => {
    const home = await imported(wanderer().moveTo("/tmp/repro").turn(9, 5), resident());
    expect(await home.text("forget api --yes")).toContain("other projects lose 1 turn too");
    expect(await openers(home)).toEqual([]);
  });

  test("leaves the visits to other projects whole", async () => {
    const home = await imported(wanderer(), claude("third", { cwd: "/code/web" }).turn(0, 5));
    await home.text("forget web --yes");
    expect(await openers(home)).toEqual(WHOLE);
  });
});

describe("a table whose chat changes project", () => {
  const CHAT = "0199a7c2-5b1e-4c55-9f3a-7d2e6b8c1a40";
  const turn = (minute, project) => [
    `${CHAT},user,2026-03-09T10:0${minute}:00Z,${project},agent,prompt,done,10`,
    `${CHAT},assistant,2026-03-09T10:0${minute}:10Z,${project},human,,,`,
  ];
  const exported = (...rows) => [
    "chat,role,timestamp,project_path,counts_as,trigger,outcome,duration_s",
    ...rows.flat(),
  ];

  async function importTables(...tables) {
    const home = machine();
    for (const [index, lines] of tables.entries())
      await home.text(["import", home.write(`${index}.csv`, `${lines.join("\n")}\n`)]);
    expect((await home.csv("chats")).map(({ project }) => project)).toEqual(["api"]);
    return describeOpeners(home.store, CHAT);
  }

  test("has a visit, if it is nem's own export", async () => {
    const table = exported(turn(0, "/code/api"), turn(1, "/code/web"), turn(2, "/code/api"));
    expect(await importTables(table)).toEqual(["prompt - -", "prompt /code/web -", "prompt - -"]);
  });

  test("has it too when each project was exported apart, in either order", async () => {
    const tables = [exported(turn(0, "/code/api")), exported(turn(1, "/code/web"))];
    expect(await importTables(...tables)).toEqual(["prompt - -", "prompt /code/web -"]);
    expect(await importTables(...tables.toReversed())).toEqual(["prompt - -", "prompt /code/web -"]);
  });

  test("stays in its first project, if it is any other table", async () => {
    const table = exported(turn(0, "/code/api"), turn(1, "/code/web")).map((line) => line.split(",", 4).join());
    expect(await importTables(table)).toEqual(["prompt - -", "prompt - -"]);
  });
});

describe("the title of a chat with a withheld turn", () => {
  test("is not stored, whether it comes with the turn or long after it", async () => {
    const chat = wanderer().title("The hush merger");
    const home = machine(chat);
    exclude(home, "hush");
    await home.text("import");
    await home.save(chat.turn(60, 10)).text("import");
    await home.save(chat.turn(60, 10).title("The hush ledger")).text("import");
    expectNoTrace(home);
  });

  test("goes when the project is forgotten", async () => {
    const home = await imported(wanderer().title("The hush merger"), resident());
    await home.text("forget hush --yes");
    await home.text("import");
    expectNoTrace(home);
  });
});
