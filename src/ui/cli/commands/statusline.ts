import { buffer } from "node:stream/consumers";
import { command } from "../command.js";
import { STATUS_LINE_OPTIONS, withNemHome, wrappedCommand } from "../live-options.js";
import { statusLineText } from "../status-line.js";

export default command(
  { name: "statusline", summary: "One line for Claude Code's status bar", options: {} },
  {
    options: STATUS_LINE_OPTIONS,
    examples: { "nem statusline < payload.json": "working 2m10s · 40s-6m left" },
    run: async (context, args) =>
      context.print(
        await statusLineText(withNemHome(context, args), () => buffer(context.streams.stdin), wrappedCommand(args)),
      ),
  },
);
