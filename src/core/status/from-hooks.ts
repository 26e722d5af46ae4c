import type { EventOf } from "../events.js";
import type { Turn } from "../turns.js";
import { turnOpenedBy } from "../turns.js";
import type { Observation, State } from "./state.js";

type Signal = EventOf<"signal">;

/** What the hooks alone show, as their signals come in. */
export class HookObserver {
  observation: Observation | null = null;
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
    const running = this.observation?.running;
    if (says === "started" || says === "stopped") this.enter("ready", atMs, null);
    else if (says === "idle" && this.observation?.state !== "waiting") this.enter("ready", atMs, null);
    else if (says === "waiting") this.enter("waiting", atMs, running ?? this.open(signal));
    else if (says === "prompt") {
      // A prompt typed mid-turn carries the running turn's id.
      const isQueued =
        running && this.observation?.state === "working" && signal.ref !== 0 && signal.ref === running.opener.ref;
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
    const unchangedSinceMs = this.observation?.state === state ? this.observation.sinceMs : atMs;
    const sinceMs = state === "working" && running ? running.startedAtMs : unchangedSinceMs;
    this.observation = { state, sinceMs, evidenceMs: atMs, running };
  }
}
