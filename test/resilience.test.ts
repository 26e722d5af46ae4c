/** What goes wrong, with real processes. */

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import fc from "fast-check";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { linesOf, resultOf, streamOf } from "../fixtures/builders/log.js";
import * as other from "../fixtures/builders/others.js";
import { Random } from "../fixtures/random.js";
import { syntheticChat } from "../fixtures/synthetic.js";
import { MIGRATIONS } from "../migrations/index.js";
import { DEFAULT_CONFIG } from "../src/app/config.js";
import { importFiles } from "../src/app/ingest/import-files.js";
import { namedPlace } from "../src/platform/find-files.js";
import { IN_MEMORY, openDb } from "../src/store/open.js";
import { unpackEvents } from "../src/store/packing.js";
import { claude, codex, machine, NODE, PROGRAM } from "./machine.js";
import { zstdOfSpaces } from "./zstd.js";

/** Enough events for several transactions. */
function busyMachine(chats = 500) {
  const random = new Random(5);
  return machine(
    ...Array.from({ length: chats }, (_, index) =>
      syntheticChat(random, { startMs: 1.77e12 + index * 3e6, turns: 15 }),
    ),
  );
}

async function timed(work) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

async function killAfter(home, command, delayMs) {
  const { child, done } = home.start(command);
  await sleep(delayMs);
  child.kill("SIGKILL");
  await done;
}

describe("kill -9", () => {
  test("at any point of an import, the next run gives the undisturbed totals", async () => {
    const [home, random] = [busyMachine(), new Random(1)];
    const wholeMs = await timed(() => home.spawn("import"));
    const expected = await home.json("stats");
    for (let round = 0; round < 3; round++) {
      fs.rmSync(home.path("nem"), { recursive: true });
      for (let kill = 0; kill < 3; kill++) await killAfter(home, "import", (random.next() * wholeMs) / (kill + 1));
      expect(await home.json("stats")).toEqual(expected);
    }
  });

  test.each([1, 4, 9, 14])("after statement %i of a migration leaves none of it", async (statements) => {
    const home = machine(claude().turn(0, 5));
    const killer = `
      const Database = require(${JSON.stringify(resolve("node_modules/better-sqlite3"))});
      const Statement = Object.getPrototypeOf(new Database().prepare("select 1"));
      const { run } = Statement;
      let left = ${statements};
      Statement.run = function (...values) {
        const result = run.apply(this, values);
        if (/^create/.test(this.source) && --left === 0) process.kill(process.pid, "SIGKILL");
        return result;
      };`;
    expect((await home.spawn("import", { NODE_OPTIONS: `--require ${home.write("killer.cjs", killer)}` })).signal).toBe(
      "SIGKILL",
    );
    expect((await home.total()).active_s).toBe(5);
  });

  test("at any point of an ETA write leaves the old record or the new", async () => {
    const [home, random] = [machine(), new Random(1)];
    const write = (minutes) => `eta write --file eta.json --state working --phase review --min 1 --max ${minutes}`;
    const wholeMs = await timed(() => home.spawn(write(2)));
    for (let round = 0; round < 10; round++) {
      await killAfter(home, write(3), wholeMs * (0.6 + random.next() / 2));
      expect([120, 180]).toContain((await home.json("eta show --file eta.json")).max_s);
    }
  });
});

test("four imports and fifty hooks at once lose nothing and double nothing", async () => {
  const [home, calm] = [busyMachine(200), busyMachine(200)];
  const payload = (index) => JSON.stringify({ session_id: `hooked-${index % 5}`, hook_event_name: "PostToolUse" });
  const runs = Array.from({ length: 54 }, (_, index) =>
    index % 15 === 0 ? home.start("import") : home.start("hook", { input: payload(index) }),
  );
  for (const { done } of runs) expect(await done).toMatchObject({ status: 0, stderr: "" });
  expect(await home.json("stats")).toEqual(await calm.json("stats"));
  const db = new Database(home.store, { readonly: true });
  onTestFinished(() => db.close());
  expect(
    db.prepare("select events from threads where name = '#hooks'").pluck().all().flatMap(unpackEvents),
  ).toHaveLength(50);
  expect((await home.json("doctor")).hook_log.lines).toEqual([]);
});

