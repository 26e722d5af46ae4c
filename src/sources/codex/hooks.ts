/**
 * Reads the payloads that Codex passes to its hooks. Every hook loads this file, so it must import no transcript
 * reader.
 */

import { text } from "../../core/fields.js";
import { SIGNALS_NAMING_TERMINALS } from "../../core/status/state.js";
import type { Environment } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { findCaller } from "../../platform/processes/inspect.js";
import { isHookPayload, readHookPayload } from "../hook-payload.js";
import type { HookCall, Hooks } from "../source.js";
import { findTerminalIds } from "./clients.js";
import { codexHome } from "./home.js";

/** The tools that stop the agent until the person answers. */
export const QUESTION_TOOLS = new Set(["request_user_input"]);

/** This much of a rollout's start includes the header's `source` field, which comes before the long instructions. */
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
    const begunBy = readRolloutSource(call.transcript);
    // Codex's daemon runs the chats of several terminals, so a hook's environment may be another terminal's. The daemon
    // shows itself by its folder in PATH, even in a chat that it only resumed.
    const isFromDaemon = /[\\/]app-server-daemon[\\/]/.test(environment.variables.PATH ?? "");
    const isExec = isRunByExec();
    // An editor's server is shared too. It and the daemon both write `vscode` as the source of a chat that they begin.
    const isFromSharedServer = !isExec && (begunBy === "vscode" || isFromDaemon);
    // Without a rollout to go by, it stays unknown whether anyone attends the chat.
    const beganAttended = begunBy === undefined ? undefined : begunBy === "cli";
    const isAttended = !isExec && (isFromSharedServer || beganAttended);
    const terminals = isFromDaemon ? findChatTerminals(call, environment, atMs) : undefined;
    return { ...call, signal: { ...call.signal, terminals }, isAttended, isFromSharedServer };
  },
};

/** The client that began the chat, as the rollout's header names it: `cli`, `exec` or `vscode`. */
function readRolloutSource(path: string | undefined): string | undefined {
  return /"source": ?"(\w+)"/.exec(readTextOrEmpty(path ?? "", HEADER_BYTES))?.[1];
}

/**
 * Whether `codex exec` runs this hook. The rollout's header does not show that, since exec may have resumed a chat that
 * a terminal began, or may keep no rollout. The calling process is known only on Linux, so this is false elsewhere.
 */
function isRunByExec(): boolean {
  const [program = "", ...args] = findCaller()?.words ?? [];
  return PROGRAM.test(program) && args.some((word) => word === "exec" || word === "e");
}

/**
 * The process ids of the terminals that may be showing a chat which the daemon runs. Undefined for a subagent's signal,
 * and for a kind of signal that does not record terminals.
 */
function findChatTerminals({ chat, signal }: HookCall, environment: Environment, atMs: number): number[] | undefined {
  if (signal.agent !== undefined || !SIGNALS_NAMING_TERMINALS.has(signal.says)) return undefined;
  // The `started` hook fires just after the first prompt is typed, so that terminal had recent input. A later prompt
  // may have waited in a queue, so the time of input proves nothing then.
  const typedSinceMs = signal.says === "started" ? atMs - LONGEST_START_MS : 0;
  return findTerminalIds(codexHome(environment), chat, typedSinceMs);
}
