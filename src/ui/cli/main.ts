// biome-ignore assist/source/organizeImports: the descriptors must be listed before any other module is loaded
import { INHERITED_DESCRIPTORS } from "./inherited-descriptors.js";
import { explainError, getErrorCode } from "../../platform/errors.js";
import { createContext } from "./context.js";
import { readInvocation } from "./host.js";
import { run } from "./program.js";

/** These may still be answering a call, or sending a notice, when they have given their status. */
const LINGERING = new Set(["mcp", "serve", "watch"]);

const { stdout, stderr } = process;
const args = process.argv.slice(2);

// `nem export | head` is no error.
for (const stream of [stdout, stderr]) {
  stream.on("error", (error) => {
    if (getErrorCode(error) === "EPIPE") process.exit();
    if (stream === stdout) stderr.write(`nem: cannot write the output: ${explainError(error)}\n`);
    process.exit(1);
  });
}

const context = createContext({
  ...readInvocation(),
  // Opening it takes time, and few commands read it.
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  descriptors: INHERITED_DESCRIPTORS,
});

void run(args, context)
  // Node's own report would quote the line that threw, which in the bundle is the whole program.
  .catch((error: unknown) => {
    context.warn(`unexpected error: ${error instanceof Error ? error.stack : error}`);
    return 1;
  })
  .then((status) => {
    process.exitCode = status;
    // Left to end by itself, Node first finishes compiling code that will never run, for a sixth of a report's time.
    if (!args.some((arg) => LINGERING.has(arg))) stdout.write("", () => stderr.write("", () => process.exit()));
  });
