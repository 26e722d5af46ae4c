import { expect, test } from "vitest";
import { KILL_MESSAGES, linesOf, resultOf, streamOf } from "../fixtures/builders/log.js";
import * as other from "../fixtures/builders/others.js";
import { Random } from "../fixtures/random.js";
import { DEFAULT_CONFIG } from "../src/app/config.js";
import { importFiles } from "../src/app/ingest/import-files.js";
import { audit } from "../src/audit/index.js";
import { namedPlace } from "../src/platform/find-files.js";
import { reportOf } from "../src/sources/claude-code/hooks.js";
import { IN_MEMORY, openDb } from "../src/store/open.js";
import { claude, codex, machine } from "./machine.js";
import { zstdOf } from "./zstd.js";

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
const ODD = [
  null,
  0,
  -1,
  1e308,
  0.5,
  "",
  "#hooks",
  "__proto__",
  "constructor",
  "\u0000\ud800",
  "9999-12-31T00:00:00Z",
  true,
  [],
  [null],
  {},
  { toString: 1 },
];

/** Swaps some values, at any depth, for ones of another kind. */
function mutated(value, random) {
  if (random.next() < 0.04) return random.pick(ODD);
  if (Array.isArray(value))
    return value.flatMap((element) => Array(random.pick([1, 1, 1, 1, 1, 1, 0, 2])).fill(mutated(element, random)));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mutated(field, random)]));
}

/** Cuts, repeats and overwrites bytes. */
function damaged(content, random) {
  const bytes = Buffer.from(content);
  const [from, to] = [random.below(bytes.length), random.below(bytes.length)];
  const spliced = Buffer.concat([bytes.subarray(0, from), bytes.subarray(to)]);
  for (let hits = random.below(4); hits > 0; hits--)
    spliced[random.below(spliced.length)] = random.pick([0, 10, 13, 34, 44, 92, 123, 255]);
  return spliced;
}

/** A reader's own crash would be reported as a file that cannot be read. */
async function expectToSurvive(files) {
  const home = machine();
  for (const [index, content] of files.entries()) home.write(`in/${index}`, content);
  const db = await openDb(IN_MEMORY);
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
      reportOf({ ...payload }, 1, "");
    } catch (error) {
      expect(error.message).toContain("the payload has no");
    }
  }
});

test("the audit survives damaged scripts", () => {
  const [random, home] = [new Random(8), machine()];
  const scripts = {
    "a.sh": 'f() { f; f; env -i claude "$@"; }\nx=(a "$(claude -p)" `claude -p`)\ncat <<E | . ./a.sh\n$x\nE\nf -p',
    "a.py": 'def f(a: int):\n  """doc"""\n  cmd = ["claude", *cmd]\n  run(cmd + ["-p"], env={**env})\n',
    "a.js": "const c = `claude -p`; /* x */\nspawn(c, { env: { ...process.env } });\n",
    "a.ps1": 'function f { <# x #> $a = @("-p", "go")\n& claude $a }\n',
    Makefile: ".ONESHELL:\nC = $(C)$(C) claude\na: export X=1\n\t$(C) -p \\\n\tgo\n",
    "action.yml": "env: &e {A: 1}\nsteps:\n- env: *e\n  run: |\n    claude -p\n",
  };
  for (const [name, script] of Object.entries(scripts)) {
    for (let index = 0; index < 60; index++) home.write(`code/${index}/${name}`, damaged(script, random));
  }
  const { problems, scripts: found } = audit([home.path("code")], { home: home.home, variables: {} });
  expect(problems).toEqual([]);
  expect(found).toBeGreaterThan(20);
});
