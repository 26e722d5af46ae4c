/** The evidence and the advice for each kind of stall, in words. `core/runs/verdict.ts` lists the kinds. */

import type { StallFacts, StallText } from "../../../app/wording.js";
import type { TaskType } from "../../../core/events.js";
import { count } from "../../../core/numbers.js";
import {
  isNote,
  type KillMessage,
  type Obstacle,
  type ProofOfEnd,
  type StallReason,
} from "../../../core/runs/verdict.js";
import { formatDuration, formatTurn } from "../../../core/time/durations.js";
import { capitalise } from "../formatting.js";

export function describeStall(stall: StallFacts): StallText {
  const { reason, proof } = stall.verdict;
  const agent = stall.agentLabel ?? "The agent";
  const words = describeEvidence(stall, agent);
  const closing = proof ? describeProof(proof, agent) : words.closing;
  return {
    evidence: closing ? `${words.seen}, and ${closing}.` : `${words.seen}.`,
    advice: words.advice ?? ADVICE_BY_REASON[reason],
  };
}

type EvidenceWords = {
  /** The sentence that says what was observed, without its full stop. */
  readonly seen: string;
  /**
   * A final clause, added after ", and". If the verdict has a proof that the run is over, that proof is used instead.
   */
  readonly closing?: string;
  /** Advice specific to this evidence. It overrides the general advice in `ADVICE_BY_REASON`. */
  readonly advice?: string;
};

