import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readBoard } from "../../../src/app/live/board-feed.js";
import { withScope } from "../../../src/app/scope/open-scope.js";
import { formatWindow } from "../../../src/core/time/durations.js";
import { openSqlite } from "../../../src/platform/sqlite.js";
import { hook, second, yesterday } from "../../support/board.js";
import { imported } from "../../support/histories.js";
import { claude } from "../../support/machine.js";

const WRITE = "eta write --chat chat-1 --phase review --state";
const DECLARE = `${WRITE} working --min 20 --max 40`;
const RECORD = "nem/etas/chat-chat-1.json";
const GONE_PID = spawnSync(process.execPath, ["-v"]).pid;

function crash(home, seconds) {
  const file = { sessionId: "chat-1", status: "busy", statusUpdatedAt: second(seconds) };
  home.write(`.claude/sessions/${GONE_PID}.json`, JSON.stringify(file));
}

async function askOwnScreens(home, chat) {
  const input = JSON.stringify({ session_id: chat.id, transcript_path: home.path(chat.path) });
  return { shown: await home.json("eta show --chat chat-1"), line: await home.text("statusline", { input }) };
}

/** Asks every screen about a chat, and gives the board's row once all have been found to agree with it. */
async function agreedRow(home, chat, seconds, story = "") {
  home.at(second(seconds));
  // The board imports all that is new, so it is asked last: the others must find the news by themselves.
  const { shown, line } = await askOwnScreens(home, chat);
  const otherLine = await home.text("statusline", { input: '{"session_id": "past"}' });
  const board = await home.json("watch --once");
  expect(board.chats, story).toHaveLength(1);
  const [row] = board.chats;
  const { state, reason, phase, basis, p10_s, p90_s } = row;

  expect(shown, story).toMatchObject({ state, reason, phase, basis });
  const label = reason === "crashed" ? "crashed" : state.replace("-", " ");
  expect(line, story).toMatch(new RegExp(`^${label} `));
  // A forecast learns from stored turns only, so its figures are compared once the board has stored them.
  const figures = row.p50_s === null ? { shown, line } : await askOwnScreens(home, chat);
  const windowS = [figures.shown.min_s, figures.shown.max_s];
  expect(windowS, story).toEqual([p10_s, p90_s].map((left) => left && Math.ceil(left)));
  const windowText = /· (\S+) left/.exec(figures.line)?.[1] ?? null;
  expect(windowText, story).toBe(p90_s && formatWindow(p10_s * 1000, p90_s * 1000));
  expect(otherLine.includes("api needs input"), story).toBe(state === "needs-input");
  expect(/api (?:is ready|has)/.test(otherLine), story).toBe(state === "ready");
  const { notices } = await withScope(home.host(), {}, readBoard);
  const isTold = notices.some(({ kind }) => kind === "needs-input");
  expect(isTold, story).toBe(state === "needs-input");
  return row;
}

/** A chat that is in a call, where this was written 30 seconds into its turn. */
async function afterWriting(command) {
  const chat = claude().prompt(0).call(5, "Bash");
  const home = (await imported(yesterday())).save(chat).at(second(30));
  await home.text(command);
  return { home, chat };
}

describe("a written state", () => {
  test("holds on every screen until the person answers", async () => {
    const { home, chat } = await afterWriting(`${WRITE} needs-input`);
    expect(await agreedRow(home, chat, 600)).toMatchObject({ state: "needs-input", phase: "review", p90_s: null });
    home.save(chat.result(600).reply(1).prompt(10));
    expect(await agreedRow(home, chat, 620)).toMatchObject({ state: "working", basis: "calibrated", file: null });
  });

  test("is not taken back by a stopped chat's report that it is idle", async () => {
    const chat = claude().turn(0, 10);
    const home = (await imported(yesterday())).save(chat).at(second(30));
    await home.text(`${WRITE} needs-input`);
    await hook(home, chat, 70, "Notification", { notification_type: "idle_prompt" });
    expect((await agreedRow(home, chat, 80)).state).toBe("needs-input");
  });

  test("of work beside a stopped chat is not taken for silence", async () => {
    const chat = claude().turn(0, 10);
    const home = (await imported(yesterday())).save(chat).at(second(30));
    await home.text(`${WRITE} waiting --min 20 --max 40`);
    expect(await agreedRow(home, chat, 1230)).toMatchObject({ state: "waiting", p90_s: 1200, unusual: null });
  });

  test("from the future outranks nothing", async () => {
    const { home, chat } = await afterWriting(`${WRITE} ready`);
    expect((await agreedRow(home, chat, 10)).state).toBe("working");
  });
});

