import type { EventOf } from "./events.js";
import type { Turn } from "./turns.js";

/** A hook and the transcript stamp one result this far apart at most. */
const SAME_RESULT_MS = 2000;

/** Adds to their turns the permission waits that hooks saw and the transcript does not mark. */
export function addPermissionWaits(turns: readonly Turn[], signals: readonly EventOf<"signal">[]): void {
  const askedAtMs = new Map<string, number>();
  for (const { says, agent, tool, ranMs, key, atMs } of signals) {
    const asker = `${agent} ${tool}`;
    const fromMs = askedAtMs.get(asker);
    if (says === "prompt" || says === "stopped") askedAtMs.clear();
    if (says === "permission" && tool) askedAtMs.set(asker, atMs);
    if (says !== "tool-done" || fromMs === undefined) continue;
    // No hook fires on approval: the wait is what remains of the call without its running time.
    const forMs = ranMs === undefined ? 0 : Math.round(atMs - ranMs - fromMs);
    // A call of the same tool that was already running is not the one that asked.
    if (forMs < 0) continue;
    askedAtMs.delete(asker);
    const turn = turns.findLast(({ startedAtMs }) => startedAtMs <= fromMs);
    const isMarked = turn?.events.some(
      (event) => event.kind === "blocked" && Math.abs(event.atMs - atMs) < SAME_RESULT_MS,
    );
    if (turn && fromMs <= turn.endedAtMs && forMs > 0 && !isMarked)
      turn.events.push({ kind: "blocked", forMs, key, atMs, ref: 0 });
  }
}
