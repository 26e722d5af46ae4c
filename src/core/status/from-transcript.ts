import type { Chat } from "../chat.js";
import type { ChatEvent } from "../events.js";
import type { Turn } from "../turns/turn.js";
import type { Observation } from "./state.js";

export function observeTranscript({ main, turns, unanswered, pending }: Chat): Observation | null {
  const awaitsReply = pending && !isHandledLocally(pending);
  const [last, cancelled] = [turns.at(-1), unanswered.at(-1)];
  const turn = awaitsReply ? pending : cancelled && cancelled.startedAtMs > (last?.startedAtMs ?? 0) ? cancelled : last;
  if (!turn) return null;
  const evidenceMs = turn.endedAtMs;
  const stopped = { sinceMs: evidenceMs, evidenceMs, running: null };
  const abandonedAtMs = turn.outcome === "asked" ? findAbandonedAnswerMs(main, turn) : turn.restartedAtMs;
  if (abandonedAtMs !== null)
    return { state: "ready", reason: "interrupted", sinceMs: abandonedAtMs, evidenceMs: abandonedAtMs, running: null };
  if (turn.outcome === "asked") return { ...stopped, state: "needs-input", reason: "question" };
  const isRunning = turn !== cancelled && !turn.hasEnded;
  const asked = turn.events.findLast((event) => event.kind === "prompt" || (event.kind === "call" && event.asks));
  if (asked?.kind === "call" && (isRunning || turn.outcome === "done"))
    return {
      state: "needs-input",
      reason: "question",
      sinceMs: asked.atMs,
      evidenceMs,
      running: isRunning ? turn : null,
      isTurnOver: isRunning ? undefined : true,
    };
  if (!isRunning) return { ...stopped, state: "ready", ...whyStopped(turn) };
  return turn.idleSinceMs !== null
    ? { state: "waiting", reason: "subagent", sinceMs: turn.idleSinceMs, evidenceMs, running: turn }
    : { state: "working", reason: null, sinceMs: turn.startedAtMs, evidenceMs, running: turn };
}

/** When the person, having answered a turn's question, interrupted before any reply. That leaves no turn to show it. */
function findAbandonedAnswerMs(main: readonly ChatEvent[], asking: Turn): number | null {
  const later = main.filter(({ atMs }) => atMs > asking.endedAtMs);
  const interrupt = later.findLast(({ kind }) => kind === "interrupt");
  return interrupt && later.some(({ kind }) => kind === "answer") ? interrupt.atMs : null;
}

/** Whether an opener that has no reply yet is a command that the client or the shell carries out. */
function isHandledLocally({ opener, events }: Turn): boolean {
  const isMarkedCommand = opener.kind === "begin" && opener.command === true;
  return opener.shell === true || isMarkedCommand || events.some(({ kind }) => kind === "local");
}

function whyStopped({ outcome, events }: Turn): Pick<Observation, "reason" | "resetsAtMs"> {
  if (outcome !== "error") return { reason: outcome === "done" ? "done" : "interrupted" };
  const error = events.findLast((event) => event.kind === "error");
  return error?.limit ? { reason: "limit", resetsAtMs: error.resetsAtMs } : { reason: "error" };
}
