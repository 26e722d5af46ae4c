import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { KILL_MESSAGES, linesOf, resultOf, streamOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { STEPS } from "../../fixtures/builders/scripted/script.js";
import { Random } from "../../fixtures/random.js";
import { DEFAULT_CONFIG } from "../../src/app/config/settings.js";
import { readHookReport } from "../../src/app/ingest/hook-reports.js";
import { importFiles } from "../../src/app/ingest/import-files.js";
import { namedPlace } from "../../src/app/ingest/places.js";
import { openStore } from "../../src/app/store.js";
import { IN_MEMORY } from "../../src/store/open.js";
import { damaged, mutated } from "../support/damage.js";
import { claude, codex, machine } from "../support/machine.js";
import { saveAll } from "../support/saved-files.js";
import { zstdOf } from "../support/zstd.js";

const run = claude("run", { headless: true })
  .title("t")
  .prompt(0)
  .tool(2, "Bash", { command: "npm test" })
  .launchSubagent(1, "a")
  .call(1, "AskUserQuestion")
  .result(5)
  .notification(3, "a")
  .reply(1)
  .exit(1, 1);

const RECORDS = {
  claude: run.records,
  codex: codex().prompt(0).call(1, "exec_command", { cmd: "ls" }).result(1).reply(1).prompt(5).abort(1).records,
  log: [...streamOf(run), KILL_MESSAGES.newer, resultOf("run", { subagent_stats: { killed: { system: 1 } } })],
  pi: other.piRecords(),
  copilot: other.copilotRecords(),
  gemini: other.geminiRecords(),
  antigravity: other.antigravityRecords(),
  opencode: [other.openCodeExport()],
  table: [0, 1, 2].map((minute) => ({ chat: "c", role: "user", timestamp: `2026-03-09 10:0${minute}` })),
};

/** A reader's own crash would be reported as a file that cannot be read. */
async function expectToSurvive(files) {
  const home = machine();
  for (const [index, content] of files.entries()) home.write(`in/${index}`, content);
  const db = (await openStore({}, DEFAULT_CONFIG, { path: IN_MEMORY })).db;
  const { problems, events } = await importFiles({ db, config: DEFAULT_CONFIG }, [namedPlace(home.path("in"))]);
  await db.destroy();
  expect(problems.filter(({ problem }) => problem.startsWith("cannot be read"))).toEqual([]);
  expect(events).toBeGreaterThan(0);
  return home;
}

test.each(Object.entries(RECORDS))(
  "%s survives wrong values and damaged bytes, and so do the reports",
  async (_, records) => {
    const random = new Random(8);
    const home = await expectToSurvive(
      Array.from({ length: 120 }, (_, index) => [
        linesOf(...records.map((record) => mutated(record, random))).replace(
          /"(run|thread-1|\w+[-_]1)"/g,
          `"$1${index}"`,
        ),
        damaged(linesOf(...records), random),
        damaged(JSON.stringify(records, null, 2), random),
      ]).flat(),
    );
    await home.text("import in");
    expect((await home.json("report")).total.active_s).toBeGreaterThanOrEqual(0);
  },
);

test.each(Object.entries(BUILDERS))("each kind of file of %s survives them too", async (_, builders) => {
  const home = machine();
  const random = new Random(8);
  for (const [kind, build] of builders.entries()) {
    saveAll(home, build(STEPS), { below: `in/${kind}` });
    for (let round = 0; round < 24; round++) {
      const below = `in/${kind}-${round}`;
      const files = build(STEPS);
      saveAll(home, round % 2 ? files : files.map((file) => withWrongValues(file, random)), { below });
      const path = `${below}/${random.pick(files).path}`;
      if (round % 2) home.write(path, damaged(readFileSync(home.path(path)), random));
    }
  }
  await home.run("import in");
  const { problems } = await home.json("doctor");
  expect(problems.filter(({ problem }) => /^cannot be read(?!.*(?:malformed|database))/.test(problem))).toEqual([]);
  const { total } = await home.json("profile");
  expect(total.agent_s).toBeGreaterThan(0);
  expect((await home.csv("turns")).filter(({ duration_s }) => duration_s < 0)).toEqual([]);
});

function withWrongValues({ path, lines, document, tables }, random) {
  if (lines) return { path, lines: lines.map((line) => mutated(line, random)) };
  if (!tables) return { path, document: mutated(document, random) };
  const cell = (value) => {
    const changed = mutated(/^\[?\{/.test(`${value}`) && typeof value === "string" ? JSON.parse(value) : value, random);
    return ["string", "number"].includes(typeof changed) || changed === value ? changed : JSON.stringify(changed);
  };
  const each = (object, change) => Object.fromEntries(Object.entries(object).map(([key, one]) => [key, change(one)]));
  return { path, tables: each(tables, (rows) => rows.map((row) => each(row, cell))) };
}

test("tables and compressed files survive damaged bytes", async () => {
  const random = new Random(8);
  const csv = 'Title\nchat;role;timestamp;text\nc;user;25/03/2026 10:00;"a\nb"\nc;ai;25/03/2026 10:01;\n';
  await expectToSurvive(
    Array.from({ length: 200 }, () => [damaged(csv, random), damaged(zstdOf(run.text), random)]).flat(),
  );
});

test("a hook's payload with wrong values is read or refused, by name", () => {
  const random = new Random(8);
  const base = {
    session_id: "s",
    cwd: "/c",
    prompt: "p",
    tool_name: "Bash",
    tool_input: { command: ["a"] },
    background_tasks: [{ type: "subagent" }],
  };
  for (let round = 0; round < 2000; round++) {
    const payload = mutated(
      { ...base, hook_event_name: random.pick(["UserPromptSubmit", "PostToolUse", "Stop"]) },
      random,
    );
    try {
      readHookReport({ ...payload }, { variables: {} }, 1, "");
    } catch (error) {
      expect(error.message).toContain("the payload names no");
    }
  }
});
