import type { Chat } from "../chat.js";
import {
  type ChatEvent,
  type EventData,
  type EventOf,
  HOOK_THREAD,
  isModelOutput,
  LOG_THREAD,
  UNKNOWN_TIME,
} from "../events.js";
import { buildTurns, makeUnfinishedTurn } from "../turns/build.js";
import type { BackgroundTask, Conversation, Turn } from "../turns/turn.js";

/** One headless process: from its prompt to the chat's next prompt, with what its log says of it. */
export type Run = {
  readonly events: readonly ChatEvent[];
  /** Its last turn, or its prompt if that got no reply. Null where a log holds a result and nothing else. */
  readonly last: Turn | null;
  readonly isAnswered: boolean;
  readonly tasks: readonly BackgroundTask[];
  /** When the chat's next prompt came, if one did. */
  readonly nextAtMs: number | null;
  /** Null where a log has no times. The end is its exit, or else its last step so far. */
  readonly startedAtMs: number | null;
  readonly endedAtMs: number | null;
  log: readonly ChatEvent[];
  costUsd: number | null;
};

/** Stands in for the time of a log's events that have none, since the turn machine passes over those. */
const SOMETIME = 1;

export function knownTime(atMs: number | undefined): number | null {
  return atMs !== undefined && atMs > SOMETIME ? atMs : null;
}

export function isHeadless({ log, turns, unanswered, pending, signals, primaryThread }: Chat): boolean {
  if (primaryThread === HOOK_THREAD) return signals.some(({ headless }) => headless);
  return log.length > 0 || [...turns, ...unanswered, pending].some((turn) => turn?.opener.headless);
}

export function eventsOfKind<Kind extends ChatEvent["kind"]>(
  events: readonly ChatEvent[],
  kind: Kind,
): EventOf<Kind>[] {
  return events.filter((event): event is EventOf<Kind> => event.kind === kind);
}

const ONLY_LOGGED = {
  events: [],
  last: null,
  isAnswered: true,
  tasks: [],
  nextAtMs: null,
  startedAtMs: null,
  endedAtMs: null,
  costUsd: null,
};

export function splitIntoRuns(chat: Chat): Run[] {
  if (!isHeadless(chat)) return [];
  const isLogOnly = chat.primaryThread === LOG_THREAD;
  const events = isLogOnly
    ? withTimesCarried(chat.main)
    : chat.primaryThread === HOOK_THREAD
      ? chat.signals.flatMap(stepsOfHook)
      : chat.main;
  const conversation = events === chat.main ? chat : buildTurns(events, { hasStandInTimes: true });
  const runs = split(events, conversation, chat.log.length > 0);
  const unmatched: ChatEvent[][] = [];
  for (const part of partsOf(chat.log)) {
    const keys = new Set(part.map(({ key }) => key));
    const run = runs.find((one) => one.events.some(({ key, kind }) => kind !== "report" && keys.has(key)));
    if (run) run.log = [...run.log, ...part];
    else unmatched.push(part);
  }
  // A bare result shares no record with its transcript. The last belongs to the last run, and so on back.
  const unlogged = runs.filter(({ log }) => log.length === 0);
  for (const log of unmatched.reverse()) {
    const run = unlogged.pop();
    if (run) run.log = log;
    else if (log.some(({ kind }) => kind === "report")) runs.unshift({ ...ONLY_LOGGED, log });
  }
  addCosts(runs, isLogOnly || chat.main.some(({ kind }) => kind === "exit"));
  return runs;
}

export function sumChatCostUsd(chat: Chat, runs: readonly Run[]): number | null {
  const costs = runs.flatMap(({ costUsd }) => costUsd ?? []);
  const lastTotal = eventsOfKind(chat.main, "exit").at(-1)?.costUsd ?? null;
  return costs.length > 0
    ? rounded(
        Math.max(
          lastTotal ?? 0,
          costs.reduce((a, b) => a + b),
        ),
      )
    : lastTotal;
}

function withTimesCarried(events: readonly ChatEvent[]): ChatEvent[] {
  let atMs = SOMETIME;
  return events.map((event) => {
    if (event.atMs !== UNKNOWN_TIME) atMs = event.atMs;
    return { ...event, atMs: event.kind === "prompt" ? event.atMs || SOMETIME : atMs };
  });
}

