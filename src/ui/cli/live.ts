/** The entry for the hook and the status line, which loads neither the argument parser nor Node's streams. */

import { writeSync } from "node:fs";
import { runHook } from "../../app/live/hook.js";
import { readStandardInput } from "../../platform/standard-input.js";
import { hostOf, invocationOfProcess } from "./host.js";
import { statusLineText } from "./status-line.js";

const [name, , wrapped] = process.argv.slice(2);
const host = hostOf(invocationOfProcess());

if (name === "hook") void runHook(host, readStandardInput);
else void statusLineText(host, readStandardInput, wrapped).then((line) => writeSync(1, `${line}\n`));
