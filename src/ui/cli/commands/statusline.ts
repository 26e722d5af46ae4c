/**
 * The yargs definition of `nem statusline`, used for `--help` and to report mistyped options. `launcher.ts` handles a
 * call with valid options itself, without yargs.
 */

import { buffer } from "node:stream/consumers";
import { defineCommand } from "../command.js";
import { readWrappedCommand, STATUS_LINE_OPTIONS, withNemHome } from "../live-options.js";
import { buildStatusLine } from "../status-line.js";

export default defineCommand(
  { name: "statusline", summary: "One line for Claude Code's status bar", options: {} },
  {
    options: STATUS_LINE_OPTIONS,
    examples: { "nem statusline < payload.json": "working 2m10s · 40s-6m left" },
    async run(context, args) {
      const host = withNemHome(context, args);
      context.print(await buildStatusLine(host, () => buffer(context.streams.stdin), readWrappedCommand(args)));
    },
  },
);
