/**
 * Turns a hook's payload into the report that is spooled. Every hook loads this file, so it imports no store or reader.
 */

import type { EventOf, Signal } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import type { Location } from "../../core/projects.js";
import { RUN_VARIABLE } from "../../core/runs/wrapped.js";
import { SIGNALS_NAMING_PROCESS } from "../../core/status/state.js";
import type { Environment } from "../../platform/environment.js";
import { findOwnPane } from "../../platform/processes/tmux.js";
import { identifyAgent } from "../../sources/agent-process.js";
import { NOT_A_PAYLOAD } from "../../sources/hook-payload.js";
import { HOOKS } from "../../sources/hooks.js";
import { locate } from "../../sources/repository.js";

/** What is kept of one call of a hook. */
export type HookReport = {
  readonly chat: string;
  readonly source: string;
  readonly cwd: string | undefined;
  readonly transcript: string | undefined;
  readonly signal: EventOf<"signal">;
  readonly isAttended?: boolean;
};

/** One start of `nem hook`. */
export type HookStart = {
  readonly atMs: number;
  /** Tells apart two hooks of one chat that start in the same millisecond. */
  readonly nonce: string;
  /** The agent that the hook's `--source` names. */
  readonly source: string | undefined;
};

/** A payload's own time is believed only if it lies this close to the hook's start. */
const LONGEST_DELAY_MS = 60_000;

/** Returns null for a hook event that changes nothing. Throws if the payload is not from any known agent's hooks. */
export function readHookReport(payload: Fields, environment: Environment, start: HookStart): HookReport | null {
  const hooks = chooseHooks(payload, start.source);
  const call = hooks.read(payload, environment, start.atMs);
  if (!call) return null;

  const { chat, cwd, transcript, ref, signal, isAttended } = call;
  const atMs = chooseTime(call.atMs, start.atMs);
  const namesProcess = SIGNALS_NAMING_PROCESS.has(signal.says);
  // A shared server's variables are those of the terminal that started the server, and may not be this chat's.
  const namesTerminal = signal.says === "prompt" && !call.isFromSharedServer;
  return {
    chat,
    source: hooks.source,
    cwd,
    transcript,
    isAttended,
    signal: {
      key: hashKey(`${chat} ${atMs} ${start.nonce}`),
      atMs,
      ref,
      ...signal,
      ...(namesProcess ? { process: identifyAgent(hooks.program) } : {}),
      ...(namesTerminal ? findRunAndPane(environment) : {}),
    },
  };
}

/**
 * Decides which agent sent the payload. The agent named by `--source` is assumed, unless the payload is recognised by
 * an agent that also runs other agents' hooks. With no `--source`, the payload alone decides.
 */
function chooseHooks(payload: Fields, namedSource: string | undefined): (typeof HOOKS)[number] {
  const claimant = HOOKS.find(({ claims }) => claims(payload));
  if (claimant && (!namedSource || claimant.runsOthersHooks)) return claimant;
  if (!namedSource) throw new Error(NOT_A_PAYLOAD);
  const named = HOOKS.find(({ source }) => source === namedSource);
  if (!named) throw new Error(`${namedSource} is no source with hooks`);
  return named;
}

function chooseTime(payloadMs: number | undefined, hookStartMs: number): number {
  if (payloadMs && Math.abs(hookStartMs - payloadMs) < LONGEST_DELAY_MS) return payloadMs;
  return hookStartMs;
}

/** The `nem run` and the tmux pane in which the agent was started. */
function findRunAndPane({ variables }: Environment): Pick<Signal, "run" | "pane"> {
  return { run: name(variables[RUN_VARIABLE]), pane: findOwnPane(variables) };
}

export function locateReport({ cwd }: HookReport): Required<Location> {
  return cwd === undefined ? { project: null, cwd: null, remote: null } : locate(cwd);
}
