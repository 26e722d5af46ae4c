/**
 * Combines what the hooks reported with what the transcript shows. The newer of the two wins, because hooks miss some
 * changes: for most agents, an approval fires no hook.
 */

import type { Chat } from "../chat.js";
import type { ChatEvent, EventOf } from "../events.js";
import type { Turn } from "../turns/turn.js";
import { pairCalls } from "../turns/turn.js";
import { HookObserver } from "./from-hooks.js";
import { observeTranscript } from "./from-transcript.js";
import type { Observation, Requests } from "./state.js";
import { SAME_MOMENT_MS } from "./state.js";

type SignalEvent = EventOf<"signal">;

/** The events that show whether the agent's process had ended, or was running. */
const SHOWS_PROCESS: ReadonlySet<ChatEvent["kind"]> = new Set(["exit", "restart", "prompt", "reply"]);

/** A chat's state by its transcript and its hooks together. Null for a chat that has ended, or that has had no turn. */
export function observe(chat: Chat): Observation | null {
  const transcript = observeTranscript(chat);
  const hooks = new HookObserver();
  for (const signal of chat.signals) hooks.accept(signal);
  if (!transcript && !hooks.hasWorked && hooks.requests.length === 0) return null;
  if (hasExited(chat, transcript, hooks)) return null;

  const newest = combineObservations(transcript, hooks.observation);
  const openRequests = hooks.requests.filter(
    (request) => isForPerson(request, chat) && !isAnswered(request, transcript, chat),
  );
  const [request] = openRequests;
  if (request) {
    const asking = { state: "needs-input", sinceMs: request.atMs, running: newest?.running ?? null } as const;
    const evidenceMs = Math.max(request.atMs, newest?.evidenceMs ?? 0);
    if (request.says === "question") return { ...asking, evidenceMs, reason: "question" };
    const requests = summarizeRequests(openRequests, hooks.requestsOfTurn);
    return { ...asking, evidenceMs, reason: "permission", requests };
  }

  const { compaction } = hooks;
  if (newest?.state === "ready" && compaction && compaction.atMs > (transcript?.evidenceMs ?? 0)) {
    return { state: "working", reason: null, sinceMs: compaction.atMs, evidenceMs: compaction.atMs, running: null };
  }

  // Only the transcript shows a question that the agent asked without stopping. The hooks of later calls are newer, but
  // must not clear that question.
  if (transcript?.state === "needs-input") {
    const isNonBlocking = (transcript.running ?? chat.turns.at(-1))?.outcome !== "asked";
    const hasPersonActed = hooks.aliveAtMs > transcript.sinceMs || newest?.reason === "interrupted";
    if (isNonBlocking && !hasPersonActed) return transcript;
  }
  return newest;
}

/** Whether a hook or the transcript says that the agent's process ended, with no start or turn since. */
function hasExited({ main }: Chat, transcript: Observation | null, hooks: HookObserver): boolean {
  const last = main.findLast(({ kind }) => SHOWS_PROCESS.has(kind));
  const exitedAtMs = Math.max(hooks.endedAtMs, last?.kind === "exit" ? last.atMs : 0);
  const aliveAtMs = Math.max(hooks.aliveAtMs, transcript?.running?.startedAtMs ?? transcript?.sinceMs ?? 0);
  return exitedAtMs > 0 && exitedAtMs >= aliveAtMs;
}

/**
 * The newer observation decides the state. If both describe the same turn, the transcript supplies the turn's details.
 */
function combineObservations(transcript: Observation | null, hooks: Observation | null): Observation | null {
  if (!transcript || !hooks) return transcript ?? hooks;
  if (transcript.evidenceMs > hooks.evidenceMs || isStopOverruled(transcript, hooks)) return transcript;

  const { state, reason, evidenceMs } = hooks;
  if (!hooks.running) {
    if (transcript.state !== state) return hooks;
    // A turn can look done in the transcript while a hook gives another reason for the stop, such as an error.
    if (transcript.reason === "done" && reason) return { ...transcript, evidenceMs, reason };
    return { ...transcript, evidenceMs };
  }
  const { running } = transcript;
  if (!running || !isSameTurn(transcript, running, hooks.running)) return hooks;
  return { state, reason, sinceMs: state === "working" ? running.startedAtMs : hooks.sinceMs, evidenceMs, running };
}

