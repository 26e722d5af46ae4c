import { existsSync } from "node:fs";
import type { Environment } from "../environment.js";

/** Starts Node on a script that outlives this process, and holds none of its streams. */
export function startInBackground(args: readonly string[], cwd: string, env: Environment["variables"]): void {
  // Loading this module takes 3 ms, which most hooks need not spend.
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(process.execPath, args, { env, cwd, detached: true, stdio: "ignore", windowsHide: true })
    // The caller has exited by the time that a failure is known, and the next caller tries again.
    .on("error", () => undefined)
    .unref();
}

const TIMEOUT_MS = 5000;

/** What a command line of the user's own prints. */
export async function captureShellOutput(
  command: string,
  input: Buffer,
  variables: Environment["variables"],
): Promise<string> {
  const { execFile } = await import("node:child_process");
  const [shell, ...options] = agentsShell(variables);
  return new Promise((resolve) => {
    const child = execFile(shell, [...options, command], { timeout: TIMEOUT_MS, windowsHide: true }, (_, output) =>
      resolve(output.trimEnd()),
    );
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** The shell that the line was written for. Agents use bash or, on Windows without Git Bash, PowerShell. */
function agentsShell({ MSYSTEM: gitBash }: Environment["variables"]): [string, ...string[]] {
  if (existsSync("/bin/bash")) return ["/bin/bash", "-c"];
  if (process.platform !== "win32") return ["/bin/sh", "-c"];
  return gitBash ? ["bash", "-c"] : ["powershell", "-NoProfile", "-Command"];
}

const OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

export function openInBrowser(url: string, { variables }: Environment, onFailure: () => void): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const [program = "xdg-open", ...args] = OPENERS[process.platform] ?? [];
  spawn(program, [...args, url], { env: variables, stdio: "ignore", detached: true })
    .on("error", onFailure)
    .on("exit", (status) => status && onFailure())
    .unref();
}
