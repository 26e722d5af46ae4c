import { existsSync, readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { history, imported } from "../../support/histories.js";
import { claude, machine } from "../../support/machine.js";

const chat = () => claude().title("Fix it").prompt(0).tool(59, "Bash").reply(40).prompt(900).call(20, "Read");
const rows = async (nem, query) => (await nem.json(["sql", query])).rows;

describe("the views", () => {
  test("give the turns of the export, and the times of stats", async () => {
    const nem = machine(...history(12));
    expect(await rows(nem, "select * from nem_turns order by started_at, chat")).toEqual(
      await nem.json("export --kind turns"),
    );
    expect(await nem.json("export --kind chats")).toMatchObject(
      await rows(nem, "select * from nem_chats order by first"),
    );
    const [{ seconds }] = await rows(nem, "select sum(duration_s) as seconds from nem_intervals");
    expect(seconds).toBeCloseTo((await nem.total()).active_s, 3);
  });

  test("give each interval and call, and leave unknown what is", async () => {
    const nem = machine(chat());
    expect(await rows(nem, "select who, started_at, duration_s from nem_intervals order by 2")).toEqual([
      { who: "agent", started_at: "2026-03-09T10:00:00.000Z", duration_s: 100 },
      { who: "human", started_at: "2026-03-09T10:01:40.000Z", duration_s: 300 },
      { who: "agent", started_at: "2026-03-09T10:16:40.000Z", duration_s: 20 },
    ]);
    const calls = "select tool, duration_s, failed from nem_calls";
    expect(await rows(nem, calls)).toEqual([
      { tool: "Bash", duration_s: 59, failed: 0 },
      { tool: "Read", duration_s: null, failed: null },
    ]);
    expect(await rows(nem.save(chat().result(2)), calls)).toMatchObject([{ duration_s: 59 }, { duration_s: 2 }]);
  });

  test("follow the config for another program too", async () => {
    const nem = await imported(chat(), claude("b", { cwd: "/code/web" }).turn(0, 5));
    const store = new Database(nem.store, { readonly: true });
    onTestFinished(() => store.close());
    const chats = () => store.prepare("select project, title from nem_chats order by 1").raw().all();
    expect(chats()).toEqual([
      ["api", "Fix it"],
      ["web", null],
    ]);
    nem.write("nem/config.json", '{"aliases": {"api": "backend"}, "exclude": ["web"], "store_titles": false}');
    await nem.text("import");
    expect(chats()).toEqual([["backend", null]]);
  });

  test("answer every query in the manual", async () => {
    const queries = [...readFileSync("docs/sql.md", "utf8").matchAll(/```sql\n([^`]+)```/g)].map(([, query]) => query);
    expect(queries).toHaveLength(5);
    for (const query of queries) expect((await machine().json(["sql", "--demo", query])).rows, query).not.toEqual([]);
  });
});

describe("nem sql", () => {
  test("prints a table, or CSV in which a formula stays text", async () => {
    const nem = machine();
    const query = "select 0.1 + 0.2 as n, '=1' as n, null as z";
    expect(await nem.text(["sql", query])).toBe("  n  n:2  z\n0.3  =1   -\n");
    expect(await nem.text(["sql", "--csv", "select -2 as n, '=1' as t"])).toBe("n,t\r\n-2,'=1\r\n");
  });

  test.each([
    "delete from turns returning chat",
    "drop view nem_turns",
    "vacuum into 'copy.db'",
    "attach 'copy.db' as copy",
    "pragma journal_mode = delete",
    "pragma user_version = 3",
    "select 1; delete from segments",
    "select nonsense from",
    "select ?",
    " ",
  ])("refuses %j", async (query) => {
    const nem = await imported(chat());
    await nem.text(["sql", "select 1"]);
    const filled = readFileSync(nem.store);
    expect(await nem.run(["sql", query.replace("copy.db", nem.path("copy.db"))])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/^nem: the query/),
    });
    expect([readFileSync(nem.store).equals(filled), existsSync(nem.path("copy.db"))]).toEqual([true, false]);
  });
});

test("a query may start with a comment, and a wrong column is answered with the right ones", async () => {
  expect(await rows(machine(), "-- one\nselect 1 as n")).toEqual([{ n: 1 }]);
  expect((await machine().run(["sql", "select length from nem_calls"])).stderr).toContain(
    "nem_calls has chat, project, tool",
  );
});

test.each([
  ["", /9007199254740993 +-9223372036854775807 +7/],
  ["--csv", /^9007199254740993,-9223372036854775807,7\r$/m],
  ["--json", /"a": 9007199254740993,\s+"b": -9223372036854775807,\s+"c": 7\s/],
])("a large integer keeps every digit: nem sql %s", async (flag, digits) => {
  const query = "select 9007199254740993 as a, -9223372036854775807 as b, 7 as c";
  expect(await machine().text(["sql", query, flag].filter(Boolean))).toMatch(digits);
});
