/** How a headless run died, read from the structure of its events and never from what the agent said. */

import { timedCalls } from "./calls.js";
import type { Chat } from "./chat.js";
import type { ChatEvent, EventOf, TaskType } from "./events.js";
import { count, formatTurn, SECOND_MS } from "./format.js";
import { refOf } from "./hash.js";
import { eventsOfKind, knownTime, type Run, runsOf } from "./runs.js";
import type { Task } from "./turns.js";

/** A `background-shell` is only a note: it looks just like a dev server that was meant to be left. */
export type Kind = "killed-background" | "no-reply" | "died-in-tool" | "failed-as-success" | "background-shell";

type Verdict = {
  readonly kind: Kind;
  /** `quiet` stands only once nothing more has been written for a while, since the run may still be going. */
  readonly certainty: "confirmed" | "likely" | "quiet";
  readonly evidence: string;
  readonly atMs?: number;
  readonly labels?: readonly (number | undefined)[];
  readonly message?: KillMessage;
};

export type Finding = Omit<Verdict, "atMs"> & {
  readonly atMs: number | null;
  /** From the run's prompt to its end. */
  readonly lostMs: number | null;
  readonly costUsd: number | null;
};

type KillMessage = EventOf<"kill-message">;

/** A task that its run did not wait for. `endMs` is set if the kill itself was recorded. */
type Cut = { readonly task: Task; readonly isRecorded: boolean; readonly endMs?: number };

/** Prompts closer than this were sent together, and one reply serves both. */
const SENT_TOGETHER_MS = 10 * SECOND_MS;

/** What the findings need to know of the agent. By default, whatever might be a stall with any agent is found. */
type Agent = { readonly label: string; readonly hidesErrors?: true };

export function findingsOf(chat: Chat, agent: Agent = { label: "The agent", hidesErrors: true }): Finding[] {
  const runs = runsOf(chat);
  if (runs.length === 0 && chat.log.length === 0) return [];
  const cuts = new Map(runs.map((run) => [run, run.tasks.flatMap((task) => cutOf(task, run, chat) ?? [])]));
  // A message names no run. It goes to those that lost a task, from the last back, and then to any.
  const messages = eventsOfKind(chat.log, "kill-message");
  const bereaved = runs.filter((run) => cuts.get(run)?.length || killedCount(run) > 0);
  const heirs = [...new Set([...bereaved.toReversed(), ...runs.toReversed()])];
  const messageOf = new Map(heirs.map((run) => [run, messages.pop()]));

  const findings = runs.flatMap((run) => {
    const isOver = hasEnded(run, chat);
    const killed = killedWork(run, cuts.get(run) ?? [], messageOf.get(run), isOver, agent);
    const verdict = killed?.kind === "killed-background" ? killed : (otherDeath(run, agent, isOver) ?? killed);
    return verdict && !wasInterrupted(run) ? [findingOf(verdict, run)] : [];
  });
  const unknown = {
    kind: "killed-background",
    certainty: "confirmed",
    atMs: null,
    lostMs: null,
    costUsd: null,
  } as const;
  for (const message of messages) findings.push({ ...unknown, evidence: messageSentence(agent, message), message });
  const launched = new Set(eventsOfKind(chat.main, "task-started").map(({ ref }) => ref));
  const orphans = eventsOfKind(chat.log, "task-ended").filter(({ task, ref }) => task && !launched.has(ref));
  if (orphans.length > 0 && !findings.some(({ kind }) => kind === unknown.kind)) {
    findings.push({
      ...unknown,
      evidence: `On resume, ${count(orphans.length, "subagent")} of the run before had never finished.`,
    });
  }
  return findings;
}

function findingOf(verdict: Verdict, { events, last, costUsd }: Run): Finding {
  const exitMs = eventsOfKind(events, "exit")[0]?.atMs ?? 0;
  const atMs = knownTime(Math.max(verdict.atMs ?? 0, exitMs, last?.endedAtMs ?? 0));
  const startMs = events[0]?.kind === "prompt" ? knownTime(events[0].atMs) : null;
  return { ...verdict, atMs, lostMs: atMs && startMs && atMs > startMs ? atMs - startMs : null, costUsd };
}

