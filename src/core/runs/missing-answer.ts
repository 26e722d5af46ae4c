/** Runs that end in good order and report success, though the model never gave an answer. */

import type { ChatEvent, EventOf } from "../events.js";
import { isModelOutput } from "../events.js";
import type { Run } from "./runs.js";
import { eventsOfKind } from "./runs.js";
import type { AgentTraits, Verdict } from "./verdict.js";
import { makeVerdict } from "./verdict.js";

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
