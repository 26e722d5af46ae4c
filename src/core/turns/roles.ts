/** Makes the events of a span from a chat's turns: who really spoke at each moment, and whose time each gap is. */

import type { ChatEvent, Gap } from "../events.js";
import { isStep } from "../events.js";
import { classifyGap, NO_TURN, type SpanEvent } from "../time/span.js";
import type { Subagents } from "./subagents.js";
import { splitIntoAssignments } from "./subagents.js";
import type { Turn } from "./turn.js";

/**
 * A span event in the making. `depthChange` is +1 where a turn or a subagent's assignment starts, and -1 where one
 * ends.
 */
type RoleEvent = { role: string; atMs: number; turn: number; gap: Gap | undefined; depthChange: number };

/**
 * Gives each event the role of who really spoke: a turn opens with `user`, ends with `assistant`, and all between is
 * `tool`. A gap is the agent's while a turn is open or a subagent works. Any other gap is the person's only if it is
 * the person who ends it.
 */
export function assignRoles(turns: readonly Turn[], subagents: Subagents): SpanEvent[] {
  if (turns.length === 0) return [];
  const events: RoleEvent[] = [];
  for (const [index, turn] of turns.entries()) addTurnEvents(events, turn, index);
  for (const work of subagents.values()) addSubagentEvents(events, work);
  events.sort((a, b) => a.atMs - b.atMs);

  // How many turns and assignments are open.
  let depth = 0;
  let latestTurn = 0;
  for (const [index, event] of events.entries()) {
    if (event.turn === NO_TURN) event.turn = latestTurn;
    else if (event.role === "user") latestTurn = event.turn;
    depth += event.depthChange;

    const next = events[index + 1];
    if (!next) break;
    if (depth > 0) event.gap = "agent";
    else if (next.role === "user" && turns[next.turn]?.trigger !== "automatic") event.gap = "human";
    else event.gap = "none";
  }
  return giveWaitsToVisits(events, turns);
}

function addTurnEvents(all: RoleEvent[], { startedAtMs, endedAtMs, events }: Turn, turn: number): void {
  const stepTimesMs: number[] = [];
  for (const event of events) {
    if (isStep(event)) stepTimesMs.push(Math.max(event.atMs, startedAtMs));
  }
  stepTimesMs.sort((a, b) => a - b);
  // The last step is the turn's end, and is added as that, unless a subagent worked on after it.
  if (stepTimesMs.at(-1) === endedAtMs) stepTimesMs.pop();

  all.push({ role: "user", atMs: startedAtMs, turn, gap: undefined, depthChange: 1 });
  for (const atMs of stepTimesMs) all.push({ role: "tool", atMs, turn, gap: undefined, depthChange: 0 });
  all.push({ role: "assistant", atMs: endedAtMs, turn, gap: undefined, depthChange: -1 });
}

function addSubagentEvents(all: RoleEvent[], work: readonly ChatEvent[]): void {
  for (const timesMs of splitIntoAssignments(work)) {
    for (const [index, atMs] of timesMs.entries()) {
      let depthChange = 0;
      if (index === 0) depthChange++;
      if (index === timesMs.length - 1) depthChange--;
      all.push({ role: "tool", atMs, turn: NO_TURN, gap: undefined, depthChange });
    }
  }
}

/**
 * Makes span events from an imported table. Every row counts, with the role that the table gives it. Rows before the
 * first turn belong to that turn.
 */
export function keepTableRoles(events: readonly ChatEvent[], turns: readonly Turn[]): SpanEvent[] {
  let turn = turns.length > 0 ? 0 : NO_TURN;
  const given = events.map(({ kind, atMs, stated }): SpanEvent => {
    while ((turns[turn + 1]?.startedAtMs ?? Infinity) <= atMs) turn++;
    return { role: toTableRole(kind), atMs, turn, gap: stated?.gap };
  });
  return giveWaitsToVisits(given, turns);
}

function toTableRole(kind: ChatEvent["kind"]): string {
  if (kind === "prompt") return "user";
  return kind === "reply" ? "assistant" : "tool";
}

/**
 * Reassigns the waits between turns in different projects. A wait normally belongs to the turn before it. If the next
 * turn starts in another project, the wait goes to that turn, since the person was writing its prompt.
 */
function giveWaitsToVisits(events: SpanEvent[], turns: readonly Turn[]): SpanEvent[] {
  if (turns.every(({ opener }) => !opener.location && !opener.withheld)) return events;
  // All withheld turns count as one project, and the chat's own project is undefined.
  const projectByTurn = turns.map(({ opener }) => opener.withheld ?? opener.location?.project);
  for (const [index, event] of events.entries()) {
    const next = events[index + 1];
    const isWait = next?.role === "user" && classifyGap(event, next) !== "agent";
    if (isWait && projectByTurn[next.turn] !== projectByTurn[event.turn]) event.gapTurn = next.turn;
  }
  return events;
}
