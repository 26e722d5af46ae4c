import { text } from "../../core/fields.js";
import { sideText } from "../../platform/side-file.js";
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

export const hooks: Hooks = {
  source: "codex",
  claims: (payload) =>
    isHookPayload(payload) && ("turn_id" in payload || /rollout-[^\\/]*$/.test(text(payload.transcript_path))),
  program: /(?:^|\/)codex(?:-(?:x86_64|aarch64)[\w-]*)?$/,
  read(payload, environment, atMs) {
    const call = readHookPayload(payload, QUESTION_TOOLS);
    if (!call) return null;
    // Only the rollout's header tells `codex exec` from the rest.
    const source = /"source": ?"(\w+)"/.exec(sideText(call.transcript ?? "", HEADER_BYTES))?.[1];
    // Codex's daemon signs its rollouts as the editor does. A chat that it only resumed shows it by the daemon's PATH.
    const isFromDaemon = /[\\/]app-server-daemon[\\/]/.test(environment.variables.PATH ?? "");
    const isFromSharedServer = source === "vscode" || isFromDaemon;
    const isAttended = isFromSharedServer || (source === undefined ? undefined : source === "cli");
    const { says, agent } = call.signal;
    const isTyped = isFromDaemon && agent === undefined && (says === "started" || says === "prompt");
    // A chat starts at its first prompt, just after it is typed. A later prompt may have waited in a queue.
    const typedSinceMs = says === "started" ? atMs - LONGEST_START_MS : 0;
    const terminals = isTyped ? findTerminalIds(codexHome(environment), call.chat, typedSinceMs) : undefined;
    return { ...call, signal: { ...call.signal, terminals }, isAttended, isFromSharedServer };
  },
};
