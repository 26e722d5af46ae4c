import type { ToolActivity } from "../events.js";
import type { Turn } from "./turn.js";

export const PHASES = ["research", "planning", "implementation", "verification", "review", "external"] as const;
export type Phase = (typeof PHASES)[number];

export type PhaseEntry = { readonly phase: Phase; readonly atMs: number };

const PHASE_OF: Readonly<Record<ToolActivity, Phase | null>> = {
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

/** Reading a file between two edits is part of the editing. This many looks in a row are research again. */
const LOOKS_TO_LEAVE = 3;

/** Each change of phase in a turn. Before its first telling tool call, a turn has no phase. */
export function listPhaseChanges(turn: Turn): PhaseEntry[] {
  const changes: PhaseEntry[] = [];
  let current: Phase | null = null;
  let looks = 0;
  let subagents = 0;
  for (const event of turn.events) {
    let phase: Phase | null = null;
    if (event.kind === "call") phase = PHASE_OF[event.activity];
    else if (event.kind === "task-started" && event.task === "subagent") subagents++;
    else if (event.kind === "task-ended") subagents--;
    else if (event.kind === "reply" && !event.more && subagents > 0) phase = "external";
    if (!phase) continue;
    looks = phase === "research" ? looks + 1 : 0;
    const isGlance = phase === "research" && looks < LOOKS_TO_LEAVE && current !== null && current !== "external";
    if (phase === current || isGlance) continue;
    current = phase;
    changes.push({ phase, atMs: Math.max(event.atMs, changes.at(-1)?.atMs ?? turn.startedAtMs) });
  }
  return changes;
}

/** When a turn with these changes first entered each of its phases. */
export function keepFirstEntries(changes: readonly PhaseEntry[]): PhaseEntry[] {
  const seen = new Set<Phase>();
  return changes.filter(({ phase }) => !seen.has(phase) && seen.add(phase));
}