/** Whether the turn that runs in the transcript is the one that the hooks report, and not an earlier one. */
function isSameTurn(transcript: Observation, transcriptTurn: Turn, hookTurn: Turn): boolean {
  const isPromptedWhileWaiting =
    transcript.state === "waiting" && hookTurn.trigger === "prompt" && hookTurn.startedAtMs > transcript.sinceMs;
  if (isPromptedWhileWaiting) return false;
  const hasCaughtUp = transcript.evidenceMs >= hookTurn.startedAtMs - SAME_MOMENT_MS;
  return hookTurn.trigger === "automatic" || hasCaughtUp || transcriptTurn.events.length > 0;
}

/**
 * Whether a stop that the hooks reported was cancelled. Stop hooks run in parallel, so nem's hook may report the stop
 * just after another hook has sent the agent back to work.
 */
function isStopOverruled(transcript: Observation, hooks: Observation): boolean {
  const feedback = transcript.running?.events.findLast((event) => event.kind === "note" && event.sendsBack);
  return feedback !== undefined && hooks.reason === "done" && hooks.evidenceMs - feedback.atMs < SAME_MOMENT_MS;
}

function summarizeRequests(open: readonly SignalEvent[], ofTurn: readonly SignalEvent[]): Requests {
  const all = [...new Set([...open, ...ofTurn])];
  return {
    open: open.map(({ atMs, tool }) => ({ atMs, tool })),
    count: all.length,
    firstAtMs: all.reduce((firstMs, { atMs }) => Math.min(firstMs, atMs), Infinity),
  };
}

/**
 * Whether the person has to answer a request. A request for permission does not reach the person in a headless run,
 * which denies it at once, or where an automatic reviewer decides it.
 */
function isForPerson({ says, headless }: SignalEvent, { turns, pending }: Chat): boolean {
  if (says === "question") return true;
  const opener = (pending ?? turns.at(-1))?.opener;
  return !headless && !opener?.headless && !opener?.autoReview;
}

/**
 * Whether the transcript shows that a request has been answered. The result of a different call that was made in
 * parallel does not count.
 */
function isAnswered(request: SignalEvent, transcript: Observation | null, { subagents }: Chat): boolean {
  if (request.agent !== undefined) {
    const subagentEvents = subagents.get(request.agent) ?? [];
    if (subagentEvents.some(({ atMs }) => atMs > request.atMs)) return !isCallStillOpen(subagentEvents, request);
  }
  if (!transcript || transcript.evidenceMs <= request.atMs) return false;
  const turn = transcript.running;
  if (!turn) return true;
  const isLaterTurn = turn.startedAtMs > request.atMs;
  // A subagent with no later event is still waiting for its answer, until its parent stops or the person types the next
  // prompt.
  if (request.agent !== undefined) return isLaterTurn && turn.trigger !== "automatic";

  if (isLaterTurn) return true;
  const isApproved = turn.events.some(({ kind, atMs }) => kind === "approval" && atMs >= request.atMs);
  return isApproved || !isCallStillOpen(turn.events, request);
}

/** Whether the call that a request was for has yet to return. */
function isCallStillOpen(events: readonly ChatEvent[], { tool, atMs }: SignalEvent): boolean {
  const open = pairCalls({ events }).filter(
    ({ call, endedAtMs }) => endedAtMs === null && call.atMs <= atMs + SAME_MOMENT_MS,
  );
  // A hook and a transcript may have different names for the shell. If no call has the hook's name, any open call
  // counts.
  const isNamedAlike = events.some((event) => event.kind === "call" && event.tool === tool);
  return open.some(({ call }) => !isNamedAlike || call.tool === tool);
}
