/**
 * The waits for permission that can be measured. A wait is marked in the transcript, or hooks report both its request
 * and its answer, or it is inferred from a request and the end of the call.
 */

import { groupBy } from "../collections.js";
import type { Annotation, EventOf } from "../events.js";
import type { Draft } from "./drafts.js";
import type { ApprovalWait } from "./turn.js";

type Signal = EventOf<"signal">;

type WaitsByTurn = ReadonlyMap<Draft | undefined, readonly ApprovalWait[]>;

/** A hook and the transcript stamp one moment this far apart at most. */
const STAMP_SLACK_MS = 2000;

/** Each turn's waits. `turns` and `signals` are in order. */
export function findApprovalWaits(
  turns: readonly Draft[],
  signals: readonly Signal[],
  annotations: readonly Annotation[],
): WaitsByTurn {
  const answered = groupByTurn(findAnsweredWaits(signals), turns);
  const recorded: WaitsByTurn = new Map(
    turns.map((turn) => [turn, [...findMarkedWaits(turn, annotations), ...(answered.get(turn) ?? [])]]),
  );
  const requests = matchRequests(recorded, turns, signals);
  const matched = new Set(requests.values());
  const inferred = groupByTurn(inferWaits(signals.filter((signal) => !matched.has(signal))), turns);
  return new Map(
    turns.map((turn) => {
      const waits = (recorded.get(turn) ?? []).map((wait) => startAtRequest(wait, requests.get(wait)));
      return [turn, mergeWaits(waits, inferred.get(turn) ?? [])];
    }),
  );
}

function findTurnAt(atMs: number, turns: readonly Draft[]): Draft | undefined {
  return turns.findLast(({ startedAtMs }) => startedAtMs <= atMs);
}

/** A wait belongs to the turn in which it began. One that began between two turns belongs to none. */
function groupByTurn(waits: readonly ApprovalWait[], turns: readonly Draft[]): WaitsByTurn {
  return groupBy(waits, ({ startMs }) => {
    const turn = findTurnAt(startMs, turns);
    return turn && startMs <= turn.lastStepAtMs ? turn : undefined;
  });
}

function findMarkedWaits(turn: Draft, annotations: readonly Annotation[]): ApprovalWait[] {
  const markers = turn.events.filter((event) => event.kind === "blocked");
  return markers.map((marker) => readMarker(marker, turn, annotations));
}

function readMarker(
  { ref, atMs, forMs, ranMs = 0 }: EventOf<"blocked">,
  { events }: Draft,
  annotations: readonly Annotation[],
): ApprovalWait {
  const approval = ref === 0 ? undefined : events.find((event) => event.kind === "approval" && event.ref === ref);
  const endMs = approval?.atMs ?? atMs - ranMs;
  const hooksMs = annotations.flatMap((one) =>
    one.ref === ref && one.kind === "spent" && one.hook === "PreToolUse" ? (one.forMs ?? 0) : [],
  );
  return { startMs: Math.min(endMs, endMs - forMs + Math.max(0, ...hooksMs)), endMs };
}

/** Some agents' hooks tell when a request was answered. */
function findAnsweredWaits(signals: readonly Signal[]): ApprovalWait[] {
  const askedAtMs = new Map<string | undefined, number>();
  return signals.flatMap(({ says, agent, atMs }) => {
    const startMs = askedAtMs.get(agent);
    if (says === "permission") askedAtMs.set(agent, startMs ?? atMs);
    else askedAtMs.delete(agent);
    return says === "resumed" && startMs ? { startMs, endMs: atMs, isSubagents: agent !== undefined } : [];
  });
}

/** For each recorded wait of the main agent, the request that a hook reported as it began. */
function matchRequests(
  recorded: WaitsByTurn,
  turns: readonly Draft[],
  signals: readonly Signal[],
): Map<ApprovalWait, Signal> {
  const requests = new Map<ApprovalWait, Signal>();
  for (const signal of signals) {
    const { says, agent, tool, atMs } = signal;
    if (says !== "permission" || !tool || agent !== undefined) continue;
    const waits = recorded.get(findTurnAt(atMs, turns)) ?? [];
    const wait = waits.find(
      (one) => !one.isSubagents && !requests.has(one) && one.startMs - STAMP_SLACK_MS <= atMs && atMs < one.endMs,
    );
    if (wait) requests.set(wait, signal);
  }
  return requests;
}

/** A marker counts from the call, and so includes a silent hook. The person was first asked at the request. */
function startAtRequest(wait: ApprovalWait, request: Signal | undefined): ApprovalWait {
  return request ? { ...wait, startMs: Math.max(wait.startMs, request.atMs) } : wait;
}

/** No hook fires on approval, so a wait is what remains of a call, from its request, without its running time. */
function inferWaits(signals: readonly Signal[]): ApprovalWait[] {
  const waits: ApprovalWait[] = [];
  const askedAtMs = new Map<string, number>();
  for (const { says, agent, tool, ranMs, atMs } of signals) {
    const asker = `${agent} ${tool}`;
    if (says === "prompt" || says === "stopped" || says === "resumed") askedAtMs.clear();
    if (says === "permission" && tool) askedAtMs.set(asker, atMs);
    const startMs = askedAtMs.get(asker);
    if (says !== "tool-done" || startMs === undefined) continue;
    const endMs = ranMs === undefined ? startMs : Math.round(atMs - ranMs);
    // A call of the same tool that was already running is not the one that asked.
    if (endMs < startMs) continue;
    askedAtMs.delete(asker);
    if (endMs > startMs) waits.push({ startMs, endMs, isSubagents: agent !== undefined });
  }
  return waits;
}

/** The recorded waits, and those of the inferred ones that are not among them already. */
function mergeWaits(recorded: readonly ApprovalWait[], inferred: readonly ApprovalWait[]): ApprovalWait[] {
  const waits = [...recorded];
  for (const wait of inferred) {
    if (!waits.some((known) => isSameWait(known, wait))) waits.push(wait);
  }
  return waits;
}

function isSameWait(one: ApprovalWait, other: ApprovalWait): boolean {
  const overlaps = one.startMs < other.endMs && other.startMs < one.endMs;
  return overlaps && Math.abs(one.endMs - other.endMs) < STAMP_SLACK_MS;
}
