/** How a run's own steps ended, if badly. */

import { type ChatEvent, type EventOf, isModelOutput } from "../events.js";
import { count } from "../numbers.js";
import { SECOND_MS } from "../time/durations.js";
import { pairCalls, type Turn } from "../turns/turn.js";
import { eventsOfKind, type Run } from "./runs.js";
import { type AgentTraits, makeVerdict, type Verdict } from "./verdict.js";

/** Prompts closer than this were sent together, and one reply serves both. */
const SENT_TOGETHER_MS = 10 * SECOND_MS;

const OBSTACLES = {
  limit: "The run hit a usage or rate limit",
  budget: "The run used up its turns, money, tokens or context",
  hung: "The model stopped answering until the client gave up",
  failed: "The run ended on an error",
};

export function judgeEnding(run: Run, agent: AgentTraits, isOver: boolean): Verdict | undefined {
  const { last, log } = run;
  const report = eventsOfKind(log, "report").at(-1);
  const wasInterrupted = last?.outcome === "interrupted" || log.some(({ kind }) => kind === "interrupt");
  if (wasInterrupted) return interruption(run, isOver || report !== undefined || agent.runs?.takesOnePrompt === true);
  if (report && report.says !== "success") return reportedFailure(report, last);
  if (!report && last?.outcome === "error") return failure(last, agent, isOver);
  const cut = !report && last ? cutShort(run, last, agent, isOver) : undefined;
  return rejectedPrompt(run, report) ?? cut ?? refusal(run, report) ?? missingAnswer(run, report, agent);
}

/** A program that drives the agent passes on its user's Esc, and then the next prompt, in one process. */
function interruption({ nextAtMs }: Run, isOver: boolean): Verdict | undefined {
  if (nextAtMs !== null && !isOver) return undefined;
  return makeVerdict("killed", "confirmed", "The run was interrupted, as by `timeout` or Ctrl-C.");
}

function reportedFailure({ says, why, resetsAtMs }: EventOf<"report">, last: Turn | null): Verdict {
  const error = last?.outcome === "error" ? eventsOfKind(last.events, "error").at(-1) : undefined;
  const reason = why ?? (error?.limit ? "limit" : (error?.why ?? "failed"));
  const isHidden = says === "error-as-success";
  const evidence = `${OBSTACLES[reason]}, and its result ${isHidden ? 'has the subtype "success" with is_error true' : "says so"}.`;
  return {
    ...makeVerdict(reason, "confirmed", evidence, isHidden ? "failed-as-success" : reason),
    resetsAtMs: resetsAtMs ?? error?.resetsAtMs,
  };
}

function failure({ events, awaitsEndMark }: Turn, agent: AgentTraits, isOver: boolean): Verdict {
  const error = eventsOfKind(events, "error").at(-1);
  const reason = error?.limit ? "limit" : (error?.why ?? "failed");
  const hasSpoken = events.some(({ kind }) => kind === "reply" || kind === "call");
  const isHidden = agent.runs?.hidesErrors && reason !== "budget";
  const kind = isHidden ? "failed-as-success" : hasSpoken ? reason : "no-reply";
  const how = isHidden
    ? `, which ${agent.label} reports with the subtype "success"`
    : hasSpoken
      ? ""
      : " before any reply";
  // An agent that marks the ends of its turns may still try again.
  const certainty = awaitsEndMark && !isOver ? "quiet" : "confirmed";
  return { ...makeVerdict(reason, certainty, `${OBSTACLES[reason]}${how}.`, kind), resetsAtMs: error?.resetsAtMs };
}

/** A run that stops with a step still to take. */
function cutShort(run: Run, last: Turn, agent: AgentTraits, isOver: boolean): Verdict | undefined {
  const { nextAtMs } = run;
  const certainty = isOver ? "confirmed" : nextAtMs === null ? "quiet" : "likely";
  const since = isOver
    ? "its process has exited"
    : nextAtMs === null
      ? "nothing has been written since"
      : "a later prompt came";
  const reason = eventsOfKind(run.events, "exit")[0]?.overBudget ? "budget" : "killed";
  const found = (what: string, kind?: Verdict["kind"]): Verdict =>
    makeVerdict(reason, certainty, `${what}, and ${reason === "budget" ? "it had spent its budget" : since}.`, kind);
  if (!run.isAnswered) {
    const wasBatched = !isOver && nextAtMs !== null && nextAtMs - last.startedAtMs < SENT_TOGETHER_MS;
    const wasHandledLocally = last.opener.shell || last.events.some(({ kind }) => kind === "local");
    return wasHandledLocally || wasBatched ? undefined : found("The prompt got no reply", "no-reply");
  }
  if (last.outcome === "asked")
    return makeVerdict("unanswered", certainty, `The run put a question that nobody answered, and ${since}.`);
  const step = last.events.findLast(({ kind }) => kind === "call" || kind === "reply");
  if (step?.kind === "reply" && !last.awaitsEndMark) {
    const isCut = step.more !== undefined && !last.events.some(({ kind }) => kind === "end");
    return isCut ? found("The run stops in the middle of a reply") : undefined;
  }
  if (last.hasEnded) return undefined;
  if (step?.kind !== "call") return found("The run's turn has no end");
  if (pairCalls(last).some(({ call, endedAtMs }) => call === step && endedAtMs === null))
    return found(`The run's last step is a call of ${step.tool} with no result`, "died-in-tool");
  return step.tool === agent.runs?.finalTool
    ? undefined
    : found(`The run stops after a call of ${step.tool} with no reply to it`);
}

