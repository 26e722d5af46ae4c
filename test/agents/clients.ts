/** Starts Claude Code and Codex. Their settings only point them at the mock model and answer their first-run questions. */

import { spawn } from "node:child_process";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CONFIG, SETTINGS } from "../support/agent-settings.js";
import { machine, NODE, PROGRAM } from "../support/machine.js";
import { killProcesses } from "./processes.js";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("These tests start real agents, so they run only isolated: use `npm run test:agents`.");
}

/** How a test waits for a condition. A client can take long to start on a busy machine. */
export const EVENTUALLY = { timeout: 60_000, interval: 300 };

export const client = (path) => join(process.env.NEM_CLIENTS, "node_modules", path);

export const CLAUDE = client(`@anthropic-ai/claude-code-linux-${process.arch}/claude`);
export const CODEX = [process.execPath, client("@openai/codex/bin/codex.js")];

const API_KEY = "made-up";

/** A scratch home on the real clock. Whatever still runs in it at the end of the test is killed. */
export function liveMachine(...transcripts) {
  const home = machine(...transcripts);
  delete home.env.NEM_NOW;
  home.write("work/README.md", "");
  home.write("tmp/keep", "");
  onTestFinished(() => killProcesses(home));
  return home;
}

/** The folder and the environment in which a client starts. */
export function spawnOptions(home, variables = {}) {
  const cwd = home.path("work");
  const scratch = home.path("tmp");
  const shell = { PWD: cwd, SHELL: "/bin/bash", LANG: "C.UTF-8" };
  return { cwd, env: { ...home.env, ...shell, TMPDIR: scratch, XDG_RUNTIME_DIR: scratch, ...variables } };
}

/** With `home.wrapper` set, it runs under `nem run` with those flags. */
export function launch(home, program, args, variables) {
  const [first, ...rest] = [...(home.wrapper ? [NODE, PROGRAM, "run", ...home.wrapper, "--"] : []), program, ...args];
  const child = spawn(first, rest, spawnOptions(home, variables));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  return { stdin: child.stdin, done: new Promise((end) => child.on("close", (status) => end({ status, output }))) };
}

export const claudeVariables = (home, url) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: API_KEY,
  CLAUDE_CODE_TMPDIR: home.path("tmp"),
});

/** Answers what Claude Code asks when it first starts in a terminal. */
export function onboardClaude(home) {
  const answers = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [API_KEY] },
    projects: { [home.path("work")]: { hasTrustDialogAccepted: true } },
  };
  home.write(".claude.json", JSON.stringify(answers));
  home.write(SETTINGS, "{}");
}

export function launchClaude(home, url, args, variables = {}) {
  return launch(home, CLAUDE, ["-p", ...args], { ...claudeVariables(home, url), ...variables });
}

export const resultsIn = ({ messages }) =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter(({ type }) => type === "tool_result");

export function configureCodex(home, url) {
  home.write(
    CONFIG,
    [
      'model_provider = "mock"',
      `[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"`,
      `[projects."${home.path("work")}"]\ntrust_level = "trusted"\n`,
    ].join("\n"),
  );
}

export function launchCodex(home, args = ["exec", "--skip-git-repo-check", "Say done"]) {
  const [node, script] = CODEX;
  const run = launch(home, node, [script, ...args]);
  run.stdin.end();
  return run;
}
