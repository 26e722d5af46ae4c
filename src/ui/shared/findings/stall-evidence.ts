/** Says what was seen of a stall. `stalls.ts` names its cause and gives the next step. */

import type { StallFacts } from "../../../app/wording.js";
import type { TaskType } from "../../../core/events.js";
import { count } from "../../../core/numbers.js";
import type { ErrorClass, KillMessage, ProofOfEnd } from "../../../core/runs/verdict.js";
import { formatDuration, formatTurn } from "../../../core/time/durations.js";
import { capitalise } from "../formatting.js";

export function describeEvidence(stall: StallFacts): string {
  const { proof } = stall.verdict;
  const agent = stall.agentLabel ?? "The agent";
  const seen = describeObservation(stall, agent);
  const closing = proof ? describeProof(proof, agent) : describeSequel(stall);
  return closing ? `${seen}, and ${closing}.` : `${seen}.`;
}

/** The sentence's main clause. */
function describeObservation({ verdict: { evidence, kind } }: StallFacts, agent: string): string {
  switch (evidence.type) {
    case "interrupted":
      return "The run was interrupted, as by `timeout` or Ctrl-C";
    case "error": {
      const { error, isBeforeReply } = evidence;
      const described = describeError(error, agent);
      return error === "failed" && isBeforeReply ? `${described} before any reply` : described;
    }

    case "prompt-without-reply":
      return "The prompt got no reply";
    case "open-question":
      return "The run put a question that nobody answered";
    case "half-a-reply":
      return "The run stops in the middle of a reply";
    case "turn-without-end":
      return "The run's turn has no end";
    case "call-without-result":
      return `The run's last step is a call of ${evidence.tool} with no result`;
    case "result-without-reply":
      return `The run stops after a call of ${evidence.tool} with no reply to it`;

    case "all-calls-denied":
      return "The result lists as many denied calls as the run had steps";
    case "calls-denied": {
      const { tools } = evidence;
      const calls = `${count(tools.length, "call")} (${[...new Set(tools)].join(", ")})`;
      const refusal = kind === "sandbox" ? "refused by the sandbox" : "denied";
      return `${calls} ${tools.length === 1 ? "was" : "were"} ${refusal}`;
    }
    case "question-refused":
      return "The run put a question with nobody there to answer";

    case "prompt-rejected":
      return "The run got no further than its prompt: a slash command failed, or a hook blocked it";
    case "success-without-request":
      return "The run reported success without reaching the model";
    case "success-in-mid-work":
      return "The run reported success, but stops in the middle of its work";
    case "success-after-call":
      return `The run reported success, but stops after a call of ${evidence.tool} with no reply to it`;
    case "success-without-answer":
      return "The run reported success, but holds no answer";

    case "unfinished-tasks": {
      const tasks = evidence.tasks.map((task) => count(task.count, TASK_NOUNS[task.type])).join(" and ");
      return `The run ended with ${tasks} unfinished`;
    }
    case "kill-message": {
      const { message } = evidence;
      const work = message.task ? `an unfinished ${TASK_NOUNS[message.task]}` : "unfinished background work";
      return describeKillMessage(agent, message, work);
    }
    case "subagents-lost-at-resume":
      return `On resume, ${count(evidence.subagents, "subagent")} of the run before had never finished`;

    case "not-started":
      return `The command could not be started${evidence.isProgramMissing ? ": there is no such program" : ""}`;
    case "silence":
      return `Nothing moved for ${formatDuration(evidence.afterMs)}, so nem ended the run`;
    case "bad-exit": {
      const clause = describeProof(evidence.end, agent);
      // The clause for a timeout begins with "nem", which is always in lower case.
      return evidence.end.type === "timeout" ? clause : capitalise(clause);
    }
    case "wrapper-killed": {
      const pid = evidence.runningCommandPid;
      const killed = "The `nem run` around it was killed";
      if (pid === undefined) return `${killed}, or the machine went down, before the command had ended`;
      return `${killed}. The command is still running, unwatched, as process ${pid}`;
    }
    case "remote-wrapper-silent":
      return "The `nem run` around it, on another machine, stopped reporting before the command had ended";
    case "copied-while-running":
      return "The run was still going when its store was copied here";
    case "requirement-unmet":
      return `The command exited 0, but ${evidence.requirement === "commit" ? "made no commit" : "changed no file"}`;
    case "requirement-unchecked":
      return "The command exited 0, but git failed afterwards, so `--must` could not be checked";
    case "overdue":
      return `${evidence.job} is due every ${formatDuration(evidence.everyMs)}`;
  }
}

/** The closing clause where the verdict has no proof that the run is over. Most evidence needs none. */
function describeSequel({ verdict: { evidence }, calendar }: StallFacts): string | undefined {
  switch (evidence.type) {
    case "calls-denied":
      return "the run found no other way";
    case "question-refused":
      return "did no more";
    case "overdue": {
      const started = `last started on ${calendar.label(evidence.lastStartedAtMs)}`;
      return evidence.hasLastEnded ? started : `${started}, with no end on record`;
    }
    default:
      return undefined;
  }
}

function describeProof(proof: ProofOfEnd, agent: string): string {
  switch (proof.type) {
    case "timeout":
      return `nem ended the command at its timeout of ${formatDuration(proof.afterMs)}`;
    case "signal":
      return `the command was ended by ${proof.signal}`;
    case "exit-status":
      return `the command exited with status ${proof.code}`;
    case "process-exited":
      return "its process has exited";
    case "command-ended":
      return "the command that started it has ended";
    case "nothing-written":
      return "nothing has been written since";
    case "later-prompt":
      return "a later prompt came";
    case "tasks-killed":
      return proof.areSeveral ? "they were killed" : "it was killed";
    case "own-kill-message":
      return describeKillMessage(agent, proof.message, "it");
    case "kill-message-in-other-log":
      return "a log holds the kill message";
  }
}

function describeKillMessage(agent: string, { afterMs }: KillMessage, work: string): string {
  const stopped = `${agent} said that it stopped ${work}`;
  return afterMs === undefined ? stopped : `${stopped} after waiting ${formatTurn(afterMs)}`;
}

/** An error that concerns an account names the agent, so that a person knows which account to see to. */
function describeError(error: ErrorClass, agent: string): string {
  const sentences: Readonly<Record<ErrorClass, string>> = {
    "no-credit": `${agent}'s account has no credit left`,
    login: `${agent}'s key or sign-in was refused`,
    context: "The chat no longer fitted into the model's context window",
    output: "A reply was cut off at the most that the model may write at once",
    turns: "The run took as many turns as it was allowed, and had not finished",
    money: "The run spent as much as it was allowed, and had not finished",
    budget: "The run used up its turns, money, tokens or context",
    limit: "The run hit a usage or rate limit",
    hung: "The model stopped answering until the client gave up",
    failed: "The run ended on an error",
  };
  return sentences[error];
}

const TASK_NOUNS: Readonly<Record<TaskType, string>> = {
  subagent: "subagent",
  monitor: "monitor",
  shell: "background shell",
};