/** A run that ended in good order, but did nothing more once it had been refused. */
function refusal({ events, last }: Run, report: EventOf<"report"> | undefined): Verdict | undefined {
  if (!last)
    return (
      report?.allDenied &&
      makeVerdict("denied", "likely", "The result lists as many denied calls as the run had steps.")
    );
  const at = events.findLastIndex(isRefusal);
  if (at < 0 || last.awaitsSubagent) return undefined;
  const later = pairCalls({ events: events.slice(at) }).filter(
    ({ call }) => call.activity !== "plan" && call.todos === undefined && !call.todoChange,
  );
  if (later.some(({ result }) => result && !result.failed)) return undefined;
  if (events[at]?.kind === "answer")
    return makeVerdict(
      "unanswered",
      "confirmed",
      "The run put a question with nobody there to answer, and did no more.",
    );
  const calls = pairCalls({ events });
  const denied = calls.filter(({ result }) => result?.denied).map(({ call }) => call.tool);
  // One that had changed something may have been refused only a last, small step.
  const hasWorked =
    later.length > 0 ||
    calls.some(({ call, result }) => result && !result.failed && /edit|commit|push/.test(call.activity));
  const what = `${count(denied.length, "call")} (${[...new Set(denied)].join(", ")}) ${denied.length === 1 ? "was" : "were"} denied`;
  return makeVerdict("denied", hasWorked ? "likely" : "confirmed", `${what}, and no call succeeded after that.`);
}

function isRefusal(event: ChatEvent): boolean {
  return Boolean((event.kind === "result" && event.denied) || (event.kind === "answer" && event.failed));
}

/** Runs that end in good order and report success, though the model never gave an answer. */

type Report = EventOf<"report">;

/** A run whose prompt never reached the model, unless it was a local command that worked. */
export function rejectedPrompt({ events, log }: Run, report: Report | undefined): Verdict | undefined {
  const all = [...events, ...log];
  if (all.some(isModelOutput)) return undefined;
  const outputs = eventsOfKind(all, "local");
  if (report?.holds === "rejected" || outputs.some(({ failed }) => failed)) {
    const evidence = "The run got no further than its prompt: a slash command failed, or a hook blocked it.";
    return makeVerdict("failed", "confirmed", evidence, "no-reply");
  }
  if (report?.holds === "no-request" && outputs.length === 0)
    return makeVerdict("failed", "confirmed", "The run reported success without reaching the model.", "no-reply");
  return undefined;
}

/** A run that the client took to be complete. It is only `likely` a stall, since its last call may have been the whole job. */
export function missingAnswer(run: Run, report: Report | undefined, agent: AgentTraits): Verdict | undefined {
  if (!report && !run.last?.events.some(({ kind }) => kind === "end")) return undefined;
  const found = (what: string): Verdict =>
    makeVerdict("failed", "likely", `The run reported success, but ${what}.`, "no-reply");
  // An agent that marks its turns' ends has said that no call follows its last words, however it labelled them.
  const isWhole = ({ more }: EventOf<"reply">): boolean => !more || (more === "call" && !report);
  const lastStep = (events: readonly ChatEvent[]): EventOf<"reply" | "call" | "question"> | undefined =>
    events.filter(isModelOutput).findLast((event) => event.kind !== "reply" || isWhole(event));
  const loggedStep = lastStep(run.log);
  // A transcript may lack its last records, so a result that holds an answer is doubted only by the log's own steps.
  const steps = report?.holds === "answer" ? [loggedStep] : [lastStep(run.events), loggedStep];
  const call = steps.find((step) => step?.kind === "call");
  if (call && call.tool === agent.runs?.finalTool) return undefined;
  // A stream does not mark the text that comes before a call, so there it looks like an answer.
  if (report?.holds === "cut" && !call) return found("stops in the middle of its work");
  if (report?.holds !== "cut" && steps.some((step) => step && step.kind !== "call")) return undefined;
  if (call) return found(`stops after a call of ${call.tool} with no reply to it`);
  return !report || report.holds === "no-answer" ? found("holds no answer") : undefined;
}
