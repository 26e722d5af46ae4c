/** `nem serve`: starts the server of the web app, and opens the browser. */

import { SCOPE_OPTIONS } from "../../../app/scope/options.js";
import type { Options } from "../../../app/use-case.js";
import { UsageError } from "../../../platform/errors.js";
import { openInBrowser } from "../../../platform/processes/launch.js";
import { defineCommand } from "../command.js";

const DEFAULT_PORT = "6360";

const options = {
  port: { describe: `By default ${DEFAULT_PORT}; 0 takes any free one` },
  open: { flag: true, describe: "Open the browser; --no-open does not" },
  tz: SCOPE_OPTIONS.tz,
  sync: SCOPE_OPTIONS.sync,
  demo: SCOPE_OPTIONS.demo,
} as const satisfies Options;

export default defineCommand(
  { name: "serve", summary: "Browse it all in a local web app", options },
  {
    options: {},
    examples: { "nem serve": "Open the app", "nem serve --demo": "The same, on the example history" },
    async run(context, { port = DEFAULT_PORT, open, tz, sync, demo }) {
      if (!/^\d+$/.test(port) || Number(port) > 65_535)
        throw new UsageError(`--port (${port}) is not a number from 0 to 65535`);
      const { serveApp } = await import("../../server/server.js");
      const quit = new AbortController();
      await serveApp(context, { tz, sync, demo }, Number(port), quit.signal, ({ lasting, once }) => {
        for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => quit.abort());
        context.print(lasting);
        context.note("nem is serving this machine alone. Ctrl-C stops it.");
        if (open !== false)
          openInBrowser(once, context, () => context.note("No browser could be started: open the address above."));
      });
    },
  },
);
