/**
 * Judges how a run's own steps ended. Lost background work is judged in `killed-work.ts`, and denials in
 * `refusals.ts`.
 */

import { type ChatEvent, type EventOf, isModelOutput } from "../events.js";
import { SECOND_MS } from "../time/durations.js";
import { pairCalls, type Turn } from "../turns/turn.js";
import { judgeRefusal } from "./refusals.js";
import { eventsOfKind, type Run } from "./runs.js";
import {
  type Certainty,
  type ErrorClass,
  makeVerdict,
  type ProofOfEnd,
  type RunHabits,
  type StallEvidence,
  type StallKind,
  type StallReason,
  type Verdict,
} from "./verdict.js";

/** The result that a headless agent prints as its last output. */
type Report = EventOf<"report">;

/** Undefined if the run ended well. `hasExited` says that its process is known to have ended. */
export function judgeEnding(run: Run, habits: RunHabits, hasExited: boolean): Verdict | undefined {
  const { lastTurn, log } = run;
  const report = eventsOfKind(log, "report").at(-1);

  const wasInterrupted = lastTurn?.outcome === "interrupted" || log.some(({ kind }) => kind === "interrupt");
  if (wasInterrupted) {
    // An interrupt need not end the process: a program that drives the agent can pass on its user's Esc, and then send
    // the next prompt to the same process.
    const mayHaveGoneOn = run.nextPromptAtMs !== null && !hasExited && !report && !habits.takesOnePrompt;
    return mayHaveGoneOn ? undefined : makeVerdict("killed", "confirmed", { type: "interrupted" });
  }
  if (report && report.says !== "success") return judgeFailedResult(report, lastTurn);
  if (!report && lastTurn?.outcome === "error") return judgeError(lastTurn, habits, hasExited);

  const cutShort = !report && lastTurn ? judgeCutShort(run, lastTurn, habits, hasExited) : undefined;
  return (
    judgeRejectedPrompt(run, report) ??
    cutShort ??
    judgeRefusal(run, report, hasExited) ??
    judgeMissingAnswer(run, report, habits)
  );
}

function judgeFailedResult(report: Report, lastTurn: Turn | null): Verdict {
  const event = lastTurn?.outcome === "error" ? eventsOfKind(lastTurn.events, "error").at(-1) : undefined;
  const error = report.why ?? classifyError(event);
  const reason = findReason(error, event);
  const symptom = report.says === "error-as-success" ? "failed-as-success" : undefined;
  const evidence: StallEvidence = { type: "error", error, isBeforeReply: false };
  return {
    ...makeVerdict(reason, "confirmed", evidence, asCause(error) ?? symptom),
    resetsAtMs: report.resetsAtMs ?? event?.resetsAtMs,
  };
}

/** Judges a run whose transcript ends on an error, and which left no result. */
function judgeError({ events, awaitsEndMark }: Turn, habits: RunHabits, hasExited: boolean): Verdict {
  const event = eventsOfKind(events, "error").at(-1);
  const error = classifyError(event);
  const reason = findReason(error, event);
  const isBeforeReply = !events.some(({ kind }) => kind === "reply" || kind === "call");
  const symptomIfShown = isBeforeReply ? "no-reply" : undefined;
  const symptom = habits.hidesErrors && reason !== "budget" ? "failed-as-success" : symptomIfShown;
  // An agent that marks the end of each turn, and has not marked this one, may still try again.
  const certainty = awaitsEndMark && !hasExited ? "quiet" : "confirmed";
  return {
    ...makeVerdict(reason, certainty, { type: "error", error, isBeforeReply }, asCause(error) ?? symptom),
    resetsAtMs: event?.resetsAtMs,
  };
}

const REASON_BY_ERROR: Readonly<Record<ErrorClass, StallReason>> = {
  "no-credit": "failed",
  login: "failed",
  context: "budget",
  output: "budget",
  turns: "budget",
  money: "budget",
  budget: "budget",
  hung: "hung",
  limit: "limit",
  failed: "failed",
};

/** A run that hit a limit has that reason, even if a finer cause is known. */
function findReason(error: ErrorClass, event: EventOf<"error"> | undefined): StallReason {
  return event?.limit ? "limit" : REASON_BY_ERROR[error];
}

/** An error's own cause outranks a limit, because Codex reports an account with no credit as a usage limit. */
function classifyError(error: EventOf<"error"> | undefined): ErrorClass {
  return error?.why ?? (error?.limit ? "limit" : "failed");
}

/** The error as a stall's kind. Undefined if it says no more than its reason does. */
function asCause(error: ErrorClass): StallKind | undefined {
  return REASON_BY_ERROR[error] === error ? undefined : error;
}

/** Judges a run that stopped before it had taken its last step. Undefined if no step is missing. */
function judgeCutShort(run: Run, lastTurn: Turn, habits: RunHabits, hasExited: boolean): Verdict | undefined {
  const missingStep = findMissingStep(run, lastTurn, habits, hasExited);
  if (!missingStep) return undefined;
  const { certainty, proof } = findProofOfEnd(run, hasExited);
  if (missingStep.type === "open-question") return { ...makeVerdict("unanswered", certainty, missingStep), proof };

  const isOverBudget = eventsOfKind(run.events, "exit")[0]?.overBudget;
  // The agent stops itself at its budget, so the step that it left open is no part of the cause.
  if (isOverBudget)
    return makeVerdict("budget", certainty, { type: "error", error: "money", isBeforeReply: false }, "money");

  const verdict: Verdict = { ...makeVerdict("killed", certainty, missingStep), proof };
  if (missingStep.type === "prompt-without-reply") return { ...verdict, kind: "no-reply" };
  if (missingStep.type === "call-without-result") return { ...verdict, kind: "died-in-tool" };
  return verdict;
}

