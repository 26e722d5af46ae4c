/** The phase of work that a turn is in, as its tool calls show it. */

import type { ToolActivity } from "../events.js";
import type { Turn } from "./turn.js";

export const PHASES = ["research", "planning", "implementation", "verification", "review", "external"] as const;
export type Phase = (typeof PHASES)[number];

/** The moment at which a turn entered a phase. */
export type PhaseEntry = { readonly phase: Phase; readonly atMs: number };

const PHASE_BY_ACTIVITY: Readonly<Record<ToolActivity, Phase | null>> = {
  read: "research",
  search: "research",
  plan: "planning",
  edit: "implementation",
  test: "verification",
  build: "verification",
  diff: "review",
  commit: "review",
  push: "review",
  delegate: "external",
  wait: "external",
  other: null,
};

/**
 * Reading a file between two edits is part of the editing. It takes this many reads or searches in a row to be
 * research.
 */
const READS_FOR_RESEARCH = 3;

/** Each change of phase in a turn. A turn has no phase until one of its calls shows one. */
export function listPhaseChanges(turn: Turn): PhaseEntry[] {
  const changes: PhaseEntry[] = [];
  let current: Phase | null = null;
  let readsInARow = 0;
  let runningSubagents = 0;
  for (const event of turn.events) {
    let phase: Phase | null = null;
    if (event.kind === "call") phase = PHASE_BY_ACTIVITY[event.activity];
    else if (event.kind === "task-started" && event.task === "subagent") runningSubagents++;
    else if (event.kind === "task-ended") runningSubagents--;
    else if (event.kind === "reply" && !event.more && runningSubagents > 0) phase = "external";
    if (!phase) continue;

    readsInARow = phase === "research" ? readsInARow + 1 : 0;
    const isInOwnWork = current !== null && current !== "external";
    const isTransientRead = phase === "research" && readsInARow < READS_FOR_RESEARCH && isInOwnWork;
    if (phase === current || isTransientRead) continue;
    current = phase;
    changes.push({ phase, atMs: Math.max(event.atMs, changes.at(-1)?.atMs ?? turn.startedAtMs) });
  }
  return changes;
}

/** Keeps only the first time that a turn entered each phase. */
export function keepFirstEntries(changes: readonly PhaseEntry[]): PhaseEntry[] {
  const firstByPhase = new Map<Phase, PhaseEntry>();
  for (const change of changes) {
    if (!firstByPhase.has(change.phase)) firstByPhase.set(change.phase, change);
  }
  return [...firstByPhase.values()];
}
