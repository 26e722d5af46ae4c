#!/usr/bin/env node
import { contextOfProcess } from "./context.js";

const { run } = await import("./program.js");
await run(process.argv.slice(2), contextOfProcess());