function describeEvidence(stall: StallFacts, agent: string): EvidenceWords {
  const { evidence } = stall.verdict;
  switch (evidence.type) {
    case "interrupted":
      return { seen: "The run was interrupted, as by `timeout` or Ctrl-C" };
    case "failed-result": {
      const seen = OBSTACLES[evidence.obstacle];
      if (!evidence.isHidden) return { seen, closing: "its result says so" };
      const closing = 'its result has the subtype "success" with is_error true';
      return { seen, closing, advice: adviseOnHiddenError(stall) };
    }
    case "error": {
      const seen = OBSTACLES[evidence.obstacle];
      if (!evidence.isHidden) return { seen: evidence.hasReplied ? seen : `${seen} before any reply` };
      return { seen: `${seen}, which ${agent} reports with the subtype "success"`, advice: adviseOnHiddenError(stall) };
    }

    case "prompt-without-reply":
      return { seen: "The prompt got no reply" };
    case "open-question":
      return { seen: "The run put a question that nobody answered" };
    case "half-a-reply":
      return { seen: "The run stops in the middle of a reply" };
    case "turn-without-end":
      return { seen: "The run's turn has no end" };
    case "call-without-result":
      return { seen: `The run's last step is a call of ${evidence.tool} with no result` };
    case "result-without-reply":
      return { seen: `The run stops after a call of ${evidence.tool} with no reply to it` };

    case "all-calls-denied":
      return { seen: "The result lists as many denied calls as the run had steps" };
    case "calls-denied": {
      const { tools } = evidence;
      const calls = `${count(tools.length, "call")} (${[...new Set(tools)].join(", ")})`;
      return {
        seen: `${calls} ${tools.length === 1 ? "was" : "were"} denied`,
        closing: "no call succeeded after that",
      };
    }
    case "question-refused":
      return { seen: "The run put a question with nobody there to answer", closing: "did no more" };

    case "prompt-rejected":
      return { seen: "The run got no further than its prompt: a slash command failed, or a hook blocked it" };
    case "success-without-request":
      return { seen: "The run reported success without reaching the model" };
    case "success-in-mid-work":
      return { seen: "The run reported success, but stops in the middle of its work" };
    case "success-after-call":
      return { seen: `The run reported success, but stops after a call of ${evidence.tool} with no reply to it` };
    case "success-without-answer":
      return { seen: "The run reported success, but holds no answer" };

    case "unfinished-tasks": {
      const tasks = evidence.tasks.map((task) => count(task.count, TASK_NOUNS[task.type])).join(" and ");
      return { seen: `The run ended with ${tasks} unfinished`, advice: adviseOnLostWork(stall) };
    }
    case "kill-message": {
      const { message } = evidence;
      const work = message.task ? `an unfinished ${TASK_NOUNS[message.task]}` : "unfinished background work";
      return { seen: describeKillMessage(agent, message, work), advice: adviseOnLostWork(stall) };
    }
    case "subagents-lost-at-resume": {
      const seen = `On resume, ${count(evidence.subagents, "subagent")} of the run before had never finished`;
      return { seen, advice: adviseOnLostWork(stall) };
    }

    case "not-started":
      if (!evidence.isProgramMissing) return { seen: "The command could not be started" };
      return { seen: "The command could not be started: there is no such program. Check the job's PATH" };
    case "silence":
      return { seen: `Nothing moved for ${formatDuration(evidence.afterMs)}, so nem ended the run` };
    case "bad-exit": {
      const seen = describeProof(evidence.end, agent);
      // The clause for a timeout is not capitalised, since it begins with "nem", which is always in lower case.
      return { seen: evidence.end.type === "timeout" ? seen : capitalise(seen) };
    }
    case "wrapper-killed": {
      const pid = evidence.runningCommandPid;
      const killed = "The `nem run` around it was killed";
      if (pid === undefined) return { seen: `${killed}, or the machine went down, before the command had ended` };
      return { seen: `${killed}. The command is still running, unwatched, as process ${pid}` };
    }
    case "remote-wrapper-silent":
      return { seen: "The `nem run` around it, on another machine, stopped reporting before the command had ended" };
    case "overdue": {
      const started = `last started on ${stall.calendar.label(evidence.lastStartedAtMs)}`;
      return {
        seen: `${evidence.job} is due every ${formatDuration(evidence.everyMs)}`,
        closing: evidence.hasLastEnded ? started : `${started}, with no end on record`,
      };
    }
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
    case "nothing-written":
      return "nothing has been written since";
    case "later-prompt":
      return "a later prompt came";
    case "budget-spent":
      return "it had spent its budget";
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

const OBSTACLES: Readonly<Record<Obstacle, string>> = {
  limit: "The run hit a usage or rate limit",
  budget: "The run used up its turns, money, tokens or context",
  hung: "The model stopped answering until the client gave up",
  failed: "The run ended on an error",
};

const TASK_NOUNS: Readonly<Record<TaskType, string>> = {
  subagent: "subagent",
  monitor: "monitor",
  shell: "background shell",
};

const ADVICE_BY_REASON: Readonly<Record<StallReason, string>> = {
  "killed-background": "Have the agent wait for its background work before it ends.",
  killed: "Look for what ended the process (a timeout, sleep, memory), and for work left half done.",
  hung: "Check the network, and look for a command that waits for input.",
  denied: "Allow the tools that the task needs, in the agent's flags or settings, or widen its sandbox.",
  limit: "Run it again after the reset. `nem run --wait-for-limit 1` does that for you.",
  budget: "Raise the run's limit on turns or money, or split the task.",
  unanswered: "Put the answer in the prompt, or tell the agent to decide for itself.",
  missed: "Check the scheduler, and that the machine was on. If the job is over, use `nem runs PROJECT --retire NAME`.",
  failed: "Read the run's output. Check its flags, the login and the network.",
};

/**
 * The advice for an error that the agent reported with the subtype "success". A run under `nem run` gets no special
 * advice, since `nem run` detects such errors itself.
 */
function adviseOnHiddenError({ verdict, isWrapped }: StallFacts): string | undefined {
  if (isWrapped) return undefined;
  return `${ADVICE_BY_REASON[verdict.reason]} A script must check is_error or the exit status, not the subtype.`;
}

function adviseOnLostWork({ verdict, waitCeilingVariable }: StallFacts): string | undefined {
  if (isNote(verdict)) return "If the command mattered, have the agent run it in the foreground.";
  // Suggest lifting the wait ceiling only if the agent has one, and only the background work was killed. If the whole
  // run was killed, the ceiling was not the cause.
  if (verdict.kind !== "killed-background" || waitCeilingVariable === undefined) return undefined;
  return `Set ${waitCeilingVariable} to 0: \`nem setup --wait-ceiling 0\` does so for every project, and \`nem audit\` finds the scripts that lack it.`;
}
