import { describe, expect, test } from "vitest";
import { machine } from "../../support/machine.js";

/** A turn in March 2026, as two rows. `day` and the clock times are as typed. */
const turn = (day, from, to, { chat = "1", project = "" } = {}) => [
  `${chat},user,2026-03-${day} ${from},${project}`,
  `${chat},assistant,2026-03-${day} ${to},${project}`,
];
const table = (...turns) => ["chat,role,timestamp,project", ...turns.flat(), ""].join("\n");

async function importAs(home, name, text, flags = "") {
  home.write(name, text);
  return home.run(`import ${name} ${flags}`);
}

/** Each chat as its project and its agent's minutes. */
async function chatsOf(home) {
  return (await home.csv("chats")).map(({ project, agent_s }) => `${project} ${agent_s / 60}`).sort();
}

const API = turn("02", "09:00", "09:10", { project: "api" });
const WEB = turn("09", "09:00", "09:20", { project: "web" });
const EARLY = turn("02", "09:00", "09:10");
const LATE = turn("09", "09:00", "09:20");

describe("two tables with a chat of one number", () => {
  const PAIRS = [
    ["other projects", API, WEB, ["api 10", "web 20"]],
    ["other projects at once", API, turn("02", "09:00", "09:20", { project: "web" }), ["api 10", "web 20"]],
    ["one project", API, turn("09", "09:00", "09:20", { project: "api" }), ["api 10", "api 20"]],
    ["no project", EARLY, LATE, ["(no project) 10", "(no project) 20"]],
    ["no project at once", EARLY, turn("02", "09:05", "09:25"), ["(no project) 10", "(no project) 20"]],
  ];

  test.each(PAIRS)("stay apart with %s, however they are imported", async (_, first, second, chats) => {
    for (const imports of [["a.csv b.csv"], ["b.csv", "a.csv"]]) {
      const home = machine();
      home.write("a.csv", table(first));
      home.write("b.csv", table(second));
      for (const paths of imports) await home.text(`import ${paths}`);
      expect(await chatsOf(home)).toEqual(chats);
      await importAs(home, "copy.csv", table(second));
      await home.text("export --kind events --out events.csv");
      await home.text("import events.csv");
      await home.text("import a.csv --replace");
      expect(await chatsOf(home)).toEqual(chats);
      const empty = machine();
      await empty.text(["import", home.path("events.csv")]);
      expect(await chatsOf(empty)).toEqual(chats);
    }
  });

  test.each(PAIRS)("stay apart with %s, when two machines merge", async (_, first, second, chats) => {
    const desktop = machine();
    const laptop = machine();
    await importAs(desktop, "a.csv", table(first));
    await importAs(laptop, "a.csv", table(second));
    await desktop.text(["import", laptop.store]);
    await laptop.text(["import", desktop.store]);
    await desktop.text(["import", laptop.store]);
    expect([await chatsOf(desktop), await chatsOf(laptop)]).toEqual([chats, chats]);
  });

  test("each goes on in its own table's later export", async () => {
    const home = machine();
    await importAs(home, "a.csv", table(EARLY));
    await importAs(home, "b.csv", table(LATE));
    expect((await importAs(home, "a.csv", table(turn("16", "09:00", "09:01")))).status).toBe(0);
    await importAs(home, "b-later.csv", table(LATE, turn("17", "09:00", "09:02")));
    expect(await home.csv("chats")).toMatchObject([
      { chat: "1", agent_s: "660" },
      { chat: "1~table2", agent_s: "1320" },
    ]);
  });

  test("stay apart in one file that joins them", async () => {
    const home = machine();
    await importAs(home, "joined.csv", table(API) + table(WEB));
    await importAs(home, "b.csv", table(WEB));
    expect(await chatsOf(home)).toEqual(["api 10", "web 20"]);
  });

  test("become one when a third table has both", async () => {
    const home = machine();
    await importAs(home, "a.csv", table(EARLY));
    await importAs(home, "b.csv", table(LATE));
    await importAs(home, "all.csv", table(EARLY, LATE));
    expect(await chatsOf(home)).toEqual(["(no project) 30"]);
  });

  test("are one if the id is unique", async () => {
    const home = machine();
    const chat = "3f2a9c1e-7b4d-4e8a-9c21-5d6e7f8a9b0c";
    await importAs(home, "a.csv", table(turn("02", "09:00", "09:10", { chat })));
    await importAs(home, "b.csv", table(turn("09", "09:00", "09:20", { chat })));
    expect(await chatsOf(home)).toEqual(["(no project) 30"]);
  });

  test.each(["1", "api"])("`forget %s` does not keep out another table's chat", async (target) => {
    const home = machine();
    await importAs(home, "a.csv", table(API));
    await home.text(`forget ${target} --yes`);
    await importAs(home, "copy.csv", table(API));
    await importAs(home, "a.csv", table(turn("16", "09:00", "09:01", { project: "api" })));
    await importAs(home, "b.csv", table(WEB));
    await importAs(home, "again.csv", table(API));
    expect(await chatsOf(home)).toEqual(["web 20"]);
  });

  test("one that was forgotten stays away, and the other stays", async () => {
    const home = machine();
    await importAs(home, "a.csv", table(API));
    await importAs(home, "b.csv", table(WEB));
    await home.text("forget 1~table2 --yes");
    await importAs(home, "copy.csv", table(WEB));
    expect(await chatsOf(home)).toEqual(["api 10"]);
  });
});