describe("a declared window", () => {
  test.each(["working", "waiting"])("written as %s outlasts the turn's next steps, and not its end", async (state) => {
    const { home, chat } = await afterWriting(DECLARE.replace("working", state));
    home.save(chat.result(30).call(5, "Read"));
    await hook(home, chat, 40, "PreToolUse", { tool_name: "Read" });
    expect(await agreedRow(home, chat, 90)).toMatchObject({ state, p10_s: 1140, p90_s: 2340, basis: "declared" });
    home.save(chat.result(60).reply(5));
    expect(await agreedRow(home, chat, 110)).toMatchObject({ state: "ready", reason: "done", p90_s: null });
    home.save(chat.prompt(10));
    expect(await agreedRow(home, chat, 120)).toMatchObject({ state: "working", basis: "calibrated" });
  });

  test("gives way to a forecast once it has run out and the chat has gone on", async () => {
    const { home, chat } = await afterWriting(`${WRITE} working --min 1 --max 2`);
    expect(await agreedRow(home, chat, 160)).toMatchObject({ p90_s: null, basis: "declared" });
    expect((await agreedRow(home.save(chat.result(160)), chat, 170)).basis).toBe("calibrated");
  });

  test("hides no crash", async () => {
    const { home, chat } = await afterWriting(DECLARE);
    crash(home, 0);
    expect(await agreedRow(home, chat, 60)).toMatchObject({ state: "ready", reason: "crashed", p90_s: null });
    expect(await home.text("eta show --chat chat-1")).toContain("it crashed");
  });

  test("ends with its chat", async () => {
    const { home, chat } = await afterWriting(DECLARE);
    await hook(home, chat, 40, "SessionEnd");
    expect(await home.json("eta show --chat chat-1")).toMatchObject({ state: "ready", max_s: null });
    expect((await home.json("watch --once")).chats).toEqual([]);
  });

  test("in a named file is its chat's too", async () => {
    const { home, chat } = await afterWriting(`${DECLARE} --file task.json`);
    await hook(home, chat, 40, "PostToolUse", { tool_name: "Bash" });
    expect(await agreedRow(home, chat, 90)).toMatchObject({ p90_s: 2340, file: home.path("task.json") });
    expect(JSON.parse(readFileSync(home.path(RECORD), "utf8")).window).toMatchObject({ max_s: 2400 });
    home.save(chat.result(90).reply(1)).at(second(100));
    expect((await home.json("eta show --file task.json")).state).toBe("ready");
  });

  test("is kept by a hook that cannot ask the store, until a prompt", async () => {
    const { home, chat } = await afterWriting(DECLARE);
    home.write("nem/config.json", "{oops");
    await hook(home, chat, 90, "PostToolUse", { tool_name: "Bash" });
    expect((await home.json("eta show --chat chat-1")).max_s).toBe(2340);
    await hook(home, chat, 100, "UserPromptSubmit", { prompt: "go" });
    expect((await home.json("eta show --chat chat-1")).max_s).toBe(null);
  });
});

describe.each(["--file task.json", "--chat chat-1"])("eta show %s gives the record alone", (flags) => {
  const written = async () => (await afterWriting(`${DECLARE} ${flags}`)).home;
  const ALONE = { status: 0, stdout: expect.stringContaining("window 20-40m") };
  const WARNED = { ...ALONE, stderr: expect.stringContaining("may have moved on") };

  test("with no store, and makes none", async () => {
    const home = await written();
    rmSync(home.store);
    expect(await home.run(`eta show ${flags}`)).toMatchObject({ ...ALONE, stderr: "" });
    expect(existsSync(home.store)).toBe(false);
  });

  test("with a locked store, and says so", async () => {
    const home = await written();
    const lock = openSqlite(home.store);
    lock.exec("begin immediate");
    const result = await home.run(`eta show ${flags}`);
    lock.close();
    expect(result).toMatchObject(WARNED);
  });

  test.each(["nem/config.json", "nem/nem.db"])("with %s broken, and says so", async (file) => {
    const home = await written();
    home.write(file, "{oops".repeat(100));
    expect(await home.run(`eta show ${flags}`)).toMatchObject(WARNED);
  });
});

