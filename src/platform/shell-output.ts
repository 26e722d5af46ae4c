import { existsSync } from "node:fs";

const TIMEOUT_MS = 5000;

/** What a command line of the user's own prints. */
export async function shellOutput(command: string, input: Buffer): Promise<string> {
  const { exec } = await import("node:child_process");
  // Agents run such a line with bash, and many lines rely on it.
  const shell = existsSync("/bin/bash") ? "/bin/bash" : undefined;
  return new Promise((resolve) => {
    const child = exec(command, { shell, timeout: TIMEOUT_MS }, (_, output) => resolve(output.trimEnd()));
    child.stdin?.on("error", () => undefined).end(input);
  });
}