test("nem's export of a table adds no row to it, in either order", async () => {
  const text = table(EARLY, "1,assistant,2026-03-02 09:11,", "1,system,2026-03-02 09:12,", LATE);
  const home = machine();
  await importAs(home, "a.csv", text);
  const before = await home.total();
  await home.text("export --kind events --out events.csv");
  const other = machine();
  for (const one of [home, other]) await one.text(["import", home.path("events.csv")]);
  expect(await importAs(other, "a.csv", text)).toMatchObject({ status: 0, stderr: "" });
  expect([await home.total(), await other.total()]).toEqual([before, before]);
});

describe("a table that is imported again", () => {
  const MIDDLE = turn("05", "09:00", "09:05");
  const OTHER = turn("20", "09:00", "09:01", { chat: "2" });

  test.each([
    ["an earlier end", [EARLY, MIDDLE, turn("09", "09:00", "09:15")], 30],
    ["a later end", [EARLY, MIDDLE, turn("09", "09:00", "09:25")], 40],
    ["a later start", [turn("02", "09:04", "09:10"), MIDDLE, LATE], 31],
    ["a turn on another day", [EARLY, turn("06", "09:00", "09:05"), LATE], 35],
    ["a turn less", [EARLY, LATE], 30],
  ])("with %s gives nothing until --replace", async (_, turns, minutes) => {
    const home = machine();
    await importAs(home, "a.csv", table(EARLY, MIDDLE, LATE));
    const { status, stderr } = await importAs(home, "a.csv", table(...turns, OTHER));
    expect([status, stderr]).toEqual([1, expect.stringMatching(/lacks \d rows? .*chat "1".*--replace/)]);
    expect(await chatsOf(home)).toEqual(["(no project) 35"]);
    expect(await home.run("import a.csv --replace")).toMatchObject({ status: 0, stderr: "" });
    expect(await chatsOf(home)).toEqual(["(no project) 1", `(no project) ${minutes}`]);
  });

  test.each([
    ["an earlier end under another name", "fixed.csv", turn("02", "09:00", "09:05", { project: "api" }), "api 5"],
    ["another project", "a.csv", turn("02", "09:00", "09:10", { project: "shop" }), "shop 10"],
  ])("with %s is refused too", async (_, name, corrected, chat) => {
    const home = machine();
    await importAs(home, "a.csv", table(API));
    expect(await importAs(home, name, table(corrected))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--replace"),
    });
    expect(await chatsOf(home)).toEqual(["api 10"]);
    await home.text(`import ${name} --replace`);
    expect(await chatsOf(home)).toEqual([chat]);
  });

  test("in a remembered folder, it is named by every report until it is replaced", async () => {
    const home = machine();
    home.write("logs/a.csv", table(API));
    await home.text("import logs");
    home.write("logs/a.csv", table(turn("02", "09:00", "09:05:00", { project: "api" })));
    for (const command of ["stats", "stats", "import"]) expect((await home.run(command)).stderr).toContain("--replace");
    expect(await chatsOf(home)).toEqual(["api 10"]);
    await home.text("import logs --replace");
    expect([(await home.run("stats")).stderr, await chatsOf(home)]).toEqual(["", ["api 5"]]);
  });

  test.each([
    ["only later rows", [LATE]],
    ["the last turn and later ones", [MIDDLE, LATE]],
    ["the last reply and later turns", [MIDDLE[1], LATE]],
  ])("with %s just adds", async (_, turns) => {
    const home = machine();
    await importAs(home, "a.csv", table(EARLY, MIDDLE));
    expect((await importAs(home, "a.csv", table(...turns))).status).toBe(0);
    expect(await chatsOf(home)).toEqual(["(no project) 35"]);
  });
});

