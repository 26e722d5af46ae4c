import type { EventOf, Signal } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { name } from "../../core/fields.js";
import { groupBy } from "../../core/group-by.js";
import { keyOf } from "../../core/hash.js";
import type { Location } from "../../core/location.js";
import { RUN_VARIABLE } from "../../core/runs/wrapped.js";
import { HOOK_THREAD } from "../../core/threads.js";
import type { Environment } from "../../platform/environment.js";
import { paneOf } from "../../platform/tmux.js";
import { NOT_A_PAYLOAD } from "../../sources/hook-payload.js";
import { SOURCES, sourceNamed } from "../../sources/index.js";
import { locate } from "../../sources/repository.js";
import { packEvents } from "../../store/packing.js";
import type { ThreadUpdate } from "../../store/write-archive.js";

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
export function hookReportOf(payload: Fields, environment: Environment, start: HookStart): HookReport | null {
  const claimant = SOURCES.find(({ hooks }) => hooks?.claims(payload));
  const source = start.source && !claimant?.hooks?.runsOthersHooks ? sourceNamed(start.source) : claimant;
  if (!source?.hooks) throw new Error(start.source ? `${start.source} is no source with hooks` : NOT_A_PAYLOAD);
  const call = source.hooks.read(payload, environment);
  if (!call) return null;
  const { chat, cwd, transcript, ref, signal, isAttended } = call;
  const atMs = call.atMs && Math.abs(start.atMs - call.atMs) < LONGEST_DELAY_MS ? call.atMs : start.atMs;
  return {
    chat,
    source: source.name,
    cwd,
    transcript,
    isAttended,
    signal: {
      key: keyOf(`${chat} ${atMs} ${start.nonce}`),
      atMs,
      ref,
      ...signal,
      ...(signal.says === "prompt" && !call.isFromSharedServer && whereItRuns(environment)),
    },
  };
}

function whereItRuns({ variables }: Environment): Pick<Signal, "run" | "pane"> {
  return { run: name(variables[RUN_VARIABLE]), pane: paneOf(variables) };
}

export function locationOf({ cwd }: HookReport): Required<Location> {
  return cwd === undefined ? { project: null, cwd: null, remote: null } : locate(cwd);
}

/** A payload is not kept, so no later reader can read it again. */
const HOOK_READER = 1;

export function hookThreads(reports: readonly HookReport[]): ThreadUpdate[] {
  return [...groupBy(reports, ({ chat, cwd }) => `${chat}\n${cwd}`).values()].flatMap((own) =>
    own.slice(0, 1).map((first) => ({
      chat: first.chat,
      name: HOOK_THREAD,
      source: first.source,
      ...locationOf(first),
      title: null,
      fork: 0,
      events: packEvents(own.map(({ signal }) => signal)),
      reader: HOOK_READER,
      mode: "append",
    })),
  );
}

/** A guess that is written to nem goes beside the hooks' reports, since no transcript holds it. */
export function guessThread(chat: string, source: string, atMs: number, leftMs: number): ThreadUpdate {
  const events = packEvents([{ kind: "guess", leftMs, key: keyOf(`${chat} guess ${atMs} ${leftMs}`), atMs, ref: 0 }]);
  const nowhere = { project: null, cwd: null, remote: null };
  return {
    chat,
    name: HOOK_THREAD,
    source,
    ...nowhere,
    title: null,
    fork: 0,
    events,
    reader: HOOK_READER,
    mode: "append",
  };
}
