import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { selectLastingFolders } from "../../../src/platform/files/search-path.js";
import { cronVariables, readCronCommand } from "../../support/cron.js";
import { machine, PROGRAM } from "../../support/machine.js";

const PROMPT = 'it\'s 100% "$HOME" `id \\% \\\\ <a&b>\nnext\n';
const FOLDER = "my 100% app";

function install(home, path, script = "") {
  chmodSync(home.write(path, `#!/bin/sh\n${script}\n`), 0o755);
  return home.path(path);
}

function link(home, path, target) {
  mkdirSync(dirname(home.path(path)), { recursive: true });
  symlinkSync(target, home.path(path));
}

/** A machine whose agent prints its folder and its arguments. */
function scheduling() {
  const home = machine();
  install(home, ".local/bin/claude", `printf '[%s]' "$PWD" "$@"`);
  home.env.PATH = `${home.path("unused")}:${home.path(".local/bin")}:${home.env.PATH}`;
  const cwd = dirname(home.write(`${FOLDER}/README.md`, ""));
  const print = (flags, variables, command = ["claude", "-p", PROMPT]) =>
    home.run(["run", "--print-schedule", ...flags.split(" "), "--", ...command], { cwd, ...variables });
  return { home, cwd, print };
}

test("the cron line runs in cron's environment with every word intact, and holds no key", async () => {
  const { home, cwd, print } = scheduling();
  const { stdout, stderr } = await print("cron --at 3:30", { ANTHROPIC_API_KEY: "secret", CODEX_HOME: "codex" });
  const [job, watcher] = stdout.split("\n");
  expect(job).toMatch(/^30 3 \* \* \* cd .* run --name nightly --every 24h -- claude -p /);
  expect(watcher).toMatch(
    /^\*\/5 \* \* \* \* PATH=.* CODEX_HOME='\/.*app\/codex' .* watch --once --notify > \/dev\/null$/,
  );
  expect(stdout + stderr).not.toMatch(/secret|unused/);
  expect(stderr).toContain("ANTHROPIC_API_KEY is left out");
  expect((await home.json("runs")).runs).toEqual([]);

  const output = execFileSync("/bin/sh", ["-c", readCronCommand(job)], { env: cronVariables(home), encoding: "utf8" });
  expect(output).toBe(`[${cwd}][-p][${PROMPT}]`);
  expect((await home.json("runs", { NEM_NOW: "" })).runs).toMatchObject([{ name: "nightly" }]);
});

test("systemd and launchd get their own escapes", async () => {
  const { home, print } = scheduling();
  const units = (await print("systemd --every 6h --at 14:05")).stdout;
  expect(units).toContain(`WorkingDirectory=${home.home}/my 100%% app\n`);
  expect(units).toContain(' -p "it\'s 100%% \\"$$HOME\\" `id \\\\%% \\\\\\\\ <a&b>\\nnext\\n"\n');
  expect(units).toContain("nem-job-my-100-app-nightly.timer\n[Timer]\nOnCalendar=02,08,14,20:05\n");

  const plists = (await print("launchd", { USER: "ada" })).stdout;
  expect(plists).toContain("<key>USER</key><string>ada</string>");
  expect(plists).toContain("&#60;a&#38;b&#62;&#10;next&#10;</string>");
  expect(plists).toContain("<key>Hour</key><integer>2</integer><key>Minute</key><integer>0</integer>");
});

test("jobs whose names are not in Latin letters get units of their own", async () => {
  const { print } = scheduling();
  const nameUnit = async (name) => /nem-job-[\w-]+\.service/.exec((await print(`systemd --name ${name}`)).stdout)[0];
  expect(await nameUnit("ночь")).not.toBe(await nameUnit("утро"));
});

test.each([
  ["cron", "crontab", true],
  ["cron", "crontab", false],
  ["systemd", "night.service", true],
  ["systemd", "night.service", false],
])("the audit reads the lines for %s in %s as protected (nem on the PATH: %s)", async (scheduler, file, isOnPath) => {
  const { home, print } = scheduling();
  if (isOnPath) link(home, ".local/bin/nem", PROGRAM);
  const { stdout } = await print(scheduler);
  expect(stdout.includes(" nem run ")).toBe(isOnPath);
  home.write(`jobs/${file}`, stdout);
  expect(await home.text("audit jobs")).toContain("1 of 1");
});

test.each([
  ["cron --at 25:00", ["claude"], "not a time of day"],
  ["cron --every 7d", ["claude"], "divides a day or an hour"],
  ["cron --timeout soon", ["claude"], "not a duration"],
  ["cron --must commit", ["claude"], "needs a git repository"],
  ["cron", ["no-such-agent"], "not a program"],
  ["cron", ["claude", "\u001b[2J"], "control character"],
])("%s -- %j is refused", async (flags, command, problem) => {
  const refused = await scheduling().print(flags, {}, command);
  expect(refused).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(problem) });
});

test("the PATH has Homebrew's link, nvm's release and fnm's default, in the shell's order", () => {
  const home = machine();
  const select = (node, ...folders) =>
    selectLastingFolders(node, ["claude"], folders.map(home.path))
      .filter((folder) => folder.startsWith(home.home))
      .map((folder) => folder.slice(home.home.length + 1));
  install(home, ".local/bin/claude");

  const brewed = install(home, "brew/Cellar/node/22.1.0/bin/node");
  link(home, "brew/bin/node", brewed);
  expect(select(brewed, ".local/bin", "other", "brew/bin")).toEqual([".local/bin", "brew/bin"]);

  const nvm = ".nvm/versions/node/v22.1.0/bin";
  expect(select(install(home, `${nvm}/node`), nvm, ".local/bin")).toEqual([nvm, ".local/bin"]);

  const fnm = "fnm/node-versions/v22.1.0/installation";
  install(home, `${fnm}/bin/claude`);
  link(home, "fnm/aliases/default", home.path(fnm));
  link(home, "fnm_multishells/1", home.path(fnm));
  expect(select(install(home, `${fnm}/bin/node`), "fnm_multishells/1/bin")).toEqual(["fnm/aliases/default/bin"]);
});
