/** What a chat's transcript alone shows of its state. */

import type { Chat } from "../chat.js";
import type { ChatEvent } from "../events.js";
import type { Turn } from "../turns/turn.js";
import type { Observation } from "./state.js";

/** Null for a chat that has had no prompt or turn. */
export function observeTranscript(chat: Chat): Observation | null {
  const turn = findLatestTurn(chat);
  if (!turn) return null;

  const abandonedAtMs = turn.outcome === "asked" ? findAbandonedAnswerMs(chat.main, turn) : turn.restartedAtMs;
  if (abandonedAtMs !== null) {
    return { state: "ready", reason: "interrupted", sinceMs: abandonedAtMs, evidenceMs: abandonedAtMs, running: null };
  }

  const evidenceMs = turn.endedAtMs;
  const stopped = { sinceMs: evidenceMs, evidenceMs, running: null };
  if (turn.outcome === "asked") return { ...stopped, state: "needs-input", reason: "question" };

  const isCancelled = turn === chat.unanswered.at(-1);
  const isRunning = !isCancelled && !turn.hasEnded;
  const question = findNonBlockingQuestion(turn);
  if (question && (isRunning || turn.outcome === "done")) {
    return {
      state: "needs-input",
      reason: "question",
      sinceMs: question.atMs,
      evidenceMs,
      running: isRunning ? turn : null,
      isTurnOver: isRunning ? undefined : true,
    };
  }
  if (!isRunning) return { ...stopped, state: "ready", ...explainStop(turn) };
  if (turn.idleSinceMs !== null) {
    return { state: "waiting", reason: "subagent", sinceMs: turn.idleSinceMs, evidenceMs, running: turn };
  }
  return { state: "working", reason: null, sinceMs: turn.startedAtMs, evidenceMs, running: turn };
}

/** The opener that still awaits its reply, or else the later of the last turn and the last cancelled prompt. */
function findLatestTurn({ turns, unanswered, pending }: Chat): Turn | undefined {
  if (pending && !isHandledLocally(pending)) return pending;
  const lastTurn = turns.at(-1);
  const cancelled = unanswered.at(-1);
  return cancelled && cancelled.startedAtMs > (lastTurn?.startedAtMs ?? 0) ? cancelled : lastTurn;
}

/** Whether an opener that has no reply yet is a command that the client or the shell carries out. */
function isHandledLocally({ opener, events }: Turn): boolean {
  const isMarkedCommand = opener.kind === "begin" && opener.command === true;
  return opener.shell === true || isMarkedCommand || events.some(({ kind }) => kind === "local");
}

/**
 * If the person answered a turn's question and then interrupted before any reply, the time of that interrupt. It is
 * looked up in the events, because an answer with no reply is not a turn.
 */
function findAbandonedAnswerMs(main: readonly ChatEvent[], asking: Turn): number | null {
  const later = main.filter(({ atMs }) => atMs > asking.endedAtMs);
  const interrupt = later.findLast(({ kind }) => kind === "interrupt");
  return interrupt && later.some(({ kind }) => kind === "answer") ? interrupt.atMs : null;
}

/** The last question that the agent asked without stopping its work, unless the person has typed a prompt since. */
function findNonBlockingQuestion({ events }: Turn): ChatEvent | undefined {
  const last = events.findLast((event) => event.kind === "prompt" || (event.kind === "call" && event.asks));
  return last?.kind === "call" ? last : undefined;
}

function explainStop({ outcome, events }: Turn): Pick<Observation, "reason" | "resetsAtMs"> {
  if (outcome === "done") return { reason: "done" };
  if (outcome !== "error") return { reason: "interrupted" };
  const error = events.findLast((event) => event.kind === "error");
  return error?.limit ? { reason: "limit", resetsAtMs: error.resetsAtMs } : { reason: "error" };
}
