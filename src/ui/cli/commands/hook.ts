/**
 * The yargs definition of `nem hook`, used for `--help` and by callers of `run` in the same process. The built program
 * handles a real hook call in `launcher.ts`, without yargs.
 */

import { buffer } from "node:stream/consumers";
import { runHook } from "../../../app/live/hook.js";
import { defineCommand } from "../command.js";
import { HOOK_OPTIONS, withNemHome } from "../live-options.js";

export default defineCommand(
  { name: "hook", summary: "Record what an agent's hook reports", options: {} },
  {
    options: HOOK_OPTIONS,
    examples: { "nem hook < payload.json": "It always exits 0" },
    async run(context, args) {
      const note = await runHook(withNemHome(context, args), {
        readInput: () => buffer(context.streams.stdin),
        source: args.source,
        startedAtMs: context.now,
      });
      if (note) context.print(note);
    },
  },
);
