/** Joins what hooks reported with what the transcript shows. Esc and an approval fire no hook, so the newest wins. */

import { timedCalls } from "../calls.js";
import type { ChatEvent, EventOf } from "../events.js";
import { type Conversation, type Turn, turnOpenedBy } from "../turns.js";
import { type Standing, type State, standingOf } from "./from-transcript.js";

type Signal = EventOf<"signal">;

type Evidence = Conversation & {
  readonly main: readonly ChatEvent[];
  readonly signals: readonly Signal[];
};

/** A prompt's hook and its record in the transcript lie this far apart at most. */
const SAME_PROMPT_MS = 5000;

/** Null for a chat that has ended, or that has shown nothing. */
export function liveStandingOf(chat: Evidence): Standing | null {
  const seen = standingOf(chat);
  const hooked = new Hooked();
  for (const signal of chat.signals) hooked.accept(signal);
  const exit = chat.main.findLast(({ kind }) => kind === "exit" || kind === "prompt" || kind === "reply");
  const endedAtMs = Math.max(hooked.endedAtMs, exit?.kind === "exit" ? exit.atMs : 0);
  if (endedAtMs > 0 && endedAtMs >= Math.max(hooked.aliveAtMs, seen?.running?.startedAtMs ?? seen?.sinceMs ?? 0))
    return null;

  const standing = newer(seen, hooked.standing);
  const { ask } = hooked;
  if (!ask || isAnswered(ask, seen)) return standing;
  const evidenceMs = Math.max(ask.atMs, standing?.evidenceMs ?? 0);
  return { state: "needs-input", sinceMs: ask.atMs, evidenceMs, running: standing?.running ?? null };
}

function newer(seen: Standing | null, hooked: Standing | null): Standing | null {
  if (!seen || !hooked) return seen ?? hooked;
  if (seen.evidenceMs > hooked.evidenceMs) return seen;
  const { state, evidenceMs, running } = hooked;
  if (!running) return seen.state === state ? { ...seen, evidenceMs } : hooked;
  // The transcript knows more of a turn than hooks do, once it has caught up with the turn's start.
  const hasCaughtUp = seen.running && seen.evidenceMs >= running.startedAtMs - SAME_PROMPT_MS;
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
    sinceMs: state === "working" ? seen.running.startedAtMs : hooked.sinceMs,
    evidenceMs,
    running: seen.running,
  };
}

/** Whether the transcript has moved on. The result of another call, sent in parallel, answers nothing. */
function isAnswered(ask: Signal, seen: Standing | null): boolean {
  if (!seen || seen.evidenceMs <= ask.atMs) return false;
  const turn = seen.running;
  if (!turn || turn.startedAtMs > ask.atMs) return true;
  // A subagent's request stands while its parent works or waits.
  if (ask.agent) return false;
  const isApproved = turn.events.some(({ kind, atMs }) => kind === "approval" && atMs >= ask.atMs);
  return (
    isApproved ||
    !timedCalls(turn).some(
      ({ call, endedAtMs }) => endedAtMs === null && call.tool === ask.tool && call.atMs <= ask.atMs + SAME_PROMPT_MS,
    )
  );
}

/** The standing that hooks alone would give. */
class Hooked {
  standing: Standing | null = null;
  /** A permission request or a question that no later hook has answered. */
  ask: Signal | null = null;
  aliveAtMs = 0;
  endedAtMs = 0;

  accept(signal: Signal): void {
    const { says, agent, atMs } = signal;
    if (says === "ended") {
      this.endedAtMs = atMs;
      return;
    }
    if (says === "started" || says === "prompt") this.aliveAtMs = atMs;
    if (says === "permission" || says === "question") {
      // The notification that follows a request names no tool, and adds nothing.
      if (signal.tool || !this.ask) this.ask = signal;
      return;
    }
    if (this.answers(signal)) this.ask = null;
    if (agent !== undefined) return;
    const running = this.standing?.running;
    if (says === "started" || says === "stopped") this.enter("ready", atMs, null);
    else if (says === "idle" && this.standing?.state !== "waiting") this.enter("ready", atMs, null);
    else if (says === "waiting") this.enter("waiting", atMs, running ?? this.open(signal));
    else if (says === "prompt") {
      // A prompt typed mid-turn carries the running turn's id.
      const isQueued =
        running && this.standing?.state === "working" && signal.ref !== 0 && signal.ref === running.opener.ref;
      this.enter("working", atMs, isQueued ? running : this.open(signal));
    } else if (says === "wake" || says === "tool" || says === "tool-done") {
      const turn = running ?? this.open(signal);
      const { key, tool, activity } = signal;
      if (tool && activity) turn.events.push({ kind: "call", key, atMs, ref: 0, tool, activity });
      if (says === "tool-done") turn.events.push({ kind: "result", key, atMs, ref: 0 });
      this.enter("working", atMs, turn);
    }
  }

  private answers({ says, agent, tool }: Signal): boolean {
    const { ask } = this;
    if (says === "tool-done") return ask?.agent === agent && (!ask?.tool || ask.tool === tool);
    if (says === "tool" || says === "idle") return false;
    return ask?.agent === agent || says === "prompt" || says === "started";
  }

  private open(signal: Signal): Turn {
    return turnOpenedBy({ ...signal, kind: signal.says === "prompt" ? "prompt" : "wake" });
  }

  private enter(state: State, atMs: number, running: Turn | null): void {
    const unchangedSinceMs = this.standing?.state === state ? this.standing.sinceMs : atMs;
    const sinceMs = state === "working" && running ? running.startedAtMs : unchangedSinceMs;
    this.standing = { state, sinceMs, evidenceMs: atMs, running };
  }
}
