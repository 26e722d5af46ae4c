import type { ChatEvent, Gap } from "../events.js";
import { isStep } from "../events.js";
import { classifyGap, NO_TURN, type SpanEvent } from "../time/span.js";
import type { Subagents } from "./subagents.js";
import { splitIntoAssignments } from "./subagents.js";
import type { Turn } from "./turn.js";

/** `depth` is +1 where a turn or a subagent's assignment starts, and -1 where it ends. */
type Placed = { role: string; atMs: number; turn: number; gap: Gap | undefined; depth: number };

/**
 * Gives each event the role of who really spoke: a turn opens with `user`, ends with `assistant`, and all between is
 * `tool`. A gap is the agent's while a turn is open or a subagent works. Any other is the person's only if it is the
 * person who ends it.
 */
export function assignRoles(turns: readonly Turn[], subagents: Subagents): SpanEvent[] {
  const placed: Placed[] = [];
  const place = (role: string, atMs: number, turn: number, depth = 0): void =>
    void placed.push({ role, atMs, turn, gap: undefined, depth });
  for (const [turn, { startedAtMs, endedAtMs, events }] of turns.entries()) {
    const timesMs: number[] = [];
    for (const event of events) if (isStep(event)) timesMs.push(Math.max(event.atMs, startedAtMs));
    // The turn's end stands for its last event, unless a subagent's came later.
    if (timesMs.sort((a, b) => a - b).at(-1) === endedAtMs) timesMs.pop();
    place("user", startedAtMs, turn, 1);
    for (const atMs of timesMs) place("tool", atMs, turn);
    place("assistant", endedAtMs, turn, -1);
  }
  for (const timesMs of turns.length > 0 ? [...subagents.values()].flatMap(splitIntoAssignments) : []) {
    for (const [index, atMs] of timesMs.entries())
      place("tool", atMs, NO_TURN, Number(index === 0) - Number(index === timesMs.length - 1));
  }
  placed.sort((a, b) => a.atMs - b.atMs);

  let depth = 0;
  let turn = 0;
  for (const [index, event] of placed.entries()) {
    if (event.turn === NO_TURN) event.turn = turn;
    else if (event.role === "user") turn = event.turn;
    depth += event.depth;
    const next = placed[index + 1];
    const isPersonNext = next?.role === "user" && turns[next.turn]?.trigger !== "automatic";
    if (next) event.gap = depth > 0 ? "agent" : isPersonNext ? "human" : "none";
  }
  return giveWaitsToVisits(placed, turns);
}

/** A table's rows all count, with the roles that it gives. Those before its first turn belong to that turn. */
export function keepTableRoles(events: readonly ChatEvent[], turns: readonly Turn[]): SpanEvent[] {
  let turn = turns.length > 0 ? 0 : NO_TURN;
  const given = events.map(({ kind, atMs, stated }): SpanEvent => {
    while ((turns[turn + 1]?.startedAtMs ?? Infinity) <= atMs) turn++;
    return { role: kind === "prompt" ? "user" : kind === "reply" ? "assistant" : "tool", atMs, turn, gap: stated?.gap };
  });
  return giveWaitsToVisits(given, turns);
}

/** A wait belongs to the turn before it, unless the next starts somewhere else: the person then wrote for that project. */
function giveWaitsToVisits(events: SpanEvent[], turns: readonly Turn[]): SpanEvent[] {
  if (turns.every(({ opener }) => !opener.location && !opener.withheld)) return events;
  const whereabouts = turns.map(({ opener }) => opener.withheld ?? opener.location?.project);
  for (const [index, event] of events.entries()) {
    const next = events[index + 1];
    const isWait = next?.role === "user" && classifyGap(event, next) !== "agent";
    if (isWait && whereabouts[next.turn] !== whereabouts[event.turn]) event.gapTurn = next.turn;
  }
  return events;
}
