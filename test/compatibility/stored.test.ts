/** What users stored with the release opens whole. */

import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { Migrator } from "kysely";
import { describe, expect, test } from "vitest";
import { releasedHistory } from "../../fixtures/released/history.js";
import { MIGRATIONS } from "../../migrations/index.js";
import { openSqlite } from "../../src/platform/sqlite.js";
import { connect } from "../../src/store/driver.js";
import { packEvents } from "../../src/store/packing.js";
import { upsertRows } from "../../src/store/statements.js";
import { machine, PROGRAM } from "../support/machine.js";
import { released, releasedMachine } from "./released.js";

const KINDS = ["turns", "phases", "chats", "events", "etas"];
const releasedRows = (kind) => parse(released(`exports/${kind}.csv`), { columns: true });

describe("the released store", () => {
  test.each(KINDS)("gives the same %s with no transcript left", async (kind) => {
    expect(await releasedMachine().csv(kind)).toMatchObject(releasedRows(kind));
  });

  test("keeps its stalls", async () => {
    const { stalls } = await releasedMachine().json("stalls");
    expect(stalls).toMatchObject(JSON.parse(released("exports/stalls.json")).stalls);
  });

  test("counts nothing twice beside its transcripts, and keeps what it forgot, its zones and its folders", async () => {
    const nem = releasedMachine();
    for (const [path, text] of Object.entries(releasedHistory())) nem.write(path, text);
    await nem.text("import chats.csv");
    expect(await nem.csv("turns")).toMatchObject(releasedRows("turns"));
    expect((await nem.json("doctor")).folders).toMatchObject([{ path: nem.path("logs"), files: 1 }]);
  });

  test("merges whole from another machine, and is only read", async () => {
    const nem = machine();
    const { store } = releasedMachine();
    const bytes = readFileSync(store);
    nem.write("nem/config.json", released("config.json"));
    await nem.text(["import", store]);
    for (const kind of KINDS) expect(await nem.csv(kind)).toMatchObject(releasedRows(kind));
    expect(readFileSync(store).equals(bytes)).toBe(true);
  });
});

test("the released ETA record is shown with what it cited", async () => {
  const { window, written_at } = JSON.parse(released("eta.json"));
  expect(await releasedMachine().json("eta show --file task/eta.json")).toMatchObject({
    state: "working",
    phase: "verification",
    basis: "calibrated",
    cited: window.cited,
    written_at,
  });
});

test("the released config sets the zone, the week, a cap and an alias", async () => {
  const nem = releasedMachine();
  expect((await nem.json("stats --by week")).groups.map(({ key }) => key)).toEqual(["2026-03-08"]);
  expect((await nem.total("support")).active_s).toBe(36);
  expect((await nem.total("api-chat")).human_s).toBe((await nem.total("api-chat --wait-cap 4m")).human_s);
  expect(await nem.text("timeline support")).toContain("2026-03-09 06:00");
});

test("the released setup journal takes back all that setup did", async () => {
  const nem = releasedMachine();
  await nem.text("setup --undo --yes");
  expect(readFileSync(nem.path(".claude/settings.json"), "utf8")).toBe(released("before-setup/settings.json"));
  expect(readFileSync(nem.path(".codex/config.toml"), "utf8")).toBe(released("before-setup/config.toml"));
  expect([".claude.json", ".codex/hooks.json", "nem/setup.json"].filter((path) => existsSync(nem.path(path)))).toEqual(
    [],
  );
});

test("doctor asks for the released setup to be run again, after which --undo still gives back every byte", async () => {
  const nem = releasedMachine();
  const files = [".claude/settings.json", ".claude.json", ".codex/config.toml", ".codex/hooks.json"];
  const read = (path) => readFileSync(nem.path(path), "utf8");
  // The upgrade has put this nem in the place of the released one.
  const moved = (text) =>
    text.replaceAll(nem.path("bin/node"), process.execPath).replaceAll(nem.path("nem-timing/dist/nem.cjs"), PROGRAM);
  for (const path of files) nem.write(path, moved(read(path)));
  const trust = '\n[hooks.state."hooks.json:stop:0:0"]\ntrusted_hash = "sha256:0"\n';
  nem.write(".codex/config.toml", read(".codex/config.toml") + trust);
  const trusted = read(".codex/hooks.json");

  expect((await nem.json("doctor")).warnings[0]).toMatch(/claude-code.*settings\.json.*Run `nem setup` again/);
  await nem.text("setup --yes");
  expect(read(".claude/settings.json")).toContain("PostToolUseFailure");
  expect(read(".codex/hooks.json")).toBe(trusted);
  expect((await nem.json("doctor")).warnings.join()).not.toContain("`nem setup` again");

  await nem.text("setup --undo --yes");
  expect(read(".claude/settings.json")).toBe(released("before-setup/settings.json"));
  expect(read(".codex/config.toml")).toBe(released("before-setup/config.toml") + trust);
  expect(files.filter((path) => existsSync(nem.path(path)))).toHaveLength(2);
});

test("the released store's chats know where they began", async () => {
  const { rows } = await releasedMachine().json([
    "sql",
    "select distinct cwd from chats where source != 'table' order by 1",
  ]);
  expect(rows).toEqual([{ cwd: "/code/api" }, { cwd: "/code/web" }]);
});

test("worktrees that nem 0.2 filed under their tool go to their repositories, with no transcript to read", async () => {
  const nem = machine();
  const db = connect(openSqlite(nem.write("nem/nem.db", "")));
  await new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo("0002-archive-and-views");
  const recorded = [
    ["/me/tool", "/me/tool-worktrees/web/one"],
    ["C:/me/tool", "c:\\me\\tool-worktrees\\docs\\one"],
    ["/a/api", "/a/api"],
    ["/a/api", "/a/api-worktrees/one/src"],
    ["/a/infra", "/a/infra-worktrees/one/"],
  ];
  for (const [index, [project, cwd]] of recorded.entries()) {
    const thread = { chat: `chat-${index}`, name: "" };
    const events = packEvents(
      ["prompt", "reply"].map((kind, at) => ({ kind, key: index * 2 + at, atMs: 1.7e12 + at * 1000, ref: 0 })),
    );
    await upsertRows(db, "threads", [{ ...thread, source: "claude-code", project, cwd, fork: 0 }]);
    await upsertRows(db, "segments", [{ ...thread, reader: 2, ordinal: 0, format: 2, events }]);
  }
  await db.destroy();
  expect((await nem.csv("chats")).map(({ project }) => project)).toEqual(["web", "docs", "api", "api", "infra"]);
});
