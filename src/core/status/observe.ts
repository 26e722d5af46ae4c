/** Joins what hooks reported with what the transcript shows. An approval fires no hook, so the newest wins. */

import type { Chat } from "../chat.js";
import type { ChatEvent, EventOf } from "../events.js";
import { pairCalls } from "../turns/turn.js";
import { HookObserver } from "./from-hooks.js";
import { observeTranscript } from "./from-transcript.js";
import type { Observation, Requests } from "./state.js";
import { SAME_MOMENT_MS } from "./state.js";

type Signal = EventOf<"signal">;

/** The events that show whether the agent's process had ended, or was running. */
const SHOWS_PROCESS: ReadonlySet<ChatEvent["kind"]> = new Set(["exit", "restart", "prompt", "reply"]);

/** Null for a chat that has ended, or that has had no turn. */
export function observe(chat: Chat): Observation | null {
  const seen = observeTranscript(chat);
  const hooked = new HookObserver();
  for (const signal of chat.signals) hooked.accept(signal);
  if (!seen && !hooked.hasWorked && hooked.requests.length === 0) return null;
  const exit = chat.main.findLast(({ kind }) => SHOWS_PROCESS.has(kind));
  const endedAtMs = Math.max(hooked.endedAtMs, exit?.kind === "exit" ? exit.atMs : 0);
  if (endedAtMs > 0 && endedAtMs >= Math.max(hooked.aliveAtMs, seen?.running?.startedAtMs ?? seen?.sinceMs ?? 0))
    return null;

  const newest = newer(seen, hooked.observation);
  const open = hooked.requests.filter((one) => isForPerson(one, chat) && !isAnswered(one, seen, chat));
  const [request] = open;
  if (request) {
    const asking = { state: "needs-input", sinceMs: request.atMs, running: newest?.running ?? null } as const;
    const evidenceMs = Math.max(request.atMs, newest?.evidenceMs ?? 0);
    return request.says === "question"
      ? { ...asking, evidenceMs, reason: "question" }
      : { ...asking, evidenceMs, reason: "permission", requests: summarizeRequests(open, hooked.requestsOfTurn) };
  }
  const { compaction } = hooked;
  if (newest?.state === "ready" && compaction && compaction.atMs > (seen?.evidenceMs ?? 0))
    return { state: "working", reason: null, sinceMs: compaction.atMs, evidenceMs: compaction.atMs, running: null };
  // No hook tells of a question that does not block, so the hooks of later calls do not take it back.
  const isStillAsking = seen?.state === "needs-input" && (seen.running ?? chat.turns.at(-1))?.outcome !== "asked";
  return isStillAsking && hooked.aliveAtMs <= seen.sinceMs && newest?.reason !== "interrupted" ? seen : newest;
}

function summarizeRequests(open: readonly Signal[], ofTurn: readonly Signal[]): Requests {
  const all = [...new Set([...open, ...ofTurn])];
  return {
    open: open.map(({ atMs, tool }) => ({ atMs, tool })),
    count: all.length,
    firstAtMs: all.reduce((firstMs, { atMs }) => Math.min(firstMs, atMs), Infinity),
  };
}

/** In a headless run a request is refused at once, and under automatic review the reviewer decides. */
function isForPerson({ says, headless }: Signal, { turns, pending }: Chat): boolean {
  const { opener } = pending ?? turns.at(-1) ?? {};
  return says === "question" || !(headless || opener?.headless || opener?.autoReview);
}

function newer(seen: Observation | null, hooked: Observation | null): Observation | null {
  if (!seen || !hooked) return seen ?? hooked;
  if (seen.evidenceMs > hooked.evidenceMs || isStopOverruled(seen, hooked)) return seen;
  const { state, reason, evidenceMs, running } = hooked;
  if (!running)
    return seen.state === state ? { ...seen, evidenceMs, ...(seen.reason === "done" && reason && { reason }) } : hooked;
  // The transcript knows more of a turn than hooks do, once it has caught up with the turn's start.
  const hasCaughtUp = seen.running && seen.evidenceMs >= running.startedAtMs - SAME_MOMENT_MS;
  const isSameTurn = seen.running && (running.trigger === "automatic" || hasCaughtUp || seen.running.events.length > 0);
  if (
    !seen.running ||
    !isSameTurn ||
    (seen.state === "waiting" && running.trigger === "prompt" && running.startedAtMs > seen.sinceMs)
  ) {
    return hooked;
  }
  return {
    state,
    reason,
    sinceMs: state === "working" ? seen.running.startedAtMs : hooked.sinceMs,
    evidenceMs,
    running: seen.running,
  };
}

/** Stop hooks run side by side, so nem's may report the stop just after another has sent the agent back to work. */
function isStopOverruled(seen: Observation, hooked: Observation): boolean {
  const feedback = seen.running?.events.findLast((event) => event.kind === "note" && event.sendsBack);
  return feedback !== undefined && hooked.reason === "done" && hooked.evidenceMs - feedback.atMs < SAME_MOMENT_MS;
}

/** Whether the transcript has moved on. The result of another call, sent in parallel, answers nothing. */
function isAnswered(request: Signal, seen: Observation | null, { subagents }: Chat): boolean {
  if (request.agent !== undefined) {
    // A subagent's request stands until it goes on, its parent stops, or the person types the next prompt.
    const events = subagents.get(request.agent) ?? [];
    if (events.some(({ atMs }) => atMs > request.atMs)) return !isInCall(events, request);
    return (
      seen !== null &&
      seen.evidenceMs > request.atMs &&
      (seen.running?.startedAtMs ?? Infinity) > request.atMs &&
      seen.running?.trigger !== "automatic"
    );
  }
  if (!seen || seen.evidenceMs <= request.atMs) return false;
  const turn = seen.running;
  if (!turn || turn.startedAtMs > request.atMs) return true;
  return (
    turn.events.some(({ kind, atMs }) => kind === "approval" && atMs >= request.atMs) || !isInCall(turn.events, request)
  );
}

/** A hook and a transcript need not call a shell by one name. */
function isInCall(events: readonly ChatEvent[], { tool, atMs }: Signal): boolean {
  const open = pairCalls({ events }).filter(
    ({ call, endedAtMs }) => endedAtMs === null && call.atMs <= atMs + SAME_MOMENT_MS,
  );
  const isNamed = events.some((event) => event.kind === "call" && event.tool === tool);
  return open.some(({ call }) => !isNamed || call.tool === tool);
}
