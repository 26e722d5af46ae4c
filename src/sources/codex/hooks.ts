import { text } from "../../core/fields.js";
import { SIGNALS_NAMING_TERMINALS } from "../../core/status/state.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { findCaller } from "../../platform/processes/inspect.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { Hooks } from "../source.js";
import { findTerminalIds } from "./clients.js";
import { codexHome } from "./home.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["request_user_input"]);

/** The header names its source before the instructions, which are the bulk of it. */
const HEADER_BYTES = 8 * 1024;

/** From a chat's first prompt to its first hook, Codex may wait this long for its MCP servers. */
const LONGEST_START_MS = 30_000;

const PROGRAM = /(?:^|\/)codex(?:-(?:x86_64|aarch64)[\w-]*)?$/;

export const hooks: Hooks = {
  source: "codex",
  claims: (payload) =>
    isHookPayload(payload) && ("turn_id" in payload || /rollout-[^\\/]*$/.test(text(payload.transcript_path))),
  program: PROGRAM,
  read(payload, environment, atMs) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    if (!call) return null;
    // The rollout's header tells how the chat began.
    const source = /"source": ?"(\w+)"/.exec(readTextOrEmpty(call.transcript ?? "", HEADER_BYTES))?.[1];
    // Codex's daemon signs its rollouts as the editor does. A chat that it only resumed shows it by the daemon's PATH.
    const isFromDaemon = /[\\/]app-server-daemon[\\/]/.test(environment.variables.PATH ?? "");
    const isExec = isRunByExec();
    const isFromSharedServer = !isExec && (source === "vscode" || isFromDaemon);
    const beganAttended = source === undefined ? undefined : source === "cli";
    const isAttended = !isExec && (isFromSharedServer || beganAttended);
    const { says, agent } = call.signal;
    const namesTerminals = isFromDaemon && agent === undefined && SIGNALS_NAMING_TERMINALS.has(says);
    // A chat starts at its first prompt, just after it is typed. A later prompt may have waited in a queue.
    const typedSinceMs = says === "started" ? atMs - LONGEST_START_MS : 0;
    const terminals = namesTerminals ? findTerminalIds(codexHome(environment), call.chat, typedSinceMs) : undefined;
    return { ...call, signal: { ...call.signal, terminals }, isAttended, isFromSharedServer };
  },
};

/** `codex exec` may have resumed a chat that a terminal began, or keep no rollout. Only Linux tells. */
function isRunByExec(): boolean {
  const [program = "", ...args] = findCaller()?.words ?? [];
  return PROGRAM.test(program) && args.some((word) => word === "exec" || word === "e");
}