describe("a transcript that changes", () => {
  const run = claude("run", { headless: true })
    .title("naïve 漢")
    .prompt(0, "é")
    .launchSubagent(1, "a")
    .call(1, "AskUserQuestion")
    .result(9)
    .notification(5, "a")
    .reply(1);

  async function storedAfter(path, versions) {
    const db = await openDb(IN_MEMORY);
    for (const bytes of versions) {
      fs.writeFileSync(path, bytes);
      await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(path)]);
    }
    const stored = [
      await db.selectFrom("chats").selectAll().execute(),
      await db.selectFrom("turns").selectAll().execute(),
    ];
    await db.destroy();
    return stored;
  }

  test.each([
    ["Claude Code", run.text],
    ["Codex", codex().prompt(0).call(1, "request_user_input").result(4).reply(1).prompt(9).abort(2).text],
    ["a headless log", linesOf("starting", ...streamOf(run), resultOf("run"))],
    ["pi", linesOf(...other.piRecords())],
    ["Copilot", linesOf(...other.copilotRecords())],
    ["Gemini", linesOf(...other.geminiRecords())],
    ["Antigravity", linesOf(...other.antigravityRecords())],
    ["OpenCode's export", JSON.stringify(other.openCodeExport(), null, 2)],
  ])("%s, read in arbitrary pieces as it grows, gives what it gives whole", async (_, text) => {
    const [path, bytes] = [machine().path("file.jsonl"), Buffer.from(text)];
    const whole = await storedAfter(path, [bytes]);
    expect(whole[1].length).toBeGreaterThan(0);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 6 }), async (cuts) => {
        const pieces = [...cuts.sort((a, b) => a - b), bytes.length].map((cut) => bytes.subarray(0, cut));
        expect(await storedAfter(path, pieces)).toEqual(whole);
      }),
      { numRuns: 25 },
    );
  });

  test("may shrink, be rewritten, move or vanish while it is read", async () => {
    const [home, random] = [busyMachine(150), new Random(2)];
    const expected = await home.json("stats");
    fs.rmSync(home.path("nem"), { recursive: true });
    const paths = fs
      .readdirSync(home.path(".claude"), { recursive: true })
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => home.path(`.claude/${name}`));
    const { child, done } = home.start("import");
    while (child.exitCode === null) {
      const path = random.pick(paths);
      const bytes = fs.readFileSync(path);
      random.pick([
        () => fs.truncateSync(path, random.below(bytes.length)),
        () => fs.renameSync(path, `${path}.moved.jsonl`),
        () => fs.rmSync(path),
      ])();
      await sleep(1);
      fs.writeFileSync(path, bytes);
    }
    expect((await done).status).toBe(0);
    expect(await home.json("stats")).toEqual(expected);
  });
});

