/** The waits for permission that can be measured. */

import type { Annotation, EventOf } from "./events.js";
import type { Turn, Wait } from "./turns.js";

/** A hook and the transcript stamp one moment this far apart at most. */
const STAMP_SLACK_MS = 2000;

export function addPermissionWaits(
  turns: readonly Turn[],
  signals: readonly EventOf<"signal">[],
  annotations: readonly Annotation[],
): void {
  for (const turn of turns) {
    for (const event of turn.events)
      if (event.kind === "blocked") turn.waits.push(markedWait(event, turn, annotations));
  }
  const [askedAtMs, matched] = [new Map<string, number>(), new Set<Wait>()];
  const turnAt = (atMs: number): Turn | undefined => turns.findLast(({ startedAtMs }) => startedAtMs <= atMs);
  for (const wait of answeredWaits(signals)) {
    const turn = turnAt(wait.startMs);
    if (turn && wait.startMs <= turn.endedAtMs) turn.waits.push(wait);
  }
  for (const { says, agent, tool, ranMs, atMs } of signals) {
    const asker = `${agent} ${tool}`;
    const fromMs = askedAtMs.get(asker);
    if (says === "prompt" || says === "stopped" || says === "resumed") askedAtMs.clear();
    if (says === "permission" && tool) {
      const marked = turnAt(atMs)?.waits.find(
        (wait) => !wait.isSubagents && !matched.has(wait) && wait.startMs - STAMP_SLACK_MS <= atMs && atMs < wait.endMs,
      );
      if (!marked || agent !== undefined) askedAtMs.set(asker, atMs);
      else {
        // A marker counts from the call, and so includes a silent hook. The person was first asked now.
        marked.startMs = Math.max(marked.startMs, atMs);
        matched.add(marked);
      }
    }
    if (says !== "tool-done" || fromMs === undefined) continue;
    // No hook fires on approval: the wait is what remains of the call without its running time.
    const endMs = ranMs === undefined ? fromMs : Math.round(atMs - ranMs);
    // A call of the same tool that was already running is not the one that asked.
    if (endMs < fromMs) continue;
    askedAtMs.delete(asker);
    const turn = turnAt(fromMs);
    const isMarked = turn?.waits.some(
      (wait) => Math.abs(wait.endMs - endMs) < STAMP_SLACK_MS && wait.startMs < endMs && fromMs < wait.endMs,
    );
    if (turn && fromMs <= turn.endedAtMs && endMs > fromMs && !isMarked)
      turn.waits.push({ startMs: fromMs, endMs, isSubagents: agent !== undefined });
  }
}

/** Some agents' hooks tell when a request was answered. */
function answeredWaits(signals: readonly EventOf<"signal">[]): Wait[] {
  const askedAtMs = new Map<string | undefined, number>();
  return signals.flatMap(({ says, agent, atMs }) => {
    const startMs = askedAtMs.get(agent);
    if (says === "permission") askedAtMs.set(agent, startMs ?? atMs);
    else askedAtMs.delete(agent);
    return says === "resumed" && startMs ? { startMs, endMs: atMs, isSubagents: agent !== undefined } : [];
  });
}

function markedWait(
  { ref, atMs, forMs, ranMs = 0 }: EventOf<"blocked">,
  { events }: Turn,
  annotations: readonly Annotation[],
): Wait {
  const approval = ref === 0 ? undefined : events.find((event) => event.kind === "approval" && event.ref === ref);
  const endMs = approval?.atMs ?? atMs - ranMs;
  const hooksMs = annotations.flatMap((one) =>
    one.ref === ref && one.kind === "spent" && one.hook === "PreToolUse" ? (one.forMs ?? 0) : [],
  );
  return { startMs: Math.min(endMs, endMs - forMs + Math.max(0, ...hooksMs)), endMs };
}
