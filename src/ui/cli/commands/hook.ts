import type { Argv } from "yargs";
import { logFailure } from "../../../app/live/failure-log.js";
import { recordHook } from "../../../app/live/hook.js";
import { payloadOf, readStandardInput } from "../../../platform/standard-input.js";
import { reportOf } from "../../../sources/claude-code/hooks.js";
import type { Context } from "../context.js";

/** It prints nothing and never fails: output reaches the model, and exit status 2 blocks the agent. */
export async function run(context: Context): Promise<void> {
  try {
    // A payload has no time. The start of this process is the nearest thing to it.
    const atMs = context.variables.NEM_NOW ? context.now() : Date.now() - Math.round(process.uptime() * 1000);
    const report = reportOf(payloadOf(readStandardInput()), atMs, String(process.pid));
    if (report) await recordHook(report, context.dataFolder, context.config(), context.now());
  } catch (error) {
    logFailure(context.dataFolder, "hook", error);
  }
}

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "hook",
    "Record what an agent's hook reports (`nem setup` installs it)",
    (command) => command.example("nem hook < payload.json", "Prints nothing, and always exits 0"),
    () => run(context),
  );
}
