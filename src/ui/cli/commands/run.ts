import { WRAP, wrap } from "../../../app/runs/wrap.js";
import { list } from "../../../core/fields.js";
import { command } from "../command.js";

const INTERRUPTED = 130;

export default command(WRAP, {
  options: {},
  examples: {
    'nem run -- claude -p "fix the build"': "Exit 1 if it died quietly",
    "nem run --name nightly --every 24h --stall-after 20m -- ./night.sh": "From cron",
  },
  async run(context, args) {
    const { stdout, stderr } = context.streams;
    const outputs = [
      { fd: 1, stream: stdout },
      { fd: 2, stream: stderr },
    ] as const;
    const status = await wrap(context, args, { words: list(args["--"]).map(String), outputs });
    // A shell leaves its loop on Ctrl-C only if the command died of the signal. It reports the same status.
    if (status === INTERRUPTED) process.kill(process.pid, "SIGINT");
    return status;
  },
});
