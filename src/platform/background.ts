import type { Environment } from "./environment.js";

/** Starts Node on a script that outlives this process, and holds none of its streams. */
export function startInBackground(args: readonly string[], cwd: string, env: Environment["variables"]): void {
  // Loading this module takes 3 ms, which most hooks need not spend.
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(process.execPath, args, { env, cwd, detached: true, stdio: "ignore", windowsHide: true })
    // The caller has exited by the time that a failure is known, and the next caller tries again.
    .on("error", () => undefined)
    .unref();
}
