import { spawn } from "node:child_process";
import type { Environment } from "./environment.js";
import { causeOf } from "./errors.js";

const PATIENCE_S = 10;
export const TIMED_OUT = `the command took over ${PATIENCE_S} s`;

/** The text goes as an argument, never through a shell or into a script. */
export function notifyDesktop(text: string, environment: Environment): Promise<string | undefined> {
  const script = ["on run argv", 'display notification (item 1 of argv) with title "nem"', "end run"];
  const words =
    process.platform === "darwin"
      ? ["osascript", ...script.flatMap((line) => ["-e", line]), "--", text]
      : // Notification servers read the body as markup, and the summary as plain text.
        ["notify-send", "--app-name=nem", "--", text];
  return notifyByCommand(words, "", environment);
}

/** Runs it with no shell, and gives the problem, if there was one. Its arguments may hold a token, and are not repeated. */
export function notifyByCommand(
  [program = "", ...args]: readonly string[],
  input: string,
  { variables }: Environment,
): Promise<string | undefined> {
  const hasGroup = process.platform !== "win32";
  return new Promise<string | undefined>((resolve, reject) => {
    const child = spawn(program, args, {
      env: variables,
      stdio: ["pipe", "ignore", "ignore"],
      detached: hasGroup,
      windowsHide: true,
    });
    const timer = setTimeout(() => {
      resolve(TIMED_OUT);
      if (child.pid !== undefined) process.kill(hasGroup ? -child.pid : child.pid, "SIGKILL");
    }, PATIENCE_S * 1000);
    child.on("close", () => clearTimeout(timer));
    child
      .on("error", reject)
      .on("exit", (code, signal) =>
        resolve(code === 0 ? undefined : `${program} ended with ${signal ?? `status ${code}`}`),
      );
    child.stdin.on("error", () => undefined).end(input);
  }).catch((error) => `cannot run ${program}: ${causeOf(error)}`);
}
