/** Every report, over random histories, targets, ranges and filters: figures of one name are equal, and groups add up. */

import { expect, test } from "vitest";
import { Random } from "../../../fixtures/random.js";
import { sum } from "../../../src/core/statistics.js";
import { claude, codex, machine } from "../../support/machine.js";

const HISTORIES = 4;
const SCOPES_PER_HISTORY = 4;

/** Half an hour before the clocks go forward in Madrid's night, so that midnight and the change both cut some work. */
const START_MS = Date.parse("2026-03-28T22:30:00Z");
const MINUTE_MS = 60_000;
const FOLDERS = ["/code/api", "/code/web", "/code/private"];
const COMMANDS = ["npm test", "cargo build", "ls"];

const between = (random, least, most) => least + random.below(most - least + 1);

/** A chat that changes its folder, branch and model, waits for approval, commits, and may stop in a call. */
function randomClaudeChat(random, index, hashes) {
  const chat = claude(`chat-${index}`, {
    cwd: FOLDERS[index % FOLDERS.length],
    start: START_MS + between(random, 0, 150) * MINUTE_MS,
  });
  for (let turn = between(random, 2, 6); turn > 0; turn--) {
    chat.prompt(random.pick([5, 200, 900, 4000]));
    for (let call = between(random, 0, 3); call > 0; call--) {
      const tool = random.pick(["Bash", "Bash", "Edit", "Read"]);
      chat.call(between(random, 1, 30), tool, { command: random.pick(COMMANDS) });
      chat.result(random.pick([1, 40, 700, 2500]));
    }
    if (random.below(100) < 40) {
      hashes.push(`abc${1000 + hashes.length}`);
      chat.call(2, "Bash", { command: "git commit" }).result(1, undefined, `[main ${hashes.at(-1)}] Fix it`);
    }
    if (random.below(100) < 15) chat.call(3, "Bash", { command: "npm test" });
    else chat.reply(between(random, 1, 90));
    if (random.below(100) < 40) chat.moveTo(random.pick([...FOLDERS, "/tmp"]), random.pick(["main", "fix"]));
    if (random.below(100) < 30) chat.switchTo(random.pick(["claude-opus", "claude-sonnet"]));
  }
  return chat;
}

async function randomMachine(random) {
  const hashes = [];
  const chats = Array.from({ length: 6 }, (_, index) => randomClaudeChat(random, index, hashes));
  const other = codex("thread-1", { cwd: "/code/web", start: START_MS + 20 * MINUTE_MS });
  const nem = machine(...chats, other.prompt(0).reply(300).prompt(100).reply(50)).at("2026-04-05T00:00:00Z");
  const settings = { clients: { Acme: ["api"] }, ...random.pick([{}, { work_cap: "10m", wait_cap: "2m" }]) };
  // A project is excluded after its work was stored, so that queries must leave it out.
  await nem.text("import");
  nem.write("nem/config.json", JSON.stringify({ ...settings, ...random.pick([{}, { exclude: ["private"] }]) }));
  return nem;
}

async function randomScope(random, nem) {
  const at = (least, most) => new Date(START_MS + between(random, least * 60, most * 60) * 1000).toISOString();
  const commits = (await nem.csv("commits")).map(({ sha }) => sha);
  return [
    random.pick(["", "api", "web", "Acme", "chat-0", "chat-1", ...commits.slice(0, 2)]),
    random.pick(["", "", `--since ${at(0, 120)}`, `--since ${at(0, 90)} --until ${at(120, 300)}`]),
    random.pick(["", "", "", "--model opus", "--branch fix", "--source claude-code"]),
    random.pick(["", "", "--work-cap 4m --session-gap 10m"]),
    random.pick(["--tz UTC", "--tz Europe/Madrid", "--tz Asia/Kathmandu"]),
  ].join(" ");
}

const total = (rows, name) => sum(rows.map((row) => Number(row[name])));

function expectToAddUp(rows, expected, names, what) {
  for (const name of names) expect(total(rows, name), `${name} of ${what}`).toBeCloseTo(expected[name], 2);
}

const TIMES = ["active_s", "agent_s", "human_s"];
const GROUPINGS = ["project", "client", "chat", "day", "week", "source", "model", "version", "branch", "commit", "pr"];
const CAUSES = ["approval", "retries", "compaction", "hooks", "subagents", "tools", "model", "unknown"].map(
  (cause) => `${cause}_s`,
);

