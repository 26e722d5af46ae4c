/** The entry of every command but the hook and the status line, which `launcher.ts` carries out itself. */

// biome-ignore assist/source/organizeImports: the descriptors must be listed before any other module is loaded
import { INHERITED_DESCRIPTORS } from "./inherited-descriptors.js";
import { explainError, getErrorCode } from "../../platform/errors.js";
import { createContext } from "./context.js";
import { readInvocation } from "./host.js";
import { run } from "./program.js";

/**
 * nem does not call `process.exit` after these commands, since they may still be answering a request or sending a
 * notice when they return.
 */
const LINGERING_COMMANDS = new Set(["mcp", "serve", "watch"]);

const { stdout, stderr } = process;
const args = process.argv.slice(2);

// A reader that closes the pipe early, as in `nem export | head`, is not a failure.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error) => {
    if (getErrorCode(error) === "EPIPE") process.exit();
    if (stream === stdout) stderr.write(`nem: cannot write the output: ${explainError(error)}\n`);
    process.exit(1);
  });
}

const context = createContext({
  ...readInvocation(),
  // Standard input is opened on first use, since that takes time and few commands read it.
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  descriptors: INHERITED_DESCRIPTORS,
});

void run(args, context)
  // An unexpected error is caught and printed here. Node's own report would quote the source line that threw, and in
  // the bundle that one line is the whole program.
  .catch((error: unknown) => {
    context.warn(`unexpected error: ${error instanceof Error ? error.stack : error}`);
    return 1;
  })
  .then((status) => {
    process.exitCode = status;
    if (args.some((arg) => LINGERING_COMMANDS.has(arg))) return;
    // Exit as soon as both streams are flushed. Left to end by itself, Node would first finish compiling code that will
    // never run, which takes a sixth of a report's time.
    stdout.write("", () => stderr.write("", () => process.exit()));
  });
