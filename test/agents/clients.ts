import { spawn } from "node:child_process";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CONFIG } from "../support/agent-settings.js";
import { machine, NODE, PROGRAM } from "../support/machine.js";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("These tests start real agents, so they run only isolated: use `npm run test:agents`.");
}

export const client = (path) => join(process.env.NEM_CLIENTS, "node_modules", path);

/** A scratch home on the real clock. */
export function liveMachine(...transcripts) {
  const home = machine(...transcripts);
  delete home.env.NEM_NOW;
  home.write("work/README.md", "");
  home.write("tmp/keep", "");
  return home;
}

/** With `home.wrapper` set, it runs under `nem run` with those flags. */
export function launch(home, program, args, variables) {
  const scratch = home.path("tmp");
  const env = {
    ...home.env,
    PWD: home.path("work"),
    TMPDIR: scratch,
    XDG_RUNTIME_DIR: scratch,
    SHELL: "/bin/sh",
    ...variables,
  };
  const [first, ...rest] = [...(home.wrapper ? [NODE, PROGRAM, "run", ...home.wrapper, "--"] : []), program, ...args];
  const child = spawn(first, rest, { cwd: home.path("work"), env });
  onTestFinished(() => child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  return { stdin: child.stdin, done: new Promise((end) => child.on("close", (status) => end({ status, output }))) };
}

export function launchClaude(home, url, args, variables = {}) {
  return launch(home, client(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), ["-p", ...args], {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "made-up",
    CLAUDE_CODE_TMPDIR: home.path("tmp"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
    ...variables,
  });
}

export const resultsIn = ({ messages }) =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter(({ type }) => type === "tool_result");

export function configureCodex(home, url) {
  const off = ["apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates"];
  home.write(
    CONFIG,
    [
      'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false',
      `[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`,
      "[analytics]\nenabled = false\n[feedback]\nenabled = false",
      `[features]\n${off.map((feature) => `${feature} = false\n`).join("")}`,
    ].join("\n"),
  );
}

export function launchCodex(home, args = ["exec", "--skip-git-repo-check", "Say done"]) {
  const run = launch(home, process.execPath, [client("@openai/codex/bin/codex.js"), ...args], { MOCK_KEY: "made-up" });
  run.stdin.end();
  return run;
}
