/** The agent's process. A hook records which process it is, so that a chat's status can tell when it has gone. */

import type { ProcessIdentity } from "../core/events.js";
import { hashKey } from "../core/hash.js";
import { findCaller, isProcessGone, readMachineName, readProcessStat } from "../platform/processes/inspect.js";

const SCRIPT_RUNTIME = /(?:^|\/)(?:node(?:js)?|bun)$/;

/**
 * Identifies the process that started this hook, if its path matches the agent's `program`. A wrapper around the hook
 * is ignored, since the wrapper's exit would look like the agent's crash.
 */
export function identifyAgent(program: RegExp | undefined): ProcessIdentity | undefined {
  if (!program) return undefined;
  const caller = findCaller();
  if (!caller) return undefined;
  const [executable = "", ...args] = caller.words;
  const programPath = SCRIPT_RUNTIME.test(executable) ? args.find((word) => !word.startsWith("-")) : executable;
  const { startTicks } = readProcessStat(caller.pid);
  if (!program.test(programPath?.trim() ?? "") || startTicks === undefined) return undefined;
  return { pid: caller.pid, startTicks, machine: hashKey(readMachineName()) };
}

/**
 * Whether the agent's process still runs. A process on another machine or in another container is `unknown`, since its
 * id means nothing here.
 */
export function checkAgent({ pid, startTicks, machine }: ProcessIdentity): "alive" | "gone" | "unknown" {
  if (machine !== hashKey(readMachineName())) return "unknown";
  return isProcessGone(pid, startTicks) ? "gone" : "alive";
}
