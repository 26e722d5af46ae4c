/**
 * `nem export --kind trace`, in Chrome's trace format, which Perfetto opens. Each chat becomes a process of the trace,
 * and each of the chat's tracks becomes a thread.
 */

import { splitTurnByCause } from "../../core/causes/segments.js";
import { collectTurnFacts } from "../../core/causes/turn-facts.js";
import { nameCall } from "../../core/causes/waterfall.js";
import type { Chat } from "../../core/chat.js";
import type { TimeRange } from "../../core/time/time-range.js";
import { splitIntoAssignments } from "../../core/turns/subagents.js";
import { pairCalls } from "../../core/turns/turn.js";
import type { Scope } from "../scope/scope.js";
import { streamChatEvents } from "../scope/work.js";

export type TraceEvent = { readonly name: string; readonly pid: number; readonly tid?: number } & (Metadata | Duration);

/** Gives a process or a thread of the trace its name. */
type Metadata = { readonly ph: "M"; readonly args: { readonly name: string } };

/** A stretch of time. Its start `ts` and its length `dur` are in microseconds. */
type Duration = { readonly ph: "X"; readonly cat: string; readonly ts: number; readonly dur: number };

type Slice = TimeRange & { readonly name: string };
type Track = { readonly name: string; readonly category: string; readonly slices: readonly Slice[] };

export async function* streamTraceEvents(scope: Scope): AsyncIterable<TraceEvent> {
  // Processes and threads share one counter, since Perfetto treats a thread whose id equals its process's as the
  // main one.
  let lastId = 0;
  for await (const { matched, chat } of streamChatEvents(scope)) {
    const pid = ++lastId;
    const { project, title } = matched.listed;
    yield {
      ph: "M",
      name: "process_name",
      pid,
      args: { name: [project.name, title, chat.id].filter(Boolean).join(" · ") },
    };
    const countedTurns = new Set(matched.listCountedTurns().map(({ ordinal }) => ordinal));
    for (const { name, category, slices } of buildTracks(chat, countedTurns)) {
      for (const [index, lane] of splitIntoLanes(slices).entries()) {
        const tid = ++lastId;
        yield { ph: "M", name: "thread_name", pid, tid, args: { name: index === 0 ? name : `${name} (${index + 1})` } };
        for (const { name, startMs, endMs } of lane)
          yield { ph: "X", name, cat: category, pid, tid, ts: startMs * 1000, dur: (endMs - startMs) * 1000 };
      }
    }
  }
}

function buildTracks(chat: Chat, counted: ReadonlySet<number>): Track[] {
  const turns = collectTurnFacts(chat).filter((_, ordinal) => counted.has(ordinal));
  const isCounted = ({ startMs }: TimeRange): boolean => {
    const ordinal = chat.turns.findLastIndex(({ startedAtMs }) => startedAtMs <= startMs);
    // Work from before the first turn goes with the first turn.
    return counted.has(Math.max(0, ordinal));
  };
  const subagents = [...chat.subagentWork.values()].flatMap((events, index): Track[] => {
    const name = `subagent ${index + 1}`;
    const assignments = splitIntoAssignments(events).map((timesMs) => ({
      name,
      startMs: timesMs[0] ?? 0,
      endMs: timesMs.at(-1) ?? 0,
    }));
    const calls = pairCalls({ events }).map(({ call, endedAtMs }) => ({
      name: nameCall(call),
      startMs: call.atMs,
      endMs: endedAtMs ?? call.atMs,
    }));
    return [
      { name, category: "subagent", slices: assignments.filter(isCounted) },
      { name: `${name} calls`, category: "call", slices: calls.filter(isCounted) },
    ];
  });
  return [
    {
      name: "turns",
      category: "turn",
      slices: turns.map(({ turn }) => ({
        name: `${turn.trigger}: ${turn.outcome}`,
        startMs: turn.startedAtMs,
        endMs: turn.endedAtMs,
      })),
    },
    {
      name: "causes",
      category: "cause",
      slices: turns.flatMap(splitTurnByCause).map(({ cause, startMs, endMs }) => ({ name: cause, startMs, endMs })),
    },
    {
      name: "calls",
      category: "call",
      slices: turns.flatMap(({ calls }) =>
        calls.map(({ call, startMs, endMs }) => ({ name: nameCall(call), startMs, endMs })),
      ),
    },
    ...subagents,
  ];
}

/** Slices on one track must not overlap, so each takes the first lane that is free. */
function splitIntoLanes(slices: readonly Slice[]): Slice[][] {
  const lanes: Slice[][] = [];
  for (const slice of slices.toSorted((a, b) => a.startMs - b.startMs)) {
    const free = lanes.find((lane) => (lane.at(-1)?.endMs ?? 0) <= slice.startMs);
    if (free) free.push(slice);
    else lanes.push([slice]);
  }
  return lanes;
}
