/**
 * The findings of three reports, in words: the advice of `nem profile`, and the warnings of `nem compare` and
 * `nem audit`.
 */

import type { AdviceFacts, ApprovalSubject, AuditProblem, CommandWait, SideWarning } from "../../../app/wording.js";
import { count, groupThousands, percent } from "../../../core/numbers.js";
import { FEWEST_CHATS } from "../../../core/statistics.js";
import type { Calendar } from "../../../core/time/calendar.js";
import { formatCall, formatHours, formatTurn } from "../../../core/time/durations.js";
import { describeBytes } from "../../../platform/limits.js";

export function describeAdvice(advice: AdviceFacts, calendar: Calendar): string {
  switch (advice.kind) {
    case "approval": {
      const { subject, project, waits, totalMs } = advice;
      const waited = `waited at least ${formatHours(totalMs)} for approval in ${project}, in ${count(waits, "wait")}`;
      return `${nameSubject(subject)} ${waited}. ${suggestAllowing(subject)}`;
    }
    case "hook": {
      const { event, runs, totalMs, typicalMs } = advice;
      const took = `took ${formatHours(totalMs)} in ${count(runs, "run")}, typically ${formatCall(typicalMs)} each`;
      return `${event} hooks ${took}. The slowest of them sets the time: make it quicker, or let it run in the background.`;
    }
    case "compaction": {
      const took = `took ${formatHours(advice.totalMs)} in ${count(advice.runs, "run")}`;
      return `Compaction ${took}. A new chat for each task needs less of it.`;
    }
    case "slower-command": {
      const { command, project, runs, before, after } = advice;
      const ran = `${command} in ${project} ran ${groupThousands(runs)} times`;
      const earlier = `${formatTurn(before.typicalMs)} until ${calendar.label(before.untilMs, "yyyy-MM-dd")}`;
      const later = `${formatTurn(after.typicalMs)} since ${calendar.label(after.sinceMs, "yyyy-MM-dd")}`;
      return `${ran}, and has slowed: typically ${earlier}, and ${later}. Find what grew, or have the agent run less of it.`;
    }
  }
}

function nameSubject(subject: ApprovalSubject): string {
  switch (subject.type) {
    case "edits":
      return "Edits";
    case "commands":
      return "Commands";
    case "tool":
      return `${subject.tool} calls`;
  }
}

function suggestAllowing(subject: ApprovalSubject): string {
  if (subject.type !== "commands") return "Allow them there.";
  const nameWait = ({ name, totalMs }: CommandWait): string => `${name} (${formatHours(totalMs)})`;
  const longest = subject.longest ? `The longest was for ${nameWait(subject.longest)}. ` : "";
  const examples = subject.safe.length > 0 ? `, such as ${subject.safe.map(nameWait).join(", ")}` : "";
  return `${longest}Allow those that you trust there${examples}.`;
}

const ADVICE_BY_CONFOUNDER = {
  project: "Name one project to rule that out.",
  period: "The work may have changed too.",
  model: "Add --model to rule that out.",
};

export function describeSideWarning(warning: SideWarning): string {
  switch (warning.type) {
    case "few-chats":
      return `The side "${warning.side}" has fewer than ${FEWEST_CHATS} chats, which is too few to tell.`;
    case "confounded": {
      const { by, overlap } = warning;
      return `The sides differ in ${by}: they overlap by only ${percent(overlap)}. ${ADVICE_BY_CONFOUNDER[by]}`;
    }
    case "seldom-recorded": {
      const { side, measure, chats, recordingChats } = warning;
      return `Only ${recordingChats} of the ${chats} chats of "${side}" record ${measure}, so it is unknown.`;
    }
  }
}

export function describeAuditProblem(problem: AuditProblem): string {
  switch (problem.type) {
    case "unreadable":
      return `cannot be read: ${problem.cause}`;
    case "too-large":
      return `skipped: over the limit of ${describeBytes(problem.limitBytes)} for a script`;
    case "ignored-settings":
      return `Claude Code ignores the whole file, and the ceiling in it, since ${problem.cause}`;
  }
}
