/** What a chat's hooks alone show of its state. */

import type { ChatEvent, EventOf, Opener } from "../events.js";
import { makeUnfinishedTurn } from "../turns/build.js";
import type { Observation, State, StatusReason } from "./state.js";
import { HOOK_DELAY_MS } from "./state.js";

type SignalEvent = EventOf<"signal">;

/** A running turn, while the hooks still add to it. */
type OpenTurn = { readonly opener: Opener; readonly events: ChatEvent[] };

/** Follows a chat's state through its signals, which must come in time order. */
export class HookObserver {
  private latest: (Omit<Observation, "running"> & { readonly running: OpenTurn | null }) | null = null;
  /** The permission requests and questions that no later hook has answered, the oldest first. */
  requests: SignalEvent[] = [];
  /** Every request for permission since the last prompt. */
  requestsOfTurn: SignalEvent[] = [];
  /** The start of a compaction that is still going on. */
  compaction: SignalEvent | null = null;
  /** The time of the last start or prompt, which shows that a process had the chat open. */
  aliveAtMs = 0;
  /** When a process last closed the chat. */
  endedAtMs = 0;
  /** False for a chat that was only opened, and has had no turn. */
  hasWorked = false;

  get observation(): Observation | null {
    if (!this.latest) return null;
    const { running } = this.latest;
    return { ...this.latest, running: running ? makeUnfinishedTurn(running.opener, [...running.events]) : null };
  }

  accept(signal: SignalEvent): void {
    const { says, agent, atMs } = signal;
    const isMainAgent = agent === undefined;
    if (isMainAgent) this.compaction = says === "compacting" ? signal : null;
    if (says === "compacting" || says === "compacted") return;

    if (says === "prompt" && isMainAgent) this.requestsOfTurn = [];
    if (says === "permission") this.requestsOfTurn.push(signal);
    if (says === "permission" || says === "question") this.addRequest(signal);
    else this.dropAnsweredRequests(signal);

    // A subagent's signals bear only on the requests.
    if (!isMainAgent) return;
    if (says === "ended") this.endedAtMs = atMs;
    if (says === "started" || says === "prompt") this.aliveAtMs = atMs;
    if (says !== "started" && says !== "idle" && says !== "ended") this.hasWorked = true;
    this.changeState(signal);
  }

  private changeState(signal: SignalEvent): void {
    const { says, atMs } = signal;
    const { running, state, reason = null } = this.latest ?? {};
    if (says === "stopped") {
      this.enter("ready", signal.reason ?? "done", atMs, null);
    } else if (says === "started" || (says === "idle" && state !== "waiting")) {
      this.enter("ready", state === "ready" ? reason : null, atMs, null);
    } else if (says === "waiting") {
      this.enter("waiting", "subagent", atMs, running ?? openTurn(signal));
    } else if (says === "prompt") {
      // A prompt typed mid-turn carries the running turn's id.
      const isQueued = running && state === "working" && signal.ref !== 0 && signal.ref === running.opener.ref;
      this.enter("working", null, atMs, isQueued ? running : openTurn(signal));
    } else if (says === "wake" || says === "resumed" || says === "tool" || says === "tool-done") {
      const turn = running ?? openTurn(signal);
      const { key, tool, activity } = signal;
      if (tool && activity) turn.events.push({ kind: "call", key, atMs, ref: 0, tool, activity });
      if (says === "tool-done") turn.events.push({ kind: "result", key, atMs, ref: 0 });
      this.enter("working", null, atMs, turn);
    }
  }

  private addRequest(signal: SignalEvent): void {
    // The agent follows each request with a generic notification that names no tool. That notification counts as a
    // request only while there is no request that names a tool.
    if (!signal.tool && this.requests.length > 0) return;
    // A question fires two hooks, so the second one is ignored.
    const isSameAsker = ({ agent, tool }: SignalEvent): boolean => agent === signal.agent && tool === signal.tool;
    if (signal.says === "question" && this.requests.some(isSameAsker)) return;
    this.requests = [...this.requests.filter(({ tool }) => tool), signal];
  }

  private dropAnsweredRequests({ says, agent, tool, atMs, ranMs = 0 }: SignalEvent): void {
    if (says === "tool-done") {
      const isAnswered = (request: SignalEvent): boolean => {
        if (!request.tool) return true;
        // A call that was already running at the request is not the one that asked.
        const ranAfterRequest = atMs - ranMs > request.atMs - HOOK_DELAY_MS;
        return request.agent === agent && request.tool === tool && ranAfterRequest;
      };
      const index = this.requests.findIndex(isAnswered);
      if (index >= 0) this.requests.splice(index, 1);
    } else if (agent === undefined && (says === "prompt" || says === "started")) {
      this.requests = [];
    } else if (says !== "tool" && says !== "idle") {
      this.requests = this.requests.filter((request) => request.agent !== agent);
    }
  }

  private enter(state: State, reason: StatusReason | null, atMs: number, running: OpenTurn | null): void {
    let sinceMs = atMs;
    if (state === "working" && running) sinceMs = running.opener.atMs;
    else if (this.latest?.state === state) sinceMs = this.latest.sinceMs;
    this.latest = { state, reason, sinceMs, evidenceMs: atMs, running };
  }
}

function openTurn(signal: SignalEvent): OpenTurn {
  return { opener: { ...signal, kind: signal.says === "prompt" ? "prompt" : "wake" }, events: [] };
}
