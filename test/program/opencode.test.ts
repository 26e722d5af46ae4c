import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as other from "../../fixtures/builders/others.js";
import { machine } from "../support/machine.js";
import { database } from "../support/opencode-database.js";
import { BOTH, pretty } from "../support/other-agents.js";

test("OpenCode's database is read while in use and never written, and its export is the same chat", async () => {
  const home = machine();
  const { db, add } = database(home);
  add("ses_1", other.openCodeMessages().slice(0, 3));
  expect(await home.turns()).toEqual(BOTH.slice(0, 1));
  add("ses_1", other.openCodeMessages().slice(3));
  const before = [db.name, `${db.name}-wal`].map((path) => readFileSync(path));
  // In this process, the connection that is left open would stop any checkpoint, and so hide one.
  expect((await home.spawn("import")).status).toBe(0);
  expect(await home.turns()).toEqual(BOTH);
  expect([db.name, `${db.name}-wal`].map((path) => readFileSync(path))).toEqual(before);
  home.write("export.json", `Exporting session: ses_1\n${pretty(other.openCodeExport())}`);
  expect(await home.json("import export.json")).toMatchObject({ chats: 1, turns: 0 });
});
