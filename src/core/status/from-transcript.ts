import type { Conversation } from "../turns.js";
import type { Observation } from "./state.js";

export function observeTranscript({ turns, unanswered, pending }: Conversation): Observation | null {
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
