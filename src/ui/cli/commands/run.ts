/** `nem run`: hands a command everything that nem was started with, and gives back its exit status. */

import { WRAP, wrapCommand } from "../../../app/runs/wrap/wrap.js";
import { list } from "../../../core/fields.js";
import { closeLostTerminalAtExit } from "../../../platform/supervision/descriptors.js";
import { findIgnoredSignals } from "../../../platform/supervision/signals.js";
import { defineCommand } from "../command.js";

export default defineCommand(WRAP, {
  options: {},
  examples: {
    'nem run -- claude -p "fix the build"': "Exit 1 if it died quietly",
    "nem run --name nightly --every 24h --stall-after 20m -- ./night.sh": "From cron",
  },
  async run(context, args) {
    const { stdout, stderr, descriptors = [] } = context.streams;
    const outputs = [
      { fd: 1, stream: stdout },
      { fd: 2, stream: stderr },
    ] as const;
    const ignoredSignals = findIgnoredSignals();
    // A signal that nem was started ignoring, as under nohup, must not end the check, the notices or a wait for a
    // limit.
    for (const signal of ignoredSignals) process.on(signal, () => undefined);
    // `main.ts` exits on a broken pipe. Here a stall must still be notified, and set the exit status, with nobody
    // reading.
    for (const { stream } of outputs) stream.removeAllListeners("error").on("error", () => undefined);
    closeLostTerminalAtExit();
    const inheritance = { outputs, descriptors, ignoredSignals };
    const { code, signal } = await wrapCommand(context, args, { words: list(args["--"]).map(String), inheritance });
    // nem dies of SIGINT too, since only then does a shell leave its loop on Ctrl-C. The exit status is the same either
    // way.
    if (signal === "SIGINT") process.kill(process.pid, signal);
    return code;
  },
});
