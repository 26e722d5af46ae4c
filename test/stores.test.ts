import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mapInOrder } from "./in-order.js";
import { claude, codex, machine } from "./machine.js";

async function imported(...transcripts) {
  const home = machine(...transcripts);
  await home.text("import");
  return home;
}

describe("merging", () => {
  test("in either order, twice, and with a chat in common, everything counts once", async () => {
    const [laptop, server] = [
      await imported(claude("both").turn(0, 10), claude("mine").turn(0, 20)),
      await imported(claude("both").turn(0, 10).turn(60, 5), codex().prompt(0).reply(7)),
    ];
    await server.text("eta write --state working --phase review --min 1 --max 2");
    const bytes = readFileSync(server.store);
    const [a, b] = [machine(), machine()];
    for (const { store } of [laptop, server, laptop]) await a.text(["import", store]);
    await b.text(["import", server.store, laptop.store]);
    expect(await a.total()).toMatchObject({ chats: 3, turns: 4, active_s: 102 });
    expect([await b.json("stats"), (await b.csv("etas")).length]).toEqual([await a.json("stats"), 1]);
    expect(readFileSync(server.store)).toEqual(bytes);
    await a.text(["import", a.store]);
    expect(await a.json("stats")).toEqual(await b.json("stats"));
  });

  test("a damaged store is named, and this one is unharmed", async () => {
    const home = await imported(claude().turn(0, 10));
    home.write("other.db", readFileSync(home.store).fill(7, 4096));
    expect(await home.run("import other.db")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/other\.db: .*malformed/),
    });
    expect((await home.total()).turns).toBe(1);
  });
});

describe("forgetting", () => {
  const secret = (id = "hush-chat") => claude(id, { cwd: "/code/hush-project" }).title("hush title").turn(0, 10);
  const traces = ({ path }) =>
    readdirSync(path("nem"), { recursive: true }).filter((name) => {
      const file = path(`nem/${name}`);
      return name.includes("hush") || (statSync(file).isFile() && readFileSync(file).includes("hush"));
    });

  test("a project leaves no trace in the store or its backups, and nothing brings it back", async () => {
    const subagent = claude("hush-chat", { cwd: "/tmp", agent: "a" }).turn(1, 2);
    const home = await imported(secret(), subagent, claude("kept").turn(0, 20));
    await home.text("eta write --chat hush-chat --state working --phase review");
    copyFileSync(home.store, `${home.store}.before-0002.bak`);
    copyFileSync(home.store, home.path("copy.db"));
    expect((await home.run("forget hush-project", { input: "n\n" })).stdout).toContain("1 chat");
    expect((await home.total()).chats).toBe(2);

    expect(await home.text("forget hush-project", { input: "y\n" })).toContain("Forgotten.");
    expect(traces(home)).toEqual([]);
    await home.save(secret().turn(5, 5), secret("hush-later")).text("import");
    await home.text("import copy.db");
    expect(await home.total()).toMatchObject({ chats: 1, active_s: 20 });
    expect(traces(home)).toEqual([]);
    expect((await home.json("import")).files).toBe(0);
    expect((await machine().json(["import", `${home.store}.before-0002.bak`])).turns).toBe(1);
  });

  test("a chat goes alone, and its project stays", async () => {
    const home = await imported(secret("one"), secret("two"));
    await home.text("forget one --yes");
    expect((await home.csv("chats")).map(({ chat }) => chat)).toEqual(["two"]);
  });

  test("with nobody to confirm, nothing is removed", async () => {
    const home = await imported(secret());
    expect((await home.run("forget hush-project")).status).toBe(1);
    expect((await home.total()).chats).toBe(1);
  });
});

describe("the config", () => {
  function configured(settings) {
    const home = machine(
      claude("a").title("secret title").turn(0, 10).turn(600, 10),
      claude("b", { cwd: "/code/web" }).turn(0, 5),
    );
    home.write("nem/config.json", typeof settings === "string" ? settings : JSON.stringify(settings));
    return home;
  }

  test("sets the caps, the zone, the week and aliases, and a flag outranks it", async () => {
    const home = configured(
      '\ufeff{\r\n// mine\r\n"wait-cap": "1m", "timeZone": "Pacific/Pago_Pago", "week_starts_on": "Sun", "aliases": {"web": "api"},}',
    );
    expect((await home.json("stats")).groups).toMatchObject([{ key: "api", active_s: 85 }]);
    expect(
      await mapInOrder(["day", "week"], async (by) => (await home.json(`stats --by ${by}`)).groups[0].key),
    ).toEqual(["2026-03-08", "2026-03-08"]);
    expect((await home.total("--wait-cap 2m")).active_s).toBe(145);
  });

  test("an excluded project is not stored, and is read once it is no longer excluded", async () => {
    const home = configured({ exclude: ["web"] });
    expect((await home.total()).chats).toBe(1);
    expect(readFileSync(home.store).includes("code-web")).toBe(false);
    home.write("nem/config.json", "");
    expect((await home.total()).chats).toBe(2);
  });

  test("titles and word features can be kept out of the store", async () => {
    const holds = async (settings) => {
      const home = configured(settings);
      await home.text("import");
      return ["secret title", '"words"'].map((text) => readFileSync(home.store).includes(text));
    };
    expect([await holds({}), await holds({ store_titles: false, store_words: false })]).toEqual([
      [true, true],
      [false, false],
    ]);
  });

  test.each([
    [{ wait_cap: 5 }, '"wait_cap" must be a duration'],
    [{ tz: "Mars" }, '"tz" must be a time zone'],
    [{ exclude: "web" }, '"exclude" must be a list'],
    [{ exlude: [] }, '"exlude" is not a setting'],
    ["{\n  tz: 1}", "line 2"],
  ])("%j is refused, by its key", async (settings, message) => {
    expect(await configured(settings).run("stats")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
