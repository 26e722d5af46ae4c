import type { Conversation, Turn } from "../turns.js";

export const STATES = ["working", "waiting", "needs-input", "ready"] as const;
export type State = (typeof STATES)[number];

/** Where a chat stands after its last event. */
export type Standing = {
  readonly state: State;
  readonly sinceMs: number;
  /** The time of the newest event that bears on it. */
  readonly evidenceMs: number;
  /** The turn that is still running, if one is. */
  readonly running: Turn | null;
};

export function standingOf({ turns, unanswered, pending }: Conversation): Standing | null {
  const awaitsReply = pending && !pending.events.some(({ kind }) => kind === "local");
  const [last, cancelled] = [turns.at(-1), unanswered.at(-1)];
  const turn = awaitsReply ? pending : cancelled && cancelled.startedAtMs > (last?.startedAtMs ?? 0) ? cancelled : last;
  if (!turn) return null;
  const evidenceMs = turn.endedAtMs;
  const step = turn.events.findLast(({ kind }) => kind !== "task-started" && kind !== "task-ended" && kind !== "note");
  const hasStopped = step?.kind === "reply" && !step.more;
  if (turn.outcome === "asked") return { state: "needs-input", sinceMs: evidenceMs, evidenceMs, running: null };
  // A reply that announces a tool call counts as the turn's end only until that call is written.
  const isRunning = turn !== cancelled && (turn.outcome === "unfinished" || (step?.kind === "reply" && !hasStopped));
  if (!isRunning) return { state: "ready", sinceMs: evidenceMs, evidenceMs, running: null };
  return hasStopped && turn.awaited.size > 0
    ? { state: "waiting", sinceMs: step.atMs, evidenceMs, running: turn }
    : { state: "working", sinceMs: turn.startedAtMs, evidenceMs, running: turn };
}
