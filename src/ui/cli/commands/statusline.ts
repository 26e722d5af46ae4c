import { existsSync, writeSync } from "node:fs";
import type { Argv } from "yargs";
import { logFailure } from "../../../app/live/failure-log.js";
import { statusLine } from "../../../app/live/status-line.js";
import { name } from "../../../core/fields.js";
import { payloadOf, readStandardInput } from "../../../platform/standard-input.js";
import { clientStatuses } from "../../../sources/claude-code/processes.js";
import type { Context } from "../context.js";

/** A failure would blank the whole line, so the wrapped command's part is printed whatever happens to nem's. */
export async function run(context: Context, wrapped: string | undefined): Promise<void> {
  let theirs: Promise<string> | undefined;
  let ours = "nem: see `nem doctor`";
  try {
    const input = readStandardInput();
    theirs = wrapped === undefined ? undefined : outputOf(wrapped, input);
    const payload = payloadOf(input);
    const { dataFolder } = context;
    const chat = { chat: name(payload.session_id) ?? "", transcript: name(payload.transcript_path) };
    ours = await statusLine(
      { ...chat, dataFolder, config: context.config(), nowMs: context.now() },
      clientStatuses(context),
    );
  } catch (error) {
    logFailure(context.dataFolder, "statusline", error);
  }
  writeSync(1, `${[await theirs, ours].filter(Boolean).join(" · ")}\n`);
}

const WRAPPED_TIMEOUT_MS = 5000;

async function outputOf(command: string, input: Buffer): Promise<string> {
  const { exec } = await import("node:child_process");
  // Claude Code runs a status line with bash, and many rely on it.
  const shell = existsSync("/bin/bash") ? "/bin/bash" : undefined;
  return new Promise((resolve) => {
    const child = exec(command, { shell, timeout: WRAPPED_TIMEOUT_MS }, (_, output) => resolve(output.trimEnd()));
    child.stdin?.on("error", () => undefined).end(input);
  });
}

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "statusline",
    "One line for Claude Code's status bar (`nem setup` installs it)",
    (command) =>
      command
        .options({ wrap: { type: "string", describe: "Your own status line command, shown before nem's" } })
        .example("nem statusline < payload.json", "working 2m10s · 40s-6m left"),
    (args) => run(context, args.wrap),
  );
}
