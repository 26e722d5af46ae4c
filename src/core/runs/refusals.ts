/** Judges a run that ended in good order, but was refused something and found no other way. */

import { type Call, type ChatEvent, type EventOf, isModelOutput } from "../events.js";
import { pairCalls } from "../turns/turn.js";
import { findEffect, isCommand, isPlanning } from "./effects.js";
import { eventsOfKind, type Run } from "./runs.js";
import { makeVerdict, type Verdict } from "./verdict.js";

/** A call with its final result. */
type Attempt = { readonly call: EventOf<"call">; result: EventOf<"result"> };

/** `report` is the result that the run printed, if it has one. `hasExited` says that its process has ended. */
export function judgeRefusal(run: Run, report: EventOf<"report"> | undefined, hasExited: boolean): Verdict | undefined {
  const { lastTurn } = run;
  if (!lastTurn) return report?.allDenied ? makeVerdict("denied", "likely", { type: "all-calls-denied" }) : undefined;
  const verdict = judgeRefusedQuestion(run.events) ?? judgeDenials(run.eventsWithSubagents);
  if (!verdict) return undefined;
  if (lastTurn.awaitsSubagent) {
    // The record of the subagent's end is missing, so a recovery may be missing too.
    if (hasExited) return { ...verdict, certainty: "likely" };
    // A subagent may outlast the next prompt, and recover then.
    return run.nextPromptAtMs === null ? { ...verdict, certainty: "quiet" } : undefined;
  }
  const mayGoOn = !hasExited && run.nextPromptAtMs === null && hasUnansweredSubagent(run);
  return mayGoOn ? { ...verdict, certainty: "quiet" } : verdict;
}

/** Whether a background subagent has ended since the main agent's last step. The agent may yet do the work itself. */
function hasUnansweredSubagent({ events, tasks }: Run): boolean {
  const lastOutputIndex = events.findLastIndex(isModelOutput);
  const subagentRefs = new Set(tasks.filter(({ type }) => type === "subagent").map(({ start }) => start.ref));
  return events
    .slice(lastOutputIndex + 1)
    .some(({ kind, ref }) => (kind === "task-ended" || kind === "wake") && subagentRefs.has(ref));
}

/** Any successful work after a refused question shows that the run did without the answer. */
function judgeRefusedQuestion(events: readonly ChatEvent[]): Verdict | undefined {
  const index = events.findLastIndex((event) => event.kind === "answer" && event.failed);
  if (index < 0) return undefined;
  const laterWork = listAttempts(events.slice(index)).filter(({ call }) => !isPlanning(call));
  // A run that went on and was then denied is judged by that denial.
  if (laterWork.some(({ result }) => !result.failed || result.denied)) return undefined;
  return makeVerdict("unanswered", "confirmed", { type: "question-refused" });
}

function judgeDenials(events: readonly ChatEvent[]): Verdict | undefined {
  if (!events.some((event) => event.kind === "result" && event.denied)) return undefined;

  let unrecovered: Attempt[] = [];
  let hasChangedSomething = false;
  /** The denials that a command of unknown effect has followed. It may have done the work in another way. */
  const perhapsRecovered = new Set<Attempt>();
  for (const attempt of listAttempts(events)) {
    const { call, result } = attempt;
    if (result.denied) unrecovered.push(attempt);
    if (result.denied || result.failed) continue;
    unrecovered = unrecovered.filter((denial) => !recovers(call, denial.call));
    if (findEffect(call) === "writes") hasChangedSomething = true;
    if (mayHaveEdited(call)) for (const denial of unrecovered) perhapsRecovered.add(denial);
  }
  if (unrecovered.length === 0) return undefined;

  // A run that had changed something may have been refused only a last, small step.
  const isConfirmed =
    !hasChangedSomething &&
    unrecovered.some((denial) => findEffect(denial.call) !== "reads" && !perhapsRecovered.has(denial));
  const tools = unrecovered.map(({ call }) => call.tool);
  const kind = unrecovered.some(({ result }) => result.sandboxed) ? "sandbox" : "denied";
  return makeVerdict("denied", isConfirmed ? "confirmed" : "likely", { type: "calls-denied", tools }, kind);
}

/** Whether a successful call makes up for an earlier one that was denied. */
function recovers(call: Call, denied: Call): boolean {
  const effect = findEffect(call);
  if (effect === "writes") return true;
  if (call.activity === "delegate") return false;
  if (isCommand(call)) return effect !== "reads" && isCommand(denied);
  // Every script of Codex's is a call of one tool, so only the activity tells apart the tools that scripts use.
  return !isCommand(denied) && call.tool === denied.tool && (call.activity === denied.activity || isPlanning(denied));
}

function mayHaveEdited(call: Call): boolean {
  return isCommand(call) && findEffect(call) === "unknown" && call.activity !== "test";
}

/**
 * The calls that have returned, in the order of their results. A poll is no attempt of its own: if it reports a
 * failure, that is the result of the command that it polls.
 */
function listAttempts(events: readonly ChatEvent[]): Attempt[] {
  const backgroundRefs = new Set(eventsOfKind(events, "task-started").map(({ ref }) => ref));
  const attempts: Attempt[] = [];
  for (const { call, result } of pairCalls({ events })) {
    if (!result || (call.polls && !result.failed)) continue;
    const namesakes = call.polls ? attempts.filter((earlier) => earlier.call.name === call.name) : [];
    const unfailed = namesakes.filter((earlier) => !earlier.result.failed);
    const polled = unfailed.findLast((earlier) => backgroundRefs.has(earlier.call.ref)) ?? unfailed.at(-1);
    if (polled) polled.result = result;
    else attempts.push({ call, result });
  }
  const positions = new Map(events.map((event, index) => [event, index]));
  return attempts.sort((a, b) => (positions.get(a.result) ?? 0) - (positions.get(b.result) ?? 0));
}