function hasEnded({ events, last, nextAtMs }: Run, { signals }: Chat): boolean {
  const isInRun = (atMs: number): boolean => atMs >= (last?.endedAtMs ?? 0) && atMs < (nextAtMs ?? Infinity);
  return (
    events.some(({ kind }) => kind === "exit") || signals.some(({ says, atMs }) => says === "ended" && isInRun(atMs))
  );
}

function wasInterrupted({ last, log }: Run): boolean {
  return last?.outcome === "interrupted" || log.some(({ kind }) => kind === "interrupt");
}

function killedCount({ log }: Run): number {
  return eventsOfKind(log, "report").at(-1)?.killed ?? 0;
}

function cutOf(task: Task, run: Run, chat: Chat): Cut | undefined {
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
  const last = [...chat.subagents].find(([name]) => refOf(name) === ref)?.[1].at(-1);
  const hasFinished = last?.kind === "reply" && !last.more && killedCount(run) === 0;
  return hasFinished && !cut.isRecorded ? undefined : cut;
}

function speaksAgain(events: readonly ChatEvent[], after: number): boolean {
  const next = events.find(({ kind }, index) => index > after && /^(?:reply|call|prompt|begin|exit)$/.test(kind));
  return next?.kind === "reply" || next?.kind === "call";
}

function killedWork(
  run: Run,
  cuts: readonly Cut[],
  message: KillMessage | undefined,
  isOver: boolean,
  agent: Agent,
): Verdict | undefined {
  const work = cuts.filter(({ task }) => task.type !== "shell");
  const killed = killedCount(run);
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

function stoppedAfter({ label }: Agent, { afterMs }: KillMessage, what = "it"): string {
  return `${label} said that it stopped ${what}${afterMs === undefined ? "" : ` after waiting ${formatTurn(afterMs)}`}`;
}

function messageSentence(agent: Agent, message: KillMessage): string {
  return `${stoppedAfter(agent, message, message.task ? `an unfinished ${TASK_NOUNS[message.task]}` : "unfinished background work")}.`;
}

function otherDeath(run: Run, agent: Agent, isOver: boolean): Verdict | undefined {
  const { last, log, nextAtMs } = run;
  const report = eventsOfKind(log, "report").at(-1);
  if (report?.says === "error-as-success") {
    const evidence = 'The result has the subtype "success", and is_error is true.';
    return { kind: "failed-as-success", certainty: "confirmed", evidence };
  }
  // Any other result is the run's own honest word.
  if (report || !last) return undefined;
  const certainty = isOver ? "confirmed" : nextAtMs === null ? "quiet" : "likely";
  const since = isOver
    ? "its process has exited"
    : nextAtMs === null
      ? "nothing has been written since"
      : "a later prompt came";
  const hasSpoken = last.events.some(({ kind }) => kind === "reply" || kind === "call");
  if (last.outcome === "error" && agent.hidesErrors) {
    const evidence = `The run ended on an API error, which ${agent.label} reports with the subtype "success".`;
    return { kind: "failed-as-success", certainty: "likely", evidence };
  }
  if (last.outcome === "error" && !hasSpoken) {
    return { kind: "no-reply", certainty: "confirmed", evidence: "The turn failed before any reply." };
  }
  if (!run.isAnswered) {
    const wasBatched = !isOver && nextAtMs !== null && nextAtMs - last.startedAtMs < SENT_TOGETHER_MS;
    if (last.opener.command || wasBatched) return undefined;
    return { kind: "no-reply", certainty, evidence: `The prompt got no reply, and ${since}.` };
  }
  const step = last.events.findLast(({ kind }) => kind === "call" || kind === "reply");
  const open =
    last.outcome === "unfinished" &&
    timedCalls(last).find(({ call, endedAtMs }) => call === step && endedAtMs === null);
  if (!open) return undefined;
  return {
    kind: "died-in-tool",
    certainty,
    evidence: `The run's last step is a call of ${open.call.tool} with no result, and ${since}.`,
  };
}
