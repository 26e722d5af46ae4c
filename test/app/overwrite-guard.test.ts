import { existsSync, linkSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { claude, machine } from "../support/machine.js";

const TABLE = "chat,role,timestamp\na,user,2026-03-09 14:00:05\na,assistant,2026-03-09 14:00:41\n";
const chat = claude().turn(0, 5);
const excluded = claude("b", { cwd: "/code/hidden" }).turn(0, 5);
const unread = claude("c").turn(0, 5);

async function machineWithHistory() {
  const nem = machine(chat, excluded);
  nem.write("nem/config.json", '{"exclude": ["hidden"]}');
  nem.write("chats.csv", TABLE);
  nem.write("hidden.jsonl", excluded.text);
  await nem.text("import chats.csv hidden.jsonl .claude/projects");
  symlinkSync("nem", nem.path("data"));
  symlinkSync(chat.path, nem.path("soft"));
  linkSync(nem.path(chat.path), nem.path("hard"));
  linkSync(nem.store, nem.path("hard.db"));
  nem.write("laptop.db", readFileSync(nem.store));
  nem.write(".claude/settings.json", "{}");
  return nem.save(unread);
}

test.each([
  "chats.csv",
  "hidden.jsonl",
  "soft",
  "hard",
  "hard.db",
  "laptop.db",
  ".claude/settings.json",
  "data/nem.db",
  "data/config.json",
  excluded.path,
  unread.path,
])("no command writes over %s", async (path) => {
  const nem = await machineWithHistory();
  const before = readFileSync(nem.path(path));
  for (const command of [
    "export --no-sync --out",
    "export --demo --out",
    "report --no-sync --out",
    "calibration --no-sync --rows",
  ])
    expect(await nem.run(`${command} ${path}`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("will not be overwritten"),
    });
  expect(readFileSync(nem.path(path)).equals(before)).toBe(true);
});

test("nor through a link to a log that the store has yet to make", async () => {
  const nem = await machineWithHistory();
  symlinkSync("data/nem.db-wal", nem.path("dangling"));
  expect((await nem.run("export --out dangling")).status).toBe(1);
  expect(existsSync(`${nem.store}-wal`)).toBe(false);
});

test("an earlier export is replaced", async () => {
  const nem = await machineWithHistory();
  await nem.text("export --kind events --out out.csv");
  await nem.text("export --kind chats --out out.csv");
  expect(readFileSync(nem.path("out.csv"), "utf8")).toMatch(/^chat,project,source,active_s/);
});
