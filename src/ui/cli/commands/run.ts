import { WRAP, wrap } from "../../../app/runs/wrap.js";
import { list } from "../../../core/fields.js";
import { command } from "../command.js";

export default command(WRAP, {
  options: {},
  examples: {
    'nem run -- claude -p "fix the build"': "Exit 1 if it died quietly",
    "nem run --name nightly --every 24h --stall-after 20m -- ./night.sh": "From cron",
  },
  run(context, args) {
    const { stdout, stderr } = context.streams;
    const outputs = [
      { fd: 1, stream: stdout },
      { fd: 2, stream: stderr },
    ] as const;
    return wrap(context, args, { words: list(args["--"]).map(String), outputs });
  },
});
