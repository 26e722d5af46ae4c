/** The agent's process: a hook notes which it is, and a status looks whether it is still there. */

import type { ProcessIdentity } from "../core/events.js";
import { hashKey } from "../core/hash.js";
import { findCaller, isProcessGone, readMachineName, readProcessStat } from "../platform/processes/inspect.js";

/** The process that started this hook. It must be the agent's `program`: the end of a wrapper would look like a crash. */
export function identifyAgent(program: RegExp | undefined): ProcessIdentity | undefined {
  const caller = program && findCaller();
  if (!caller) return undefined;
  const [first = "", ...rest] = caller.words;
  const isScript = /(?:^|\/)(?:node(?:js)?|bun)$/.test(first);
  const path = isScript ? rest.find((word) => !word.startsWith("-")) : first;
  const { startTicks } = readProcessStat(caller.pid);
  if (!program.test(path?.trim() ?? "") || startTicks === undefined) return undefined;
  return { pid: caller.pid, startTicks, machine: hashKey(readMachineName()) };
}

/** A process of another machine or container is `unknown`, since its id means nothing here. */
export function checkAgent({ pid, startTicks, machine }: ProcessIdentity): "alive" | "gone" | "unknown" {
  if (machine !== hashKey(readMachineName())) return "unknown";
  return isProcessGone(pid, startTicks) ? "gone" : "alive";
}
