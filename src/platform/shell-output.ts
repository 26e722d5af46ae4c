import { existsSync } from "node:fs";
import type { Environment } from "./environment.js";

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
