import type { ChatEvent, EventData, EventOf } from "../events.js";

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
