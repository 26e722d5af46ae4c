import { readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { second, yesterday } from "../../support/board.js";
import { imported } from "../../support/histories.js";
import { claude, machine } from "../../support/machine.js";

const configure = (nem, settings) => nem.write("nem/config.json", JSON.stringify(settings));
const ETA = "eta write --state working --phase review --min 5 --max 12";

const mentions = (nem, word) =>
  readdirSync(nem.path("nem"), { recursive: true }).filter((name) => {
    const path = nem.path(`nem/${name}`);
    return (
      name !== "config.json" && (name.includes(word) || (statSync(path).isFile() && readFileSync(path).includes(word)))
    );
  });

describe("exclude", () => {
  test.each([["api-v2"], ["API-V2"], ["backend"], ["code/api-v2"], ["/code"], ["/code/api-v2/"]])(
    "takes %s",
    async (setting) => {
      const nem = machine(
        claude("a", { cwd: "/code/api-v2" }).turn(0, 5),
        claude("b", { cwd: "/codes/web" }).turn(0, 5),
      );
      configure(nem, { aliases: { "api-v2": "backend" }, exclude: [setting] });
      expect((await nem.csv("chats")).map(({ chat }) => chat)).toEqual(["b"]);
    },
  );

  test("takes a folder inside a repository, before or after its chats are stored", async () => {
    const nem = machine();
    nem.write("dotfiles/.git/HEAD", "ref: refs/heads/main\n");
    const at = (id) => claude(id, { cwd: nem.write(`dotfiles/${id}/notes`, "").replace("/notes", "") }).turn(0, 5);
    configure(nem, { exclude: ["~/dotfiles/early"] });
    await nem.save(at("early"), at("late"), at("kept")).text("import");
    configure(nem, { exclude: ["~/dotfiles/early", "~/dotfiles/late"] });
    expect((await nem.csv("chats")).map(({ chat }) => chat)).toEqual(["kept"]);
    expect(mentions(nem, "early")).toEqual([]);
  });

  test("leaves out a subagent that ran there, and keeps its chat, in either order", async () => {
    const files = [
      claude().prompt(0).call(1, "Agent").result(99).reply(20),
      claude("chat-1", { cwd: "/scratch", agent: "a" }).turn(10, 80),
    ];
    for (const steps of [[files], files.map((file) => [file]), files.toReversed().map((file) => [file])]) {
      const nem = machine();
      configure(nem, { exclude: ["scratch"] });
      for (const step of steps) await nem.save(...step).text("import");
      expect(await nem.total()).toMatchObject({ active_s: 120, messages: 4 });
    }
  });

  test("set later takes a project out of the forecasts, and taken away puts it back", async () => {
    const batch = claude("slow", { cwd: "/code/batch" });
    for (let turn = 0; turn < 40; turn++) batch.turn(60, 1200);
    const nem = machine(yesterday(), batch);
    const never = machine(yesterday());
    const before = await nem.json("estimate");
    configure(nem, { exclude: ["batch"] });
    expect(await nem.json("estimate")).toEqual(await never.json("estimate"));
    configure(nem, {});
    expect(await nem.json("estimate")).toEqual(before);
  });

  test("set later hides the project's ETAs, and its chats from the status line", async () => {
    const nem = machine().at(second(60));
    const cwd = nem.write("merger/notes", "").replace("/notes", "");
    await nem.save(claude("asking", { cwd }).prompt(0).call(1, "AskUserQuestion")).text("import");
    await nem.text(ETA, { cwd });
    const shown = async () =>
      (await nem.text("statusline", { input: "{}" })) +
      (await nem.text("watch --once")) +
      (await nem.text("export --kind etas"));
    expect((await shown()).match(/merger/g)).toHaveLength(4);
    configure(nem, { exclude: ["merger"] });
    expect(await shown()).not.toContain("merger");
  });
});

test.each(["excluded", "forgotten"])("no ETA and no hook brings in a project that is %s", async (how) => {
  const nem = await imported();
  const cwd = nem.write("merger/notes", "").replace("/notes", "");
  if (how === "excluded") configure(nem, { exclude: ["merger"] });
  else await nem.save(claude("old", { cwd }).turn(0, 5)).text("forget merger --yes");
  expect(await nem.text(ETA, { cwd })).toContain("5-12m");
  await nem.text("hook", {
    input: JSON.stringify({ session_id: "merger-chat", cwd, hook_event_name: "UserPromptSubmit" }),
  });
  expect(mentions(nem, "merger")).toEqual([]);
});

describe("the parts of an excluded chat that ran elsewhere", () => {
  const chat = claude("hush", { cwd: "/code/secret" }).turn(0, 60);
  const parts = {
    transcript: (nem) => nem.save(chat).text("import"),
    subagent: (nem) => nem.save(claude("hush", { cwd: "/code/open", agent: "a" }).turn(5, 5)).text("import"),
    hook: (nem) =>
      nem.text("hook", {
        input: JSON.stringify({ session_id: "hush", cwd: "/code/open", hook_event_name: "UserPromptSubmit" }),
      }),
    eta: (nem) => nem.text(`${ETA} --chat hush --file eta.json`),
  };

  test.each(["transcript subagent hook eta", "hook eta subagent transcript"])(
    "stay out in the order: %s",
    async (order) => {
      const nem = machine().at(second(100));
      configure(nem, { exclude: ["secret"] });
      for (const part of order.split(" ")) await parts[part](nem);
      const held =
        "select chat from threads union select chat from etas union select chat from files where chat is not null";
      expect([(await nem.json(["sql", held])).rows, (await nem.json("watch --once")).chats]).toEqual([[], []]);
      configure(nem, {});
      expect(await nem.total()).toMatchObject({ active_s: 60, messages: 4 });
    },
  );
});

test("a chat that went on in an excluded folder keeps its start, however its files come", async () => {
  const files = [claude("c").turn(0, 10), claude("c", { cwd: "/code/secret" }).turn(100, 20)];
  for (const steps of [[files], files.toReversed().map((file) => [file])]) {
    const nem = machine();
    configure(nem, { exclude: ["secret"] });
    for (const step of steps) await nem.save(...step).text("import");
    expect(await nem.turns()).toEqual(["prompt done 10"]);
  }
});

test("a fork of an excluded chat counts the same, whenever the exclusion was made", async () => {
  const original = claude("a", { cwd: "/code/secret" }).turn(0, 10);
  const fork = claude("b").turn(100, 20);
  fork.records.unshift(...original.records.map((record) => ({ ...record, sessionId: "b", cwd: "/code/api" })));
  for (const nem of [machine(original, fork), await imported(original, fork)]) {
    configure(nem, { exclude: ["secret"] });
    expect(await nem.turns()).toEqual(["prompt done 10", "prompt done 20"]);
  }
});

test("an accent excludes its project however it is encoded", async () => {
  const home = machine(claude("a", { cwd: "/code/cafe\u0301" }).turn(0, 5), claude("b").turn(0, 5));
  home.write("nem/config.json", JSON.stringify({ exclude: ["caf\u00e9"] }));
  expect((await home.total()).turns).toBe(1);
});
