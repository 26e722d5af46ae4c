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
    // These stay ignored after the command has ended, through the check, the notices and a wait for a limit.
    for (const signal of ignoredSignals) process.on(signal, () => undefined);
    // With nobody left to read nem's own words, a stall must still be told, and still set the exit status.
    for (const { stream } of outputs) stream.removeAllListeners("error").on("error", () => undefined);
    closeLostTerminalAtExit();
    const inheritance = { outputs, descriptors, ignoredSignals };
    const { code, signal } = await wrapCommand(context, args, { words: list(args["--"]).map(String), inheritance });
    // A shell leaves its loop on Ctrl-C only if the command died of the signal. It reports the same status.
    if (signal === "SIGINT") process.kill(process.pid, signal);
    return code;
  },
});
