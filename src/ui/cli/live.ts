/** The entry for the hook and the status line, which loads neither the argument parser nor Node's streams. */

import { writeSync } from "node:fs";
import { catchUpInBackground } from "../../app/live/catch-up.js";
import { runHook } from "../../app/live/hook.js";
import { clearSetupLeftovers } from "../../app/setup-leftovers.js";
import { readStandardInput } from "../../platform/standard-input.js";
import { hostOf, invocationOfProcess } from "./host.js";
import { liveOptionsIn, withNemHome, wrappedCommand } from "./live-options.js";
import { statusLineText } from "./status-line.js";

const [name, ...args] = process.argv.slice(2);
const { values } = liveOptionsIn(args);
const host = withNemHome(hostOf(invocationOfProcess()), values);

clearSetupLeftovers(host);

if (name === "hook") void runHook(host, readStandardInput, values.source).then((note) => end(note && `${note}\n`));
// No command has this name. The other two start it, by this file's path.
else if (name === "catch-up") void catchUpInBackground(host, { chat: args[0] ?? "", transcript: args[1] });
else void statusLineText(host, readStandardInput, wrappedCommand(values)).then((line) => end(`${line}\n`));

/** Left to end by itself, Node first finishes compiling code that will never run. */
function end(output: string | undefined): never {
  if (output) writeSync(1, output);
  process.exit();
}