/** Picks from lists, always alike for one seed. */
function pickerFor(seed) {
  let state = seed;
  return (choices) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)];
  };
}

/** What a chat can do next from each place: the step, where that leads, its hook, and the state that it must then show. */
const STEPS = {
  stopped: [{ name: "prompt", to: "thinking", event: "UserPromptSubmit", states: ["working"] }],
  thinking: [
    { name: "call", tool: "Bash", to: "calling", event: "PreToolUse", states: ["working", "waiting"] },
    { name: "call", tool: "Read", to: "calling", event: "PreToolUse", states: ["working", "waiting"] },
    { name: "call", tool: "AskUserQuestion", to: "asking", event: "PreToolUse", states: ["needs-input"] },
    { name: "reply", to: "stopped", event: "Stop", states: ["ready"] },
    { name: "interrupt", to: "stopped", states: ["ready"] },
  ],
  calling: [
    { name: "result", to: "thinking", event: "PostToolUse", states: ["working", "waiting"] },
    { name: "permission", to: "approving", event: "PermissionRequest", states: ["needs-input"], needsHooks: true },
  ],
  approving: [{ name: "result", to: "thinking", event: "PostToolUse", states: ["working", "waiting"] }],
  asking: [{ name: "result", to: "thinking", event: "PostToolUse", states: ["working"] }],
};

const WRITES = [
  "needs-input",
  "ready",
  "working",
  "working --min 20 --max 40",
  "waiting --min 5 --max 9",
  "working --min 0 --max 0.25",
  "working --from-history",
  "working --guess 4m",
];

test.each([1, 2, 3, 4, 5, 6])("every screen agrees after each step of random chat %i", async (seed) => {
  const pick = pickerFor(seed * 7919);
  const hasHooks = seed % 2 === 0;
  const chat = claude().prompt(0);
  const home = (await imported(yesterday())).save(chat);
  const story = [];
  let place = "thinking";
  let tool = "";
  let nowS = 0;
  let lastRecordS = 0;
  for (let count = 0; count < 24; count++) {
    nowS += pick([6, 10, 30]);
    let states = [];
    if (pick([true, false, false])) {
      const write = `${pick(WRITES)} ${pick(["", "", "--file task.json"])}`;
      story.push(`${nowS}s write ${write}`);
      await home.at(second(nowS)).text(`${WRITE} ${write}`);
      states = [write.split(" ")[0]];
    } else {
      const step = pick(STEPS[place].filter(({ needsHooks }) => hasHooks || !needsHooks));
      story.push(`${nowS}s ${step.name} ${step.tool ?? ""}`);
      tool = step.tool ?? tool;
      if (step.name !== "permission") {
        home.save(chat[step.name](nowS - lastRecordS, step.tool));
        lastRecordS = nowS;
      }
      if (hasHooks && step.event) {
        await hook(home, chat, nowS, step.event, { tool_name: tool, prompt: "go" });
        const kept = JSON.parse(readFileSync(home.path(RECORD), "utf8"));
        const { state, phase, basis } = await agreedRow(home, chat, nowS, story.join("\n"));
        expect([kept.state, kept.phase, kept.window?.basis ?? null], story.join("\n")).toEqual([state, phase, basis]);
      }
      place = step.to;
      states = step.states;
    }
    expect(states, story.join("\n")).toContain((await agreedRow(home, chat, nowS + 1, story.join("\n"))).state);
  }
  if (place === "stopped") home.save(chat.prompt(nowS + 2 - lastRecordS));
  await home.at(second(nowS + 3)).text(DECLARE);
  crash(home, nowS + 2);
  expect((await agreedRow(home, chat, nowS + 4, story.join("\n"))).reason).toBe("crashed");
});
