/**
 * Names a stall's cause and gives the next step. `stall-evidence.ts` says what was seen, and `core/runs/verdict.ts`
 * lists the kinds.
 */

import type { StallFacts, StallText } from "../../../app/wording.js";
import { isNote, isUnclear, type StallKind, type Symptom, type Verdict } from "../../../core/runs/verdict.js";
import { describeEvidence } from "./stall-evidence.js";

export function describeStall(stall: StallFacts): StallText {
  const { verdict } = stall;
  const evidence = describeEvidence(stall);
  if (isUnclear(verdict)) return { label: "cannot tell", evidence, advice: adviseOnUnclearEnd(verdict) };

  const cause = CAUSES[findNamedCause(verdict)];
  const label = verdict.evidence.type === "requirement-unmet" ? `no ${verdict.evidence.requirement}` : cause.label;
  return {
    label: verdict.certainty === "confirmed" || isNote(verdict) ? label : `likely ${label}`,
    evidence,
    advice: adviseOnEvidence(stall) ?? cause.advice,
  };
}

type NamedCause = Exclude<StallKind, Symptom>;

/** A symptom tells a person nothing that the evidence does not, so the reason is named in its place. */
function findNamedCause({ kind, reason }: Verdict): NamedCause {
  return kind === "no-reply" || kind === "died-in-tool" || kind === "failed-as-success" ? reason : kind;
}

const CAUSES: Readonly<Record<NamedCause, { readonly label: string; readonly advice: string }>> = {
  "no-credit": { label: "out of credit", advice: "Add credit to the account, then run it again." },
  login: {
    label: "not signed in",
    advice: "Sign in to the agent again, or give the job a valid API key, then run it again.",
  },
  context: {
    label: "context full",
    advice: "Start a new chat with less to read: split the task, or shorten the prompt and what it loads.",
  },
  output: {
    label: "reply too long",
    advice: "Ask for the work in smaller pieces, or raise the agent's limit on output tokens.",
  },
  turns: { label: "out of turns", advice: "Raise `--max-turns`, or split the task." },
  money: { label: "budget spent", advice: "Raise `--max-budget-usd`, or split the task." },
  budget: {
    label: "over a limit",
    advice: "Read the run's output for the limit that it reached, and raise that or split the task.",
  },
  limit: { label: "usage limit", advice: "Run it again once the limit has reset." },
  timeout: {
    label: "timed out",
    advice: "Raise `--timeout` or split the task, and check for work that was left half done.",
  },
  killed: {
    label: "killed",
    advice:
      "Find what ended it (a time limit, a shutdown, too little memory), check for work that was left half done, then run it again.",
  },
  hung: { label: "hung", advice: "Check the network and the provider's status, then run it again." },
  denied: { label: "denied", advice: "Allow the tools that the task needs, in the agent's flags or settings." },
  sandbox: {
    label: "blocked by sandbox",
    advice: "Let the sandbox write where the task needs to, as with `--sandbox workspace-write` or `--add-dir`.",
  },
  unanswered: {
    label: "unanswered",
    advice: "Put the answer in the prompt, or tell the agent to decide for itself.",
  },
  unmet: {
    label: "nothing done",
    advice:
      "The agent's last reply, in the job's output, should say why. If the job may have nothing to do, leave out `--must`.",
  },
  missed: {
    label: "missed",
    advice:
      "Check the scheduler, and that the machine was on. If the job is over, use `nem runs PROJECT --retire NAME`.",
  },
  failed: { label: "failed", advice: "Read the end of the run's output for the error, mend that, then run it again." },
  "killed-background": {
    label: "background work killed",
    advice: "Have the agent wait for its background work before it ends.",
  },
  "background-shell": {
    label: "background shell cut off",
    advice: "If the command mattered, have the agent run it in the foreground.",
  },
};

/** The next step, where the evidence suggests a better one than the cause does. */
function adviseOnEvidence(stall: StallFacts): string | undefined {
  const { evidence, kind } = stall.verdict;
  switch (evidence.type) {
    // The advice for an error or a question also holds if nem ended the run while the agent retried or waited.
    case "error":
      return evidence.error === "limit" ? adviseOnLimit(stall) : CAUSES[evidence.error].advice;
    case "open-question":
      return CAUSES.unanswered.advice;
    case "prompt-without-reply":
      // More time or a smaller task is little help to a run whose model never answered.
      if (kind !== "timeout") return undefined;
      return "Check the network and the provider's status. If it was only slow, raise `--timeout`.";
    case "prompt-rejected":
      return "Check the prompt's slash command, and the hooks that run on a prompt.";
    case "success-without-request":
    case "success-in-mid-work":
    case "success-after-call":
    case "success-without-answer":
      return "Check whether the work was done, and run it again if not.";
    case "unfinished-tasks":
    case "kill-message":
    case "subagents-lost-at-resume":
      return adviseOnLostWork(stall);
    case "not-started":
      if (evidence.isProgramMissing) return "Give the program's full path, or add its folder to the job's PATH.";
      return "Check that its file is a program that may be run.";
    case "silence":
      return "Look for a command that waits for input, and check the network. If it was only slow, raise `--stall-after`.";
    default:
      return undefined;
  }
}

function adviseOnLimit({ verdict, calendar }: StallFacts): string {
  const { resetsAtMs } = verdict;
  // The zone is named because a notice may be read far from the machine.
  const when = resetsAtMs ? `after the reset at ${calendar.label(resetsAtMs)} (${calendar.zoneName})` : "later";
  return `Run it again ${when}. With \`--wait-for-limit 1\`, \`nem run\` waits and tries once more by itself.`;
}

function adviseOnUnclearEnd({ evidence }: Verdict): string {
  if (evidence.type === "copied-while-running") return "Import that store again to see how it ended.";
  if (evidence.type === "requirement-unchecked") {
    return "Run `git status` in the job's folder to see what is wrong, and check whether the work was done.";
  }
  return "nem has no record of its end, so check whether the work was done. Under `nem run` it would have one.";
}

function adviseOnLostWork({ verdict, waitCeilingVariable }: StallFacts): string | undefined {
  // Suggest lifting the wait ceiling only if the agent has one, and only the background work was killed. If the whole
  // run was killed, the ceiling was not the cause.
  if (verdict.kind !== "killed-background" || waitCeilingVariable === undefined) return undefined;
  return `Set ${waitCeilingVariable} to 0: \`nem setup --wait-ceiling 0\` does so for every project, and \`nem audit\` finds the scripts that lack it.`;
}
