#!/usr/bin/env node
import { contextOfProcess } from "./context.js";

async function main(args: readonly string[]): Promise<void> {
  const context = contextOfProcess();
  const [command, option, value] = args;
  // An agent waits for these two many times a minute, so they go round the argument parser.
  if (command === "hook" && option !== "--help" && option !== "-h") {
    await (await import("./commands/hook.js")).run(context);
  } else if (command === "statusline" && (args.length === 1 || (option === "--wrap" && args.length === 3))) {
    await (await import("./commands/statusline.js")).run(context, value);
  } else await (await import("./program.js")).run(args, context);
}

void main(process.argv.slice(2));
