import { buffer } from "node:stream/consumers";
import { command } from "../command.js";
import { statusLineText } from "../status-line.js";

export default command(
  { name: "statusline", summary: "One line for Claude Code's status bar (`nem setup` installs it)", options: {} },
  {
    options: { wrap: { describe: "Your own status line command, shown before nem's" } },
    examples: { "nem statusline < payload.json": "working 2m10s · 40s-6m left" },
    run: async (context, args) =>
      context.print(await statusLineText(context, () => buffer(context.streams.stdin), args.wrap)),
  },
);
