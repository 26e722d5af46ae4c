/** Background work that a run did not wait for. */

import type { Chat } from "../chat.js";
import type { ChatEvent, EventOf, TaskType } from "../events.js";
import { hashRef } from "../hash.js";
import { count } from "../numbers.js";
import { formatTurn } from "../time/durations.js";
import type { BackgroundTask } from "../turns/turn.js";
import { eventsOfKind, type Run } from "./runs.js";
import type { AgentTraits, Verdict } from "./verdict.js";

type KillMessage = EventOf<"kill-message">;

/** `endMs` is set if the kill itself was recorded. */
type Cut = { readonly task: BackgroundTask; readonly isRecorded: boolean; readonly endMs?: number };

export function countKilledSubagents({ log }: Run): number {
  return eventsOfKind(log, "report").at(-1)?.killed ?? 0;
}

export function findLostTask(task: BackgroundTask, run: Run, chat: Chat): Cut | undefined {
  const { ref } = task.start;
  let cut: Cut = { task, isRecorded: false };
  for (const events of [chat.main, chat.log]) {
    const from = events.findIndex(({ key }) => key === task.start.key);
    const at = events.findIndex((event, index) => index > from && event.kind === "task-ended" && event.ref === ref);
    const end = events[at];
    if (end?.kind !== "task-ended") continue;
    if (end.status === "completed" || end.status === "failed") return undefined;
    // An agent that went on had stopped the task itself, or was told.
    if (end.status !== "lost" && speaksAgain(events, at)) return undefined;
    // A loss is noticed at the next resume, which is not when it happened.
    cut = { task, isRecorded: true, endMs: end.status === "lost" ? cut.endMs : end.atMs };
  }
  // Notifications can get lost. A subagent whose own last word is a reply has finished.
  const last = [...chat.subagents].find(([name]) => hashRef(name) === ref)?.[1].at(-1);
  const hasFinished = last?.kind === "reply" && !last.more && countKilledSubagents(run) === 0;
  return hasFinished && !cut.isRecorded ? undefined : cut;
}

function speaksAgain(events: readonly ChatEvent[], after: number): boolean {
  const next = events.find(({ kind }, index) => index > after && /^(?:reply|call|prompt|begin|exit)$/.test(kind));
  return next?.kind === "reply" || next?.kind === "call";
}

export function judgeKilledWork(
  run: Run,
  cuts: readonly Cut[],
  message: KillMessage | undefined,
  isOver: boolean,
  agent: AgentTraits,
): Verdict | undefined {
  const work = cuts.filter(({ task }) => task.type !== "shell");
  const killed = countKilledSubagents(run);
  const isStall = work.length > 0 || killed > 0 || message !== undefined;
  const lost = work.length > 0 ? work : cuts;
  if (!isStall && lost.length === 0) return undefined;
  const isRecorded = lost.some((cut) => cut.isRecorded);
  const what = lost.length > 0 ? tasksInWords(lost) : killed > 0 ? count(killed, "subagent") : undefined;
  const proof = message
    ? `, and ${stoppedAfter(agent, message)}`
    : killed > 0 || isRecorded
      ? `, and ${lost.length > 1 || killed > 1 ? "they were" : "it was"} killed`
      : isOver
        ? ", and its process has exited"
        : ", and nothing has been written since";
  return {
    kind: isStall ? "killed-background" : "background-shell",
    reason: "killed-background",
    certainty: message || killed > 0 || isRecorded || isOver ? "confirmed" : "quiet",
    evidence: message && !what ? messageSentence(agent, message) : `The run ended with ${what} unfinished${proof}.`,
    atMs: Math.max(0, ...lost.map(({ endMs = 0 }) => endMs)),
    labels: lost.map(({ task }) => task.start.label),
    message,
  };
}

const TASK_NOUNS: Readonly<Record<TaskType, string>> = {
  subagent: "subagent",
  monitor: "monitor",
  shell: "background shell",
};

function tasksInWords(cuts: readonly Cut[]): string {
  const nouns = cuts.map(({ task }) => TASK_NOUNS[task.type]);
  return [...new Set(nouns)].map((noun) => count(nouns.filter((one) => one === noun).length, noun)).join(" and ");
}

function stoppedAfter({ label }: AgentTraits, { afterMs }: KillMessage, what = "it"): string {
  return `${label} said that it stopped ${what}${afterMs === undefined ? "" : ` after waiting ${formatTurn(afterMs)}`}`;
}

export function messageSentence(agent: AgentTraits, message: KillMessage): string {
  return `${stoppedAfter(agent, message, message.task ? `an unfinished ${TASK_NOUNS[message.task]}` : "unfinished background work")}.`;
}