describe("a store that cannot be used", () => {
  test("on a full disk is named, and loses nothing", async () => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const random = new Random(1);
    home.save(
      ...Array.from({ length: 100 }, (_, index) => syntheticChat(random, { startMs: 1.77e12 + index, turns: 15 })),
    );
    // A limit on the size of files fails a write just as a full disk does, and needs no privileges.
    const limited = ["-c", `trap "" XFSZ; ulimit -f 256; exec "$@"`, "sh", NODE, PROGRAM, "import"];
    const { status, stderr } = spawnSync("sh", limited, { env: home.env, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^nem: .*disk is full.*Free some space/)]);
    expect((await home.total("--no-sync")).chats).toBe(1);
    expect((await home.total()).chats).toBe(101);
  });

  test("in a read-only folder names the way out", () => {
    const home = machine();
    const folder = home.write("locked/keep", "").replace(/keep$/, "");
    fs.chmodSync(folder, 0o500);
    onTestFinished(() => fs.chmodSync(folder, 0o700));
    // Root can write anywhere, until it gives that up.
    const asUser = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
    const [program, ...args] = [...asUser, NODE, PROGRAM, "stats"];
    const { status, stderr } = spawnSync(program, args, { env: { ...home.env, NEM_HOME: folder }, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/permission denied.*set NEM_HOME/)]);
  });

  test("behind a loop of links says so", async () => {
    const home = machine();
    fs.symlinkSync("nem", home.path("nem"));
    expect(await home.run("stats")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/form a loop.*set NEM_HOME/),
    });
  });

  test.each([
    ["its header", (bytes) => bytes.fill(1, 0, 100)],
    ["its pages", (bytes) => bytes.fill(1, 8192)],
    ["its end", (bytes) => bytes.subarray(0, 20_000)],
    ["an event", (bytes) => bytes.fill(1, bytes.indexOf('[{"kind"'), bytes.indexOf('[{"kind"') + 5)],
  ])("with damage to %s is left as it is", async (_, damage) => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const damaged = damage(fs.readFileSync(home.store));
    fs.writeFileSync(home.store, damaged);
    expect(await home.run("stats --by tool")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^nem: .*is damaged.*move it aside/),
    });
    expect(fs.readFileSync(home.store).equals(damaged)).toBe(true);
  });

  test("is backed up before it is migrated, and a migration that fails changes nothing", async () => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const up = (db) => sql`delete from threads`.execute(db).then(() => Promise.reject(new Error("no good")));
    MIGRATIONS["0002-test"] = { up };
    onTestFinished(() => delete MIGRATIONS["0002-test"]);
    await expect(openDb(home.store)).rejects.toThrow("no good");
    delete MIGRATIONS["0002-test"];
    expect(await home.csv("events")).toHaveLength(2);
    expect((await machine().json(["import", `${home.store}.before-0002-test.bak`])).turns).toBe(1);
  });
});

describe("past a limit, that item is skipped with a message", () => {
  const MIB = 2 ** 20;

  test("a line", async () => {
    const [prompt, reply] = claude().turn(0, 5).text.split("\n");
    const home = machine();
    const path = home.write(claude().path, `${prompt}\n`);
    fs.truncateSync(path, 65 * MIB);
    fs.appendFileSync(path, `\n${reply}\n`);
    expect((await home.run("import")).stderr).toContain("over the limit of 64 MiB");
    expect((await home.total()).active_s).toBe(5);
  });

  test.each([
    ["a table", "chat,role,timestamp\n"],
    ["a document", '{\n  "sessionId": "a",\n'],
  ])("%s", async (_, start) => {
    const home = machine();
    fs.truncateSync(home.write("large", start), 257 * MIB);
    expect(await home.run("import large")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("over the limit of 256 MiB"),
    });
  });

  test("a compressed file", async () => {
    const home = machine(claude().turn(0, 5));
    home.write(".codex/sessions/bomb.jsonl.zst", zstdOfSpaces(3000 * MIB));
    expect(await home.run("import")).toMatchObject({ status: 0, stderr: expect.stringContaining("limit of 2 GiB") });
  });
});

test("control characters in a title, a path or a name never reach the terminal", async () => {
  const evil = "a\u001b]0;x\u0007\u009b2J\u202e\rb";
  const chat = claude(`id${evil}`, { cwd: `/code/${evil}`, branch: evil, headless: true })
    .title(evil)
    .turn(0, 5)
    .prompt(1)
    .tool(1, evil)
    .call(1, evil);
  const home = machine(chat).at("2026-03-09T11:00Z");
  home.write(`.codex/sessions/${evil}.jsonl`, "{}\n");
  home.write(`code/${evil}/${evil}.sh`, "claude -p a");
  const commands = [
    "import",
    "stats",
    "stats --by chat",
    "stats --by branch",
    "stats --by tool",
    "timeline",
    "timeline id",
    "stalls",
    "watch --once",
    "doctor",
    "audit code --fix --dry-run",
    "export --kind chats",
    "stats --json",
    "stats nothing",
    "estimate id",
    "forget id --dry-run",
  ];
  for (const command of commands) {
    const { stdout, stderr } = await home.run(command);
    expect(stdout + stderr, command).toMatch(/^[^\p{Cc}\u202e]*(?:\r?\n[^\p{Cc}\u202e]*)+$/u);
  }
});