describe("a table that lacks a whole chat", () => {
  const FIRST = turn("02", "09:00", "09:10", { chat: "1", project: "api" });
  const second = (chat) => turn("05", "09:00", "09:05", { chat, project: "api" });
  const THIRD = turn("09", "09:00", "09:20", { chat: "3", project: "api" });
  const ALL = ["api 10", "api 20", "api 5"];

  async function importAll() {
    const home = machine();
    await importAs(home, "a.csv", table(FIRST, second("2"), THIRD));
    return home;
  }

  test("gives nothing until --replace, if the rows have another id", async () => {
    const home = await importAll();
    expect(await importAs(home, "a.csv", table(FIRST, second("22"), THIRD))).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/chat "2" under another id.*--replace/),
    });
    expect(await chatsOf(home)).toEqual(ALL);
    expect(await home.run("import a.csv --replace")).toMatchObject({ status: 0, stderr: "" });
    expect(await chatsOf(home)).toEqual(ALL);
    expect((await home.run("stats 22")).status).toBe(0);
  });

  test("says once that the chat is kept, and --replace drops it until the table has it again", async () => {
    const home = await importAll();
    expect(await importAs(home, "a.csv", table(FIRST, THIRD))).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/keeps the chat "2".*--replace drops/),
    });
    expect([(await home.run("import a.csv")).stderr, await chatsOf(home)]).toEqual(["", ALL]);
    await home.text("import a.csv --replace");
    expect(await chatsOf(home)).toEqual(["api 10", "api 20"]);
    expect(await home.total()).toMatchObject({ chats: 2 });
    await importAs(home, "a.csv", table(FIRST, second("2"), THIRD));
    expect(await chatsOf(home)).toEqual(ALL);
  });

  test("no merge brings a dropped chat back", async () => {
    const stale = await importAll();
    const corrected = await importAll();
    await importAs(corrected, "a.csv", table(FIRST, THIRD), "--replace");
    const third = machine();
    await third.text(["import", corrected.store]);
    for (const home of [corrected, third]) await home.text(["import", stale.store]);
    await stale.text(["import", corrected.store]);
    for (const home of [stale, corrected, third]) expect(await chatsOf(home)).toEqual(["api 10", "api 20"]);
  });

  test.each(["", "--replace"])("loses no older chat, nor another table's, with %j", async (flags) => {
    const home = machine();
    const crossing = turn("06", "09:00", "09:01", { chat: "1", project: "api" });
    await importAs(home, "a.csv", table(turn("01", "09:00", "09:02", { chat: "0", project: "api" }), FIRST, crossing));
    await importAs(home, "b.csv", table(turn("07", "09:00", "09:07", { chat: "7", project: "web" })));
    expect(await importAs(home, "a.csv", table(second("2"), THIRD), flags)).toMatchObject({ status: 0, stderr: "" });
    expect(await chatsOf(home)).toEqual(["api 11", "api 2", "api 20", "api 5", "web 7"]);
  });

  test.each(["a.csv b.csv", "b.csv a.csv"])(
    "a chat that moved to another table outlasts replacing %s",
    async (paths) => {
      const home = await importAll();
      home.write("a.csv", table(FIRST, THIRD));
      home.write("b.csv", table(second("2")));
      await home.text(`import ${paths} --replace`);
      expect(await chatsOf(home)).toEqual(ALL);
    },
  );
});

test("`runs` does not take a table for an agent that it cannot check", async () => {
  const home = machine();
  await importAs(home, "a.csv", table(API));
  for (const command of ["runs", "stalls"]) expect(await home.text(command)).not.toContain("cannot check");
  expect((await home.json("stalls")).coverage.unchecked_sources).toEqual(["table"]);
});
