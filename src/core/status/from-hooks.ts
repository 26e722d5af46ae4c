import type { ChatEvent, EventOf, Opener } from "../events.js";
import { makeUnfinishedTurn } from "../turns/build.js";
import type { Observation, State, StatusReason } from "./state.js";
import { HOOK_DELAY_MS } from "./state.js";

type Signal = EventOf<"signal">;

/** A running turn, while the hooks still add to it. */
type OpenTurn = { readonly opener: Opener; readonly events: ChatEvent[] };

/** What the hooks alone show, as their signals come in. */
export class HookObserver {
  private latest: (Omit<Observation, "running"> & { readonly running: OpenTurn | null }) | null = null;
  /** The permission requests and questions that no later hook has answered, the oldest first. */
  requests: Signal[] = [];
  /** Every request for permission since the last prompt. */
  requestsOfTurn: Signal[] = [];
  /** The start of a compaction that is still going on. */
  compaction: Signal | null = null;
  aliveAtMs = 0;
  endedAtMs = 0;
  /** A chat that was only opened has had no turn. */
  hasWorked = false;

  get observation(): Observation | null {
    if (!this.latest) return null;
    const { running } = this.latest;
    return { ...this.latest, running: running && makeUnfinishedTurn(running.opener, [...running.events]) };
  }

  accept(signal: Signal): void {
    const { says, agent, atMs } = signal;
    if (agent === undefined) this.compaction = says === "compacting" ? signal : null;
    if (says === "compacting" || says === "compacted") return;
    if (says === "prompt" && agent === undefined) this.requestsOfTurn = [];
    if (says === "permission") this.requestsOfTurn.push(signal);
    if (says === "permission" || says === "question") this.request(signal);
    else this.settle(signal);
    if (agent !== undefined) return;
    if (says === "ended") this.endedAtMs = atMs;
    if (says === "started" || says === "prompt") this.aliveAtMs = atMs;
    this.hasWorked ||= says !== "started" && says !== "idle" && says !== "ended";
    const { running, state, reason = null } = this.latest ?? {};
    if (says === "stopped") this.enter("ready", signal.reason ?? "done", atMs, null);
    else if (says === "started" || (says === "idle" && state !== "waiting"))
      this.enter("ready", state === "ready" ? reason : null, atMs, null);
    else if (says === "waiting") this.enter("waiting", "subagent", atMs, running ?? this.open(signal));
    else if (says === "prompt") {
      // A prompt typed mid-turn carries the running turn's id.
      const isQueued = running && state === "working" && signal.ref !== 0 && signal.ref === running.opener.ref;
      this.enter("working", null, atMs, isQueued ? running : this.open(signal));
    } else if (says === "wake" || says === "resumed" || says === "tool" || says === "tool-done") {
      const turn = running ?? this.open(signal);
      const { key, tool, activity } = signal;
      if (tool && activity) turn.events.push({ kind: "call", key, atMs, ref: 0, tool, activity });
      if (says === "tool-done") turn.events.push({ kind: "result", key, atMs, ref: 0 });
      this.enter("working", null, atMs, turn);
    }
  }

  private request(signal: Signal): void {
    // A question fires two hooks, and the notification that follows any request names no tool.
    const isRepeated = this.requests.some(
      ({ agent, tool }) =>
        !signal.tool || (signal.says === "question" && agent === signal.agent && tool === signal.tool),
    );
    if (!isRepeated) this.requests = [...this.requests.filter(({ tool }) => tool), signal];
  }

  private settle({ says, agent, tool, atMs, ranMs = 0 }: Signal): void {
    if (says === "tool-done") {
      // A call that was already running at the request is not the one that asked.
      const settled = this.requests.findIndex(
        (request) =>
          !request.tool ||
          (request.agent === agent && request.tool === tool && atMs - ranMs > request.atMs - HOOK_DELAY_MS),
      );
      if (settled >= 0) this.requests.splice(settled, 1);
    } else if (agent === undefined && (says === "prompt" || says === "started")) this.requests = [];
    else if (says !== "tool" && says !== "idle")
      this.requests = this.requests.filter((request) => request.agent !== agent);
  }

  private open(signal: Signal): OpenTurn {
    return { opener: { ...signal, kind: signal.says === "prompt" ? "prompt" : "wake" }, events: [] };
  }

  private enter(state: State, reason: StatusReason | null, atMs: number, running: OpenTurn | null): void {
    const unchangedSinceMs = this.latest?.state === state ? this.latest.sinceMs : atMs;
    const sinceMs = state === "working" && running ? running.opener.atMs : unchangedSinceMs;
    this.latest = { state, reason, sinceMs, evidenceMs: atMs, running };
  }
}