function findProofOfEnd(run: Run, hasExited: boolean): { certainty: Certainty; proof: ProofOfEnd } {
  if (hasExited) return { certainty: "confirmed", proof: { type: "process-exited" } };
  if (run.nextPromptAtMs !== null) return { certainty: "likely", proof: { type: "later-prompt" } };
  return { certainty: "quiet", proof: { type: "nothing-written" } };
}

/** Two prompts that are closer than this were sent together, and one reply serves both. */
const SENT_TOGETHER_MS = 10 * SECOND_MS;

function findMissingStep(run: Run, turn: Turn, habits: RunHabits, hasExited: boolean): StallEvidence | undefined {
  if (!run.isAnswered) {
    const { nextPromptAtMs } = run;
    const wasBatched = !hasExited && nextPromptAtMs !== null && nextPromptAtMs - turn.startedAtMs < SENT_TOGETHER_MS;
    const wasHandledLocally = turn.opener.shell || turn.events.some(({ kind }) => kind === "local");
    return wasHandledLocally || wasBatched ? undefined : { type: "prompt-without-reply" };
  }
  if (turn.outcome === "asked") return { type: "open-question" };

  const lastStep = turn.events.findLast(({ kind }) => kind === "call" || kind === "reply");
  if (lastStep?.kind === "reply" && !turn.awaitsEndMark) {
    const isCut = lastStep.more !== undefined && !turn.events.some(({ kind }) => kind === "end");
    return isCut ? { type: "half-a-reply" } : undefined;
  }
  if (turn.hasEnded) return undefined;
  if (lastStep?.kind !== "call") return { type: "turn-without-end" };

  const { tool } = lastStep;
  const lacksResult = pairCalls(turn).some(({ call, endedAtMs }) => call === lastStep && endedAtMs === null);
  if (lacksResult) return { type: "call-without-result", tool };
  return tool === habits.finalTool ? undefined : { type: "result-without-reply", tool };
}

/** Judges a run whose prompt never reached the model. A local slash command that worked is not a stall. */
function judgeRejectedPrompt({ events, log }: Run, report: Report | undefined): Verdict | undefined {
  const allEvents = [...events, ...log];
  if (allEvents.some(isModelOutput)) return undefined;
  const localOutputs = eventsOfKind(allEvents, "local");
  if (report?.holds === "rejected" || localOutputs.some(({ failed }) => failed)) {
    return makeVerdict("failed", "confirmed", { type: "prompt-rejected" }, "no-reply");
  }
  if (report?.holds === "no-request" && localOutputs.length === 0) {
    return makeVerdict("failed", "confirmed", { type: "success-without-request" }, "no-reply");
  }
  return undefined;
}

/**
 * Judges a run that the agent considered complete, but that gave no final answer. The stall is only `likely`, since the
 * run's last call may have been the whole job.
 */
function judgeMissingAnswer(run: Run, report: Report | undefined, habits: RunHabits): Verdict | undefined {
  const hasEndMark = run.lastTurn?.events.some(({ kind }) => kind === "end");
  if (!report && !hasEndMark) return undefined;
  const evidence = findMissingAnswer(run, report, habits);
  return evidence && makeVerdict("failed", "likely", evidence, "no-reply");
}

function findMissingAnswer(run: Run, report: Report | undefined, habits: RunHabits): StallEvidence | undefined {
  // If there is no result, the caller has found an end mark in the turn. The mark proves that no call follows the last
  // reply, so that reply is complete even if it was labelled as leading to a call.
  const isWholeReply = ({ more }: EventOf<"reply">): boolean => !more || (more === "call" && !report);
  const findLastStep = (events: readonly ChatEvent[]): EventOf<"reply" | "call" | "question"> | undefined =>
    events.filter(isModelOutput).findLast((event) => event.kind !== "reply" || isWholeReply(event));

  // If the result says that there was an answer, only the log's own steps may contradict it, because a transcript may
  // lack its last records.
  const records = report?.holds === "answer" ? [run.log] : [run.events, run.log];
  const lastSteps = records.map(findLastStep).filter((step) => step !== undefined);
  const lastCall = lastSteps.find((step) => step.kind === "call");
  if (lastCall && lastCall.tool === habits.finalTool) return undefined;

  // Streamed output does not mark text as leading to a call. If the run was cut off at a call, its last text therefore
  // looks like an answer, but is not one.
  const isCut = report?.holds === "cut";
  const endsOnAnswer = lastSteps.some(({ kind }) => kind !== "call");
  if (endsOnAnswer && !isCut) return undefined;
  if (lastCall) return { type: "success-after-call", tool: lastCall.tool };
  if (isCut) return { type: "success-in-mid-work" };
  return !report || report.holds === "no-answer" ? { type: "success-without-answer" } : undefined;
}
