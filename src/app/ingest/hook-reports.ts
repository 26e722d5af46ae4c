import type { EventOf, Signal } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { name } from "../../core/fields.js";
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

/** One start of `nem hook`. Its `nonce` tells two at one time apart, and `source` is the agent that its command names. */
export type HookStart = { readonly atMs: number; readonly nonce: string; readonly source: string | undefined };

/** A payload's own time is believed if the hook started this soon after it. */
const LONGEST_DELAY_MS = 60_000;

/** Reads a hook's payload. It is null for an event that changes nothing. */
export function readHookReport(payload: Fields, environment: Environment, start: HookStart): HookReport | null {
  const claimant = HOOKS.find(({ claims }) => claims(payload));
  const named = HOOKS.find(({ source }) => source === start.source);
  const hooks = start.source && !claimant?.runsOthersHooks ? named : claimant;
  if (!hooks) throw new Error(start.source ? `${start.source} is no source with hooks` : NOT_A_PAYLOAD);
  const call = hooks.read(payload, environment, start.atMs);
  if (!call) return null;
  const { chat, cwd, transcript, ref, signal, isAttended } = call;
  const atMs = call.atMs && Math.abs(start.atMs - call.atMs) < LONGEST_DELAY_MS ? call.atMs : start.atMs;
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
      ...(SIGNALS_NAMING_PROCESS.has(signal.says) && { process: identifyAgent(hooks.program) }),
      ...(signal.says === "prompt" && !call.isFromSharedServer && whereItRuns(environment)),
    },
  };
}

function whereItRuns({ variables }: Environment): Pick<Signal, "run" | "pane"> {
  return { run: name(variables[RUN_VARIABLE]), pane: findOwnPane(variables) };
}

export function locateReport({ cwd }: HookReport): Required<Location> {
  return cwd === undefined ? { project: null, cwd: null, remote: null } : locate(cwd);
}
