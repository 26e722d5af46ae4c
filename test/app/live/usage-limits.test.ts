import { readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { START, second } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

const HOUR = 3600;
const WEEK = 7 * 24 * HOUR;

const epochS = (seconds) => second(seconds) / 1000;
const fiveHours = (used_percent, resets = HOUR) => ({ used_percent, window_minutes: 300, resets_at: epochS(resets) });
const weekly = (used_percent, resets = WEEK / 2) => ({
  used_percent,
  window_minutes: 10_080,
  resets_at: epochS(resets),
});

function state(chat, seconds, primary, secondary = null, limit_id = "codex") {
  const rate_limits = { limit_id, primary, secondary };
  return chat.record(seconds, "event_msg", { type: "token_count", info: null, rate_limits });
}

/** Each limit as its length, its share used, its reset and when it was seen, in seconds from the start. */
async function listLimits(home, seconds, more = "") {
  const { limits } = await home.at(second(seconds)).json(`watch --once ${more}`);
  const since = (time) => (Date.parse(time) - START) / 1000;
  return limits.map((one) => [one.window_s, one.used_percent, since(one.resets_at), since(one.seen_at)]);
}

function readSamples(home) {
  const store = new Database(home.store, { readonly: true });
  const rows = store.prepare("select * from limit_samples").all();
  store.close();
  return rows;
}

const apiChat = () => state(codex("api-chat").prompt(0), 10, fiveHours(20)).reply(1);
const webChat = () => state(codex("web-chat", { cwd: "/code/web" }).prompt(0), 20, fiveHours(30)).reply(1);

describe("Codex's limits", () => {
  test("are the latest of each until it resets, under any target or filter", async () => {
    const first = state(codex("first").prompt(0), 10, fiveHours(20), weekly(60)).reply(1);
    const home = machine(first, state(webChat(), 5, null));
    const expected = [
      [5 * HOUR, 30, HOUR, 20],
      [WEEK, 60, WEEK / 2, 10],
    ];
    for (const more of ["", "api", "--source claude-code", "--branch none"])
      expect(await listLimits(home, 30, more), more).toEqual(expected);
    expect(await listLimits(home, HOUR)).toEqual([expected[1]]);
  });

  test("are shown with their age, also with no current chat", async () => {
    const chat = state(codex().prompt(0), 0, null, weekly(93.7));
    state(chat, 0, weekly(4), null, "codex_spark").reply(1);
    expect(
      await machine(chat)
        .at(second(30 * HOUR))
        .text("watch --once"),
    ).toMatch(/no current chats\n\nUsage limit.*\ncodex +7d +93% +03-12 22:00 +1d ago\ncodex \(codex_spark\) +7d +4% /);
  });

  test("are known by their length, whichever slot they are in", async () => {
    const chat = state(state(codex().prompt(0), 10, fiveHours(0, 60), weekly(60)), 100, weekly(61));
    expect(await listLimits(machine(chat), 120)).toEqual([[WEEK, 61, WEEK / 2, 110]]);
  });

  test("are read from an older client's countdown, with one row for each figure", async () => {
    const chat = codex().prompt(0);
    for (const left of [3590, 3581, 3569])
      state(chat, 10, { used_percent: 7, window_minutes: 299, resets_in_seconds: left }, null, null);
    const home = machine(chat);
    expect(await listLimits(home, 40)).toEqual([[5 * HOUR, 7, HOUR, 30]]);
    expect(readSamples(home)).toHaveLength(1);
  });

  test("keep one reset for a period, and start afresh in the next", async () => {
    const home = machine(apiChat(), state(codex("later").prompt(0), 20, fiveHours(95, HOUR + 130)));
    expect(await listLimits(home, 30)).toEqual([[5 * HOUR, 95, HOUR, 20]]);
    expect(await listLimits(home, HOUR + 60)).toEqual([]);
    home.save(state(codex("next").prompt(0), HOUR + 70, fiveHours(1, 6 * HOUR)));
    expect(await listLimits(home, HOUR + 80)).toEqual([[5 * HOUR, 1, 6 * HOUR, HOUR + 70]]);
  });

  test("follow a reset that comes early", async () => {
    const chat = state(state(codex().prompt(0), 10, weekly(95)), 10, weekly(0, WEEK));
    expect(await listLimits(machine(chat), 30)).toEqual([[WEEK, 0, WEEK, 20]]);
  });

  test("are not lowered by a slow response, but are by a larger plan", async () => {
    const slow = state(codex("slow").prompt(0), 60, fiveHours(4));
    const home = machine(apiChat(), slow);
    expect(await listLimits(home, 70)).toEqual([[5 * HOUR, 20, HOUR, 10]]);
    home.save(state(slow, 840, fiveHours(5)));
    expect(await listLimits(home, 910)).toEqual([[5 * HOUR, 5, HOUR, 900]]);
  });

  test("do not look fresh when a long turn or a resumed chat repeats them", async () => {
    const chat = apiChat();
    const home = machine(chat, webChat());
    await home.text("import");
    home.save(state(state(chat.prompt(2000), 1, null), 1, fiveHours(20)));
    expect(await listLimits(home, 2100)).toEqual([[5 * HOUR, 30, HOUR, 20]]);
  });

  test("do not look fresh in a fork that stamps its copies anew", async () => {
    const parent = apiChat();
    const fork = codex("fork", { start: second(2000), header: { forked_from_id: parent.id } });
    for (const { type, payload } of parent.records) fork.record(0, type, payload);
    const home = machine(parent, state(fork.prompt(30), 1, fiveHours(20)));
    expect(await listLimits(home, 2100)).toEqual([[5 * HOUR, 20, HOUR, 10]]);
    home.save(state(fork, 9, fiveHours(21)));
    expect(await listLimits(home, 2100)).toEqual([[5 * HOUR, 21, HOUR, 2040]]);
  });

  test.each([
    { used_percent: "20" },
    { used_percent: -1 },
    { window_minutes: null },
    { window_minutes: 1e30 },
    { resets_at: null },
    { resets_at: second(HOUR) },
    { resets_at: epochS(WEEK) },
    { resets_in_seconds: 1e30 },
  ])("leave out a figure with %j", async (fault) => {
    const home = machine(state(apiChat(), 5, { ...fiveHours(50), ...fault }));
    expect(await listLimits(home, 30)).toEqual([[5 * HOUR, 20, HOUR, 10]]);
  });
});

describe("the stored samples", () => {
  test("are the same for a file read whole, in pieces, or again", async () => {
    const chat = codex().prompt(0);
    const inPieces = machine();
    for (const figure of [fiveHours(1), fiveHours(1, HOUR + 2), fiveHours(2, HOUR + 1), fiveHours(2, HOUR + 1)])
      await inPieces.save(state(chat, 10, figure)).text("import");
    const whole = machine(chat);
    whole.write(".codex/archived_sessions/copy.jsonl", chat.text);
    await whole.text("import");
    expect(readSamples(whole)).toMatchObject([
      { used_percent: 1, first_seen_ms: second(10), last_seen_ms: second(20) },
      { used_percent: 2, first_seen_ms: second(30), last_seen_ms: second(30) },
    ]);
    expect(readSamples(inPieces)).toEqual(readSamples(whole));
  });

  test("outlive the transcripts, and merge once", async () => {
    const other = machine(webChat());
    await other.text("import");
    const home = machine(apiChat());
    await home.text("import");
    rmSync(home.path(".codex"), { recursive: true });
    for (let round = 0; round < 2; round++) await home.text(["import", other.store]);
    expect(readSamples(home).map(({ chat }) => chat)).toEqual(["api-chat", "web-chat"]);
    expect(await listLimits(home, 30)).toEqual([[5 * HOUR, 30, HOUR, 20]]);
  });

  test("hold nothing of an excluded project, from a file or a merge", async () => {
    const other = machine(webChat());
    await other.text("import");
    const home = machine(apiChat(), webChat());
    home.write("nem/config.json", '{"exclude": ["web"]}');
    await home.text("import");
    await home.text(["import", other.store]);
    expect(readSamples(home).map(({ chat }) => chat)).toEqual(["api-chat"]);
  });

  test("are hidden when their project is excluded later", async () => {
    const home = machine(apiChat(), webChat());
    await home.text("import");
    home.write("nem/config.json", '{"exclude": ["web"]}');
    expect(await listLimits(home, 30)).toEqual([[5 * HOUR, 20, HOUR, 10]]);
  });

  test("are forgotten with their project, and no merge brings them back", async () => {
    const other = machine(webChat(), state(codex("unseen", { cwd: "/code/web" }).prompt(0), 25, fiveHours(40)));
    await other.text("import");
    const home = machine(apiChat(), webChat());
    await home.text("forget web --yes");
    await home.text(["import", other.store]);
    expect(readSamples(home).map(({ chat }) => chat)).toEqual(["api-chat"]);
    expect(readFileSync(home.store).includes("web-chat")).toBe(false);
  });
});

describe("Claude Code's limits", () => {
  const stated = (used_percentage, resets) => ({ used_percentage, resets_at: epochS(resets) });
  const both = { five_hour: stated(23.5, HOUR), seven_day: stated(41, WEEK / 2) };

  function showLine(home, chat, seconds, rate_limits, more = {}) {
    const payload = { session_id: chat.id, transcript_path: home.path(chat.path), cwd: "/code/api", rate_limits };
    return home.at(second(seconds)).text("statusline", { input: JSON.stringify({ ...payload, ...more }) });
  }

  test("are fresh after a response, and not when an idle chat repeats them", async () => {
    const chat = claude().turn(0, 5);
    const home = machine(chat);
    const waited = (total_api_duration_ms) => ({ cost: { total_api_duration_ms } });
    await showLine(home, chat, 10, both, waited(5000));
    await showLine(home, chat, 20, both, waited(6000));
    await showLine(home, chat, 30, both, waited(6000));
    await showLine(home, chat, 35, undefined, waited(6000));
    expect(await listLimits(home, 40)).toEqual([
      [5 * HOUR, 23.5, HOUR, 20],
      [WEEK, 41, WEEK / 2, 20],
    ]);
    await showLine(home, chat, HOUR + 5, { seven_day: both.seven_day }, waited(6000));
    expect(readdirSync(home.path("nem/spool/limits"))).toEqual([]);
    expect(await listLimits(home, HOUR + 10)).toEqual([[WEEK, 41, WEEK / 2, 20]]);
  });

  test("are as old as the transcript of a chat that was idle before nem saw it", async () => {
    const idle = claude("idle").turn(0, 5);
    const home = machine(idle);
    utimesSync(home.path(idle.path), epochS(5), epochS(5));
    await showLine(home, idle, 2000, { five_hour: stated(10, HOUR) });
    expect(await listLimits(home, 2010)).toEqual([[5 * HOUR, 10, HOUR, 5]]);
  });

  test("are not taken from a chat that has had no reply, as after /clear", async () => {
    const home = machine();
    await showLine(home, claude(), 10, both, { context_window: { current_usage: null } });
    expect(await listLimits(home, 20)).toEqual([]);
  });

  test("cost no status line when they cannot be saved, and are tried again", async () => {
    const chat = claude().turn(0, 5);
    const home = machine(chat);
    home.write("nem/limits", "a file in the folder's place");
    expect(await showLine(home, chat, 10, both)).toMatch(/^ready/);
    rmSync(home.path("nem/limits"));
    await showLine(home, chat, 15, both);
    expect(await listLimits(home, 20)).toHaveLength(2);
  });

  test("leave no trace of an excluded project or a forgotten chat", async () => {
    const chat = claude().turn(0, 5);
    const home = machine(chat);
    home.write("nem/config.json", '{"exclude": ["web"]}');
    await showLine(home, claude("secret"), 10, both, { cwd: "/code/web" });
    expect(readdirSync(home.path("nem"))).not.toContain("spool");
    await showLine(home, chat, 10, both);
    expect(await listLimits(home, 20)).toHaveLength(2);
    await home.text("forget chat-1 --yes");
    expect(readdirSync(home.path("nem/limits"))).toEqual([]);
    await showLine(home, chat, 30, both);
    expect(await listLimits(home, 40)).toEqual([]);
  });
});
