import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { claude, codex, machine } from "./machine.js";

function imported(...transcripts) {
  const home = machine(...transcripts);
  home.text("import");
  return home;
}

describe("merging", () => {
  test("in either order, twice, and with a chat in common, everything counts once", () => {
    const [laptop, server] = [
      imported(claude("both").turn(0, 10), claude("mine").turn(0, 20)),
      imported(claude("both").turn(0, 10).turn(60, 5), codex().prompt(0).reply(7)),
    ];
    server.text("eta write --state working --phase review --min 1 --max 2");
    const bytes = readFileSync(server.store);
    const [a, b] = [machine(), machine()];
    for (const { store } of [laptop, server, laptop]) a.text(["import", store]);
    b.text(["import", server.store, laptop.store]);
    expect(a.total()).toMatchObject({ chats: 3, turns: 4, active_s: 102 });
    expect([b.json("stats"), b.csv("etas").length]).toEqual([a.json("stats"), 1]);
    expect(readFileSync(server.store)).toEqual(bytes);
    a.text(["import", a.store]);
    expect(a.json("stats")).toEqual(b.json("stats"));
  });

  test("a damaged store is named, and this one is unharmed", () => {
    const home = imported(claude().turn(0, 10));
    home.write("other.db", readFileSync(home.store).fill(7, 4096));
    expect(home.run("import other.db")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/other\.db: .*malformed/),
    });
    expect(home.total().turns).toBe(1);
  });
});

describe("forgetting", () => {
  const secret = (id = "hush-chat") => claude(id, { cwd: "/code/hush-project" }).title("hush title").turn(0, 10);
  const traces = ({ path }) =>
    readdirSync(path("nem"), { recursive: true }).filter((name) => {
      const file = path(`nem/${name}`);
      return name.includes("hush") || (statSync(file).isFile() && readFileSync(file).includes("hush"));
    });

  test("a project leaves no trace in the store or its backups, and nothing brings it back", () => {
    const subagent = claude("hush-chat", { cwd: "/tmp", agent: "a" }).turn(1, 2);
    const home = imported(secret(), subagent, claude("kept").turn(0, 20));
    home.text("eta write --chat hush-chat --state working --phase review");
    copyFileSync(home.store, `${home.store}.before-0002.bak`);
    copyFileSync(home.store, home.path("copy.db"));
    expect(home.run("forget hush-project", { input: "n\n" }).stdout).toContain("1 chat");
    expect(home.total().chats).toBe(2);

    expect(home.text("forget hush-project", { input: "y\n" })).toContain("Forgotten.");
    expect(traces(home)).toEqual([]);
    home.save(secret().turn(5, 5), secret("hush-later")).text("import");
    home.text("import copy.db");
    expect(home.total()).toMatchObject({ chats: 1, active_s: 20 });
    expect(traces(home)).toEqual([]);
    expect(home.json("import").files).toBe(0);
    expect(machine().json(["import", `${home.store}.before-0002.bak`]).turns).toBe(1);
  });

  test("a chat goes alone, and its project stays", () => {
    const home = imported(secret("one"), secret("two"));
    home.text("forget one --yes");
    expect(home.csv("chats").map(({ chat }) => chat)).toEqual(["two"]);
  });

  test("with nobody to confirm, nothing is removed", () => {
    const home = imported(secret());
    expect(home.run("forget hush-project").status).toBe(1);
    expect(home.total().chats).toBe(1);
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

  test("sets the caps, the zone, the week and aliases, and a flag outranks it", () => {
    const home = configured(
      '\ufeff{\r\n// mine\r\n"wait-cap": "1m", "timeZone": "Pacific/Pago_Pago", "week_starts_on": "Sun", "aliases": {"web": "api"},}',
    );
    expect(home.json("stats").groups).toMatchObject([{ key: "api", active_s: 85 }]);
    expect(["day", "week"].map((by) => home.json(`stats --by ${by}`).groups[0].key)).toEqual([
      "2026-03-08",
      "2026-03-08",
    ]);
    expect(home.total("--wait-cap 2m").active_s).toBe(145);
  });

  test("an excluded project is not stored, and is read once it is no longer excluded", () => {
    const home = configured({ exclude: ["web"] });
    expect(home.total().chats).toBe(1);
    expect(readFileSync(home.store).includes("code-web")).toBe(false);
    home.write("nem/config.json", "");
    expect(home.total().chats).toBe(2);
  });

  test("titles and word features can be kept out of the store", () => {
    const holds = (settings) => {
      const home = configured(settings);
      home.text("import");
      return ["secret title", '"words"'].map((text) => readFileSync(home.store).includes(text));
    };
    expect([holds({}), holds({ store_titles: false, store_words: false })]).toEqual([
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
  ])("%j is refused, by its key", (settings, message) => {
    expect(configured(settings).run("stats")).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  });
});
