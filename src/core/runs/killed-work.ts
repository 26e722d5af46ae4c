/** Judges the background work that a run did not wait for: subagents, monitors and shells. */

import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import type { ChatEvent } from "../events.js";
import { hashRef } from "../hash.js";
import type { BackgroundTask } from "../turns/turn.js";
import { eventsOfKind, type Run } from "./runs.js";
import type { KillMessage, ProofOfEnd, StallEvidence, Verdict } from "./verdict.js";

/** A background task that never finished. */
export type LostTask = {
  readonly task: BackgroundTask;
  /** A record says that the task was killed or lost. Without one, the task merely has no end. */
  readonly isRecorded: boolean;
  readonly killedAtMs?: number;
};

/** Undefined if the run lost nothing. `hasExited` says that its process is known to have ended. */
export function judgeKilledWork(
  run: Run,
  lostTasks: readonly LostTask[],
  killMessage: KillMessage | undefined,
  hasExited: boolean,
): Verdict | undefined {
  const lostWork = lostTasks.filter(({ task }) => task.type !== "shell");
  const killedSubagents = countKilledSubagents(run);
  const isStall = lostWork.length > 0 || killedSubagents > 0 || killMessage !== undefined;
  // The verdict lists lost shells only if no subagent or monitor was lost.
  const named = lostWork.length > 0 ? lostWork : lostTasks;
  if (!isStall && named.length === 0) return undefined;

  const proof = findProofOfLoss(named, killedSubagents, killMessage, hasExited);
  const isMessageAlone = killMessage !== undefined && named.length === 0 && killedSubagents === 0;
  return {
    kind: isStall ? "killed-background" : "background-shell",
    reason: "killed-background",
    certainty: proof.type === "nothing-written" ? "quiet" : "confirmed",
    evidence: isMessageAlone ? { type: "kill-message", message: killMessage } : countTasks(named, killedSubagents),
    proof: isMessageAlone ? undefined : proof,
    atMs: Math.max(0, ...named.map(({ killedAtMs = 0 }) => killedAtMs)),
    lostTaskLabels: named.map(({ task }) => task.start.label),
    killMessage,
  };
}

/**
 * Counts the lost tasks by type. If no task's launch was seen, the number of killed subagents in the run's result is
 * used.
 */
function countTasks(lostTasks: readonly LostTask[], killedSubagents: number): StallEvidence {
  if (lostTasks.length === 0) {
    return { type: "unfinished-tasks", tasks: [{ type: "subagent", count: killedSubagents }] };
  }
  const byType = groupBy(lostTasks, ({ task }) => task.type);
  return { type: "unfinished-tasks", tasks: [...byType].map(([type, own]) => ({ type, count: own.length })) };
}

function findProofOfLoss(
  lostTasks: readonly LostTask[],
  killedSubagents: number,
  killMessage: KillMessage | undefined,
  hasExited: boolean,
): ProofOfEnd {
  if (killMessage) return { type: "own-kill-message", message: killMessage };
  if (killedSubagents > 0 || lostTasks.some(({ isRecorded }) => isRecorded)) {
    return { type: "tasks-killed", areSeveral: lostTasks.length > 1 || killedSubagents > 1 };
  }
  return { type: hasExited ? "process-exited" : "nothing-written" };
}

/** How many subagents were killed, by the run's own result. */
export function countKilledSubagents({ log }: Run): number {
  return eventsOfKind(log, "report").at(-1)?.killed ?? 0;
}

export function listLostTasks(run: Run, chat: Chat): LostTask[] {
  return run.tasks.map((task) => findLoss(task, run, chat)).filter((loss) => loss !== undefined);
}

/** How a background task was lost. Undefined if the task finished, or if the agent knew of its end. */
function findLoss(task: BackgroundTask, run: Run, chat: Chat): LostTask | undefined {
  const { key, ref } = task.start;
  let loss: LostTask = { task, isRecorded: false };
  for (const events of [chat.main, chat.log]) {
    const startIndex = events.findIndex((event) => event.key === key);
    const endIndex = events.findIndex(
      (event, index) => index > startIndex && event.kind === "task-ended" && event.ref === ref,
    );
    const end = events[endIndex];
    if (end?.kind !== "task-ended") continue;
    if (end.status === "completed" || end.status === "failed") return undefined;
    if (end.status === "lost") {
      // A loss is noticed at the next resume, so the record's time is not the time of the kill.
      loss = { ...loss, isRecorded: true };
      continue;
    }
    // An agent that went on working had stopped the task itself, or was told of the stop.
    if (continuesAfter(events, endIndex)) return undefined;
    loss = { task, isRecorded: true, killedAtMs: end.atMs };
  }
  if (loss.isRecorded) return loss;

  // The notification of a task's end can get lost. A subagent whose own last event is a whole reply has finished.
  const subagentEvents = [...chat.subagents].find(([name]) => hashRef(name) === ref)?.[1];
  const lastEvent = subagentEvents?.at(-1);
  const hasFinished = lastEvent?.kind === "reply" && !lastEvent.more && countKilledSubagents(run) === 0;
  return hasFinished ? undefined : loss;
}

/** Whether the model takes another step after this event, before the run ends or the next begins. */
function continuesAfter(events: readonly ChatEvent[], eventIndex: number): boolean {
  const next = events.find(({ kind }, index) => index > eventIndex && /^(?:reply|call|prompt|begin|exit)$/.test(kind));
  return next?.kind === "reply" || next?.kind === "call";
}
