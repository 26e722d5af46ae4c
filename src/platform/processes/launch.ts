/**
 * Starts other programs: a background Node, the user's own command line, and the browser. Hooks load this file, and
 * most start nothing, so `node:child_process`, which takes 3 ms to load, is loaded only when it is used.
 */

import { existsSync } from "node:fs";
import type { Environment } from "../environment.js";

/** Starts Node on a script that outlives this process, and holds none of its streams. */
export function startInBackground(args: readonly string[], cwd: string, env: Environment["variables"]): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(process.execPath, args, { env, cwd, detached: true, stdio: "ignore", windowsHide: true })
    // A failure to start is ignored: the caller has exited by the time that it is known, and the next caller tries
    // again.
    .on("error", () => undefined)
    .unref();
}

const SHELL_TIMEOUT_MS = 5000;

/**
 * Runs a command line that the user configured, and returns its output. If the command fails or times out, the output
 * so far is returned.
 */
export async function captureShellOutput(
  command: string,
  input: Buffer,
  variables: Environment["variables"],
): Promise<string> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const [shell, ...options] = findAgentShell(variables);
  return new Promise((resolve) => {
    const child = execFile(
      shell,
      [...options, command],
      { timeout: SHELL_TIMEOUT_MS, windowsHide: true },
      (_, output) => resolve(output.trimEnd()),
    );
    // A command need not read its input, so a failed write is no failure.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** The shell that an agent would run a command line in: bash or, on Windows without Git Bash, PowerShell. */
function findAgentShell({ MSYSTEM: gitBash }: Environment["variables"]): [string, ...string[]] {
  if (existsSync("/bin/bash")) return ["/bin/bash", "-c"];
  if (process.platform !== "win32") return ["/bin/sh", "-c"];
  return gitBash ? ["bash", "-c"] : ["powershell", "-NoProfile", "-Command"];
}

const BROWSER_OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

export function openInBrowser(url: string, { variables }: Environment, onFailure: () => void): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const [program = "xdg-open", ...args] = BROWSER_OPENERS[process.platform] ?? [];
  spawn(program, [...args, url], { env: variables, stdio: "ignore", detached: true })
    .on("error", onFailure)
    .on("exit", (status) => {
      if (status) onFailure();
    })
    .unref();
}
