/** What every source must do, each from a builder of its own. */

import { readFileSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { PRIVATE, STEPS } from "../../fixtures/builders/scripted/script.js";
import { SOURCES } from "../../src/sources/index.js";
import { machine } from "../support/machine.js";
import { machineWith, saveAll, storedBytes } from "../support/saved-files.js";

const PLAIN = STEPS.slice(0, 4);
const JUNK = [null, 7, "", -1e300, [], [null], {}, { type: null }, { content: [7] }];

const cases = SOURCES.flatMap(({ name, gives }) =>
  (BUILDERS[name] ?? []).map((build, index) => ({
    name,
    build,
    gives: index === 0 ? gives : undefined,
    path: build(STEPS)[0].path,
  })),
);

test("every source has a builder", () => {
  expect(Object.keys(BUILDERS).sort()).toEqual(SOURCES.map(({ name }) => name).sort());
});

describe.each(cases)("$name, $path", ({ name, build, gives, path }) => {
  // A table has no place of its own.
  const read = async (home) => {
    await home.text(name === "table" ? ["import", home.path(path)] : "import");
    return home;
  };
  const turnsOf = async (home) => (await (await read(home)).csv("turns")).map(({ model, ...turn }) => turn);

  let undisturbed = null;
  /** The turns of the whole script after one plain reading, which several tests compare theirs with. */
  async function readUndisturbed() {
    undisturbed ??= await turnsOf(machineWith(build(STEPS)));
    return undisturbed;
  }

  test("a plain turn is found in the agent's own place", async () => {
    const home = await read(machineWith(build(PLAIN)));
    expect(await home.turns()).toEqual(["prompt done 20"]);
    expect(await home.csv("chats")).toMatchObject([{ source: name, ...(gives && { project: "api" }) }]);
    expect((await home.json("doctor")).problems).toEqual([]);
    if (!gives) return;
    expect(await home.csv("turns")).toMatchObject([{ tool_calls: name === "table" ? "0" : "1" }]);
    expect((await home.json("profile")).total.tools_s).toBe(gives.includes("causes") ? 9 : 0);
  });

  test("an interrupt ends its turn, and where none is recorded the turn is not taken for done", async () => {
    const [first, second = "no turn"] = await (await read(machineWith(build(STEPS)))).turns();
    expect(first).toBe("prompt done 20");
    if (gives?.includes("interrupts")) expect(second).toBe("prompt interrupted 5");
    else expect(second).toMatch(gives ? /unfinished|no turn/ : /unfinished|interrupted 5/);
  });

  test("a copy counts once, and is known by its content", async () => {
    const home = saveAll(machineWith(build(STEPS)), build(STEPS), { below: "backup" });
    const once = await readUndisturbed();
    await home.text(["import", home.path(`backup/${path}`)]);
    expect(await home.csv("chats")).toMatchObject([{ source: name }]);
    expect(await turnsOf(home)).toEqual(once);
  });

  test("growth in pieces gives what one reading gives", async () => {
    const home = machineWith(build(STEPS.slice(0, 1)).slice(1));
    for (const [index, { ms }] of STEPS.entries()) {
      const files = build(STEPS.slice(0, index + 1));
      if (!files[0].tables) {
        saveAll(home, files.slice(0, 1), { atMs: ms - 1 });
        truncateSync(home.path(path), readFileSync(home.path(path)).length - 9);
        await home.run(["import", home.path(path)]);
      }
      await read(saveAll(home, files, { atMs: ms }));
      expect((await home.json("doctor")).problems).toEqual([]);
    }
    expect(await turnsOf(home)).toEqual(await readUndisturbed());
  });

  test("junk among its records changes nothing", async () => {
    const [main, ...beside] = build(STEPS);
    const home = machineWith([withJunk(main), ...beside]);
    expect(await turnsOf(home)).toEqual(await readUndisturbed());
  });

  test("no value of a wrong type stops it", async () => {
    const home = machine();
    const [main] = build(STEPS);
    for (const [index, broken] of [...withOneValueWrong(main)].entries())
      saveAll(home, [broken], { below: `broken/${index}` });
    await home.run(["import", home.path("broken")]);
    const { problems } = await home.json("doctor");
    expect(problems.filter(({ problem }) => problem.startsWith("cannot be read"))).toEqual([]);
    expect((await home.csv("chats")).length).toBeGreaterThan(0);
  });

  test("no text is stored", async () => {
    const home = await read(machineWith(build(STEPS)));
    const stored = storedBytes(home);
    expect(stored).toContain(name);
    for (const word of PRIVATE.split(" ")) expect(stored).not.toContain(word);
  });

  test.runIf(gives?.includes("title"))("no prompt is stored as a title, whenever it comes", async () => {
    const home = machine();
    const titles = [PRIVATE, "xylophone  quar", "xylophone\u2026", `${PRIVATE} (fork)`, "Test the API"];
    for (const [index, title] of titles.entries()) {
      await read(saveAll(home, build(STEPS.slice(0, index + 3), title), { atMs: STEPS[index + 2].ms }));
      expect(storedBytes(home)).not.toContain("xylophone");
    }
    expect(await home.csv("chats")).toMatchObject([{ title: "Test the API" }]);
  });

  test.skipIf(name === "table")("a conversation whose times nem cannot find is reported", async () => {
    const [main, ...beside] = build(PLAIN);
    const home = machineWith([withoutTimes(main), ...beside]);
    const { stderr } = await home.run("import");
    expect(await home.turns()).toEqual([]);
    expect(stderr).toMatch(/gives no turn|not a transcript/);
    expect((await home.json("doctor")).problems).toMatchObject([{ path: home.path(path) }]);
  });
});

/** The file with every time written in a way that nem does not know. */
function withoutTimes({ path, ...content }) {
  const json = JSON.stringify(content)
    .replace(/2026-03-09[T ][\d:.]+Z?/g, "Monday")
    .replace(/(?<=:)17730\d{5}(?:\d{3})?\b/g, "1");
  return { path, ...JSON.parse(json) };
}

function withJunk(file) {
  const among = (items, junk) => items.flatMap((item) => [item, ...junk]);
  if (file.lines) return { ...file, lines: among(file.lines, ["", "not JSON {", { type: "of a later version" }]) };
  if (file.tables) {
    const tables = Object.entries(file.tables).map(([table, rows]) => [table, [...rows, { added_later: 1 }]]);
    return { ...file, tables: Object.fromEntries(tables) };
  }
  const { document } = file;
  return {
    ...file,
    document: Array.isArray(document)
      ? among(document, [{}])
      : { ...document, messages: among(document.messages, [{}, null]) },
  };
}

/** The file again for each of its values, also inside a column of JSON, with junk in that one's place. */
function* withOneValueWrong({ path, ...content }) {
  const [[kind, whole]] = Object.entries(content);
  const seen = new Set();
  const least = kind === "tables" ? 3 : 2;
  function* variantsOf(value, trail) {
    const isJson = typeof value === "string" && /^\[?\{/.test(value);
    const inner = isJson ? JSON.parse(value) : value;
    const place = trail.join().replace(/\d+/g, "");
    if (trail.length >= least && !seen.has(place)) {
      const junk = JUNK[seen.add(place).size % JUNK.length];
      yield kind === "tables" && trail.length === least ? JSON.stringify(junk) : junk;
    }
    if (typeof inner !== "object" || inner === null) return;
    for (const [key, child] of Object.entries(inner))
      for (const variant of variantsOf(child, [...trail, key])) {
        const changed = Object.assign(structuredClone(inner), { [key]: variant });
        yield isJson ? JSON.stringify(changed) : changed;
      }
  }
  for (const variant of variantsOf(whole, [])) yield { path, [kind]: variant };
}
