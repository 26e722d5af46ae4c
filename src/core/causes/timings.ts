/** How long each of the things that a turn waited for took. */

import { isCommand } from "../calls.js";
import type { Call } from "../events.js";
import type { CallRun } from "./call-runs.js";
import type { Segment } from "./causes.js";
import { isForSubagent } from "./segments.js";
import type { Overhead, TurnFacts } from "./turn-facts.js";

/** `outside` has the hooks that ran before or after the turn. `approval` is by what waited: edits, a command or a tool. */
export type TimingKind = "command" | "tool" | "subagent" | "hook" | "outside" | "approval" | "compaction";

/** Milliseconds by kind and name. Null is one that happened, and took an unknown time. */
export type Timings = [kind: TimingKind, name: string, lengthsMs: (number | null)[]][];

export const OTHER = "other";
export const EDITS = "edits";

/** A shell call that was stored with no name has none that is known. */
export function commandOf(call: Call): string | undefined {
  return isCommand(call) ? (call.name ?? OTHER) : undefined;
}

export function timingsOf(facts: TurnFacts, segments: readonly Segment[]): Timings {
  const { turn, calls, overheads, delegated } = facts;
  const timings: Timings = [];
  const listOf = (kind: TimingKind, name: string): (number | null)[] => {
    const held = timings.find((timing) => timing[0] === kind && timing[1] === name);
    const lengthsMs = held?.[2] ?? [];
    if (!held) timings.push([kind, name, lengthsMs]);
    return lengthsMs;
  };
  const launches = new Map(
    turn.events.flatMap((event) => (event.kind === "task-started" ? [[event.atMs, event.ref]] : [])),
  );

  for (const run of calls) {
    const [{ call, ranMs, endMs }, command] = [run, commandOf(run.call)];
    // A call that only launches work says nothing of how long that work takes.
    const isLaunch = (launches.get(endMs) ?? call.ref) !== call.ref;
    if (call.activity === "delegate") {
      const launched = delegated.find(({ startMs }) => startMs === endMs);
      const lastedMs = launched?.task.end && launched.endMs > call.atMs ? launched.endMs - call.atMs : null;
      listOf("subagent", call.name ?? OTHER).push(isLaunch || /spawn/i.test(call.tool) ? lastedMs : ranMs);
    } else if (!isForSubagent(run)) listOf("tool", call.tool).push(ranMs);
    if (command === undefined) continue;
    const runs = listOf("command", command);
    const polledMs = call.polls && runs.length > 0 ? runs.pop() : 0;
    runs.push(ranMs === null || polledMs === null || (isLaunch && ranMs < LAUNCH_MS) ? null : ranMs + (polledMs ?? 0));
  }
  for (const { on, hook = "", startMs, endMs } of firingsOf(overheads)) {
    const insideMs = Math.max(0, Math.min(endMs, turn.endedAtMs) - Math.max(startMs, turn.startedAtMs));
    // Before a compaction that the person asked for, the time since the last step is the person's own.
    if (on === "compaction" && insideMs > 0) listOf(on, "").push(insideMs);
    if (on !== "hooks") continue;
    listOf("hook", hook).push(endMs - startMs);
    if (insideMs < endMs - startMs) listOf("outside", hook).push(endMs - startMs - insideMs);
  }
  for (const segment of segments) {
    const asker = askerIn(segment, calls)?.call;
    if (asker)
      listOf("approval", commandOf(asker) ?? (asker.activity === "edit" ? EDITS : asker.tool)).push(
        segment.endMs - segment.startMs,
      );
  }
  return timings;
}

/** A command that goes to the background later than this had kept the agent waiting. */
const LAUNCH_MS = 5000;

/** The call that a wait for approval was for: the first of those that were open. */
export function askerIn({ cause, startMs, endMs }: Segment, calls: readonly CallRun[]): CallRun | undefined {
  if (cause !== "approval" && cause !== "approval_inferred") return undefined;
  return calls.find((run) => run.call.atMs < endMs && run.startMs > startMs);
}

/** The hooks of one event run in parallel, and count as one. */
function firingsOf(overheads: readonly Overhead[]): Overhead[] {
  const firings: Overhead[] = [];
  for (const one of overheads) {
    const last = firings.at(-1);
    if (last?.on === one.on && last.hook === one.hook && one.startMs < last.endMs)
      firings.splice(-1, 1, { ...one, startMs: Math.min(last.startMs, one.startMs) });
    else firings.push(one);
  }
  return firings;
}
