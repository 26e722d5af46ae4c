import { dirname } from "node:path";
import type { Environment } from "./environment.js";

/** Starts Node on a script that outlives this process, and holds neither its streams nor its folder. A failure to start is let pass. */
export function startInBackground(args: readonly string[], env: Environment["variables"]): void {
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(process.execPath, args, {
    env,
    cwd: dirname(process.execPath),
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  })
    .on("error", () => undefined)
    .unref();
}
