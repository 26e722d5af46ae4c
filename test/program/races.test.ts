import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { unpackEvents } from "../../src/store/packing.js";
import { busyMachine } from "../support/histories.js";

test("four imports and fifty hooks at once lose nothing and double nothing", async () => {
  const home = busyMachine(200);
  const calm = busyMachine(200);
  const payload = (index) => JSON.stringify({ session_id: `hooked-${index % 5}`, hook_event_name: "PostToolUse" });
  const runs = Array.from({ length: 54 }, (_, index) =>
    index % 15 === 0 ? home.start("import") : home.start("hook", { input: payload(index) }),
  );
  for (const { done } of runs) expect(await done).toMatchObject({ status: 0, stderr: "" });
  expect(await home.json("stats")).toEqual(await calm.json("stats"));
  const db = new Database(home.store, { readonly: true });
  onTestFinished(() => db.close());
  expect(
    db
      .prepare("select events from segments where name = '#hooks'")
      .pluck()
      .all()
      .flatMap((events) => unpackEvents(events)),
  ).toHaveLength(50);
  expect((await home.json("doctor")).hook_log.lines).toEqual([]);
});

test("a transcript may shrink, be rewritten, move or vanish while it is read", async () => {
  const home = busyMachine(150);
  const random = new Random(2);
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