async function expectAgreement(nem, scope) {
  const json = (command) => nem.json(`${command} ${scope}`);
  const rows = (kind) => nem.csv(kind, scope);
  const stats = await json("stats");
  const all = stats.total;

  for (const by of GROUPINGS) {
    const grouped = await json(`stats --by ${by}`);
    expect(grouped.total, `the total by ${by}`).toEqual(all);
    expectToAddUp(grouped.groups, all, [...TIMES, "messages", "turns", "finished_turns"], `stats --by ${by}`);
  }
  const phases = (await json("stats --by phase")).groups;
  expectToAddUp(phases, all, [...TIMES, "messages"], "stats --by phase");
  expect(await rows("phases")).toHaveLength(total(phases, "finished_turns"));
  expectToAddUp(stats.recent_days, all, ["active_s"], "the recent days");

  const timeline = await json("timeline");
  expect(all).toMatchObject(timeline.total);
  expectToAddUp(timeline.days, all, ["active_s"], "the timeline's days");
  expectToAddUp(timeline.sessions, all, ["messages"], "the timeline's sessions");
  expectToAddUp(await rows("days"), all, [...TIMES, "clock_s", "turns"], "the export of days");
  expectToAddUp(await rows("chats"), all, [...TIMES, "sessions", "turns"], "the export of chats");
  expect(await rows("events")).toHaveLength(all.messages);

  const turns = await rows("turns");
  expect([turns.length, total(turns, "finished")]).toEqual([all.turns, all.finished_turns]);
  for (const { key, turns: count } of stats.groups)
    expect(
      turns.filter(({ project }) => project === key),
      key,
    ).toHaveLength(count);

  const profile = await json("profile");
  expect(profile.total).toMatchObject({ agent_s: all.agent_s, turns: all.turns, chats: all.chats });
  expect(sum(CAUSES.map((cause) => profile.total[cause]))).toBeCloseTo(all.agent_s, 2);
  expectToAddUp((await json("profile --by day")).groups, profile.total, ["agent_s", ...CAUSES], "profile --by day");
  const agentTimes = (groups) => Object.fromEntries(groups.map(({ key, agent_s }) => [key, agent_s]));
  expect(agentTimes(profile.groups)).toEqual(agentTimes(stats.groups));

  const lengths = (list) =>
    list.map(({ started_at, duration_s, agent_s }) => [started_at, Number(duration_s), Number(agent_s)]);
  expect(lengths(profile.turns)).toEqual(lengths(timeline.turns));
  if (scope.startsWith("chat-")) expect(lengths(turns)).toEqual(lengths(timeline.turns));

  const tools = (await json("stats --by tool")).groups;
  const calls = await rows("calls");
  expect(tools.map(({ key, turns, agent_s, turn_p50_s }) => [key, turns, agent_s, turn_p50_s])).toEqual(
    profile.tools.map(({ tool, calls, total_s, p50_s }) => [tool, calls, total_s, p50_s]),
  );
  for (const { key, turns: count } of tools)
    expect(
      calls.filter(({ tool }) => tool === key),
      key,
    ).toHaveLength(count);
  expect(total(profile.commands, "total_s")).toBeCloseTo(tools.find(({ key }) => key === "Bash")?.agent_s ?? 0, 2);

  const report = await json("report");
  expect(report).toMatchObject({ total: all, projects: stats.groups, phases, tools });
  expect(profile.total).toMatchObject(report.causes);
  expectToAddUp(report.days, all, ["active_s"], "the report's days");

  // Other chats may own some of the target's instants, and so its sheet can be shorter than its clock time.
  const sheet = await json("timesheet --count clock");
  expectToAddUp(sheet.entries, sheet.total, ["duration_s"], "the timesheet");
  expect(sheet.total.duration_s).toBeLessThanOrEqual(all.clock_s + 0.01);
  return all.turns;
}

async function expectViewsToAgree(nem) {
  const view = async (name) => (await nem.json(["sql", `select * from ${name}`])).rows;
  const exported = (kind) => nem.json(`export --kind ${kind}`);
  const inOrder = (rows) => rows.map((row) => JSON.stringify(row)).sort();
  expect(inOrder(await view("nem_turns"))).toEqual(inOrder(await exported("turns")));
  expect(inOrder(await view("nem_calls"))).toEqual(inOrder(await exported("calls")));

  const chats = await exported("chats");
  const viewed = await view("nem_chats");
  expect(viewed).toHaveLength(chats.length);
  for (const row of viewed) expect(chats.find(({ chat }) => chat === row.chat)).toMatchObject(row);

  const { total: all, groups } = await nem.json("stats");
  const intervals = await view("nem_intervals");
  let billedS = 0;
  for (const { key, active_s } of groups) {
    const own = intervals.filter(({ project }) => project === key);
    expect(total(own, "duration_s"), key).toBeCloseTo(active_s, 2);
    billedS += (await nem.json(`timesheet ${key} --count clock`)).total.duration_s;
  }
  expect(billedS).toBeCloseTo(all.clock_s, 2);
}

test.each(Array.from({ length: HISTORIES }, (_, seed) => seed + 1))("all reports agree on history %i", async (seed) => {
  const random = new Random(seed);
  const nem = await randomMachine(random);
  await expectViewsToAgree(nem);
  let turnsSeen = 0;
  for (let tried = 0; tried < SCOPES_PER_HISTORY; tried++) {
    const scope = await randomScope(random, nem);
    turnsSeen += await expectAgreement(nem, scope).catch((error) => {
      error.message = `With "${scope}": ${error.message}`;
      throw error;
    });
  }
  expect(turnsSeen).toBeGreaterThan(0);
});