function split(events: readonly ChatEvent[], conversation: Conversation, hasLog: boolean): Run[] {
  const { turns, tasks, unanswered, pending } = conversation;
  const places = new Map(events.map((event, index) => [event, index]));
  const placeOf = (turn: Turn): number => places.get(turn.opener) ?? 0;
  const awaitingReply = pending?.trigger === "prompt" ? [pending] : [];
  const known = [...turns, ...unanswered, ...awaitingReply];
  const all = [...known, ...unansweredCommands(events, known)].sort((a, b) => placeOf(a) - placeOf(b));
  const firsts = all.filter((turn, index) => index === 0 || turn.trigger === "prompt");
  return firsts.flatMap((first, index): Run[] => {
    const next = firsts[index + 1];
    // A host that sets its own entry point is headless all the same, if it left a log of its only run.
    if (!first.opener.headless && !(hasLog && firsts.length === 1)) return [];
    const own = all.slice(all.indexOf(first), next && all.indexOf(next));
    const [steps, last] = [events.slice(placeOf(first), next && placeOf(next)), own.at(-1) ?? first];
    return [
      {
        events: steps,
        last,
        startedAtMs: first.opener.kind === "prompt" ? knownTime(first.startedAtMs) : null,
        endedAtMs: knownTime(Math.max(eventsOfKind(steps, "exit")[0]?.atMs ?? 0, last.endedAtMs)),
        isAnswered: turns.includes(first),
        tasks: tasks.filter(({ turn }) => own.includes(turn)),
        nextAtMs: next?.startedAtMs ?? null,
        log: [],
        costUsd: null,
      },
    ];
  });
}

/** A slash command that the model never answered is no turn, but it was a run, also if the chat was resumed after it. */
function unansweredCommands(events: readonly ChatEvent[], known: readonly Turn[]): Turn[] {
  const openers = new Set<ChatEvent>(known.map(({ opener }) => opener));
  const prompts = events.flatMap((event, index) => (event.kind === "prompt" ? { prompt: event, index } : []));
  return prompts.flatMap(({ prompt, index }, ordinal) => {
    if (!prompt.command || !prompt.headless || prompt.shell || openers.has(prompt)) return [];
    const steps = events.slice(index + 1, prompts[ordinal + 1]?.index);
    return steps.some(isModelOutput) ? [] : makeUnfinishedTurn(prompt, steps);
  });
}

/** A log's runs: each streamed one, then each bare result in the order of their running totals. */
function partsOf(log: readonly ChatEvent[]): ChatEvent[][] {
  const streamed: ChatEvent[][] = [];
  for (const event of log) {
    if (event.kind === "prompt" || (event.kind === "wake" && streamed.length === 0)) streamed.push([]);
    if (event.kind !== "report" || !event.alone) streamed.at(-1)?.push(event);
  }
  const bare = eventsOfKind(log, "report").filter(({ alone }) => alone);
  return [...streamed, ...bare.sort((a, b) => (a.costUsd ?? 0) - (b.costUsd ?? 0)).map((report) => [report])];
}

/** A total carries over a resume in clients that save it at exit, and starts again in older ones. */
function addCosts(runs: readonly Run[], mayCarryOver: boolean): void {
  let before = 0;
  for (const run of runs) {
    const exit = eventsOfKind(run.events, "exit")[0];
    const total = exit?.costUsd ?? eventsOfKind(run.log, "report").at(-1)?.costUsd;
    if (total === undefined) continue;
    run.costUsd = rounded(mayCarryOver && total >= before ? total - before : total);
    before = total;
  }
}

function rounded(costUsd: number): number {
  return Math.round(costUsd * 1e6) / 1e6;
}

/** From launch to notification, for the background subagents that finished. */
export function listSubagentLengthsMs({ tasks }: Conversation): number[] {
  return tasks.flatMap(({ type, start, end }) =>
    type === "subagent" && end?.status === "completed" && end.atMs > start.atMs ? end.atMs - start.atMs : [],
  );
}

/** A run that keeps no transcript and no log is known by its hooks. These are the steps that one of them shows. */
export function stepsOfHook(signal: EventOf<"signal">): ChatEvent[] {
  const { key, atMs, agent } = signal;
  return agent === undefined ? dataOf(signal).map((data) => ({ key, atMs, ref: 0, ...data })) : [];
}

function dataOf({ says, reason, tool = "unknown", activity = "other", headless }: EventOf<"signal">): EventData[] {
  const call: EventData = { kind: "call", tool, activity };
  switch (says) {
    case "prompt":
      return [{ kind: "prompt", headless }];
    case "tool-done":
      return [call, { kind: "result" }];
    case "stopped":
    case "waiting":
      if (reason === undefined) return [{ kind: "reply" }];
      return [
        reason === "interrupted" ? { kind: "interrupt" } : { kind: "error", limit: reason === "limit" || undefined },
      ];
    // Nobody is there to grant it, unless a result follows.
    case "permission":
      return [call, { kind: "result", failed: true, denied: true }];
    case "ended":
      return [{ kind: "exit" }];
    default:
      return [];
  }
}
