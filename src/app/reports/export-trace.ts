/** Chrome's trace format, which Perfetto opens. A chat is a process, and each of its tracks a thread. */

import { splitTurnByCause } from "../../core/causes/segments.js";
import { collectTurnFacts } from "../../core/causes/turn-facts.js";
import { nameCall } from "../../core/causes/waterfall.js";
import type { Chat } from "../../core/chat.js";
import type { TimeRange } from "../../core/time/range.js";
import { splitIntoAssignments } from "../../core/turns/subagents.js";
import { pairCalls } from "../../core/turns/turn.js";
import type { Scope } from "../scope/scope.js";
import { streamChatEvents } from "../scope/work.js";

export type TraceEvent = { readonly name: string; readonly pid: number; readonly tid?: number } & (
  | { readonly ph: "M"; readonly args: { readonly name: string } }
  /** In microseconds. */
  | { readonly ph: "X"; readonly cat: string; readonly ts: number; readonly dur: number }
);

type Slice = TimeRange & { readonly name: string };
type Track = { readonly name: string; readonly category: string; readonly slices: readonly Slice[] };

export async function* streamTraceEvents(scope: Scope): AsyncIterable<TraceEvent> {
  // Perfetto takes a thread that has its process's number for the main one, so no number is used twice.
  let made = 0;
  for await (const { matched, chat } of streamChatEvents(scope)) {
    const pid = ++made;
    const { project, title } = matched.listed;
    yield {
      ph: "M",
      name: "process_name",
      pid,
      args: { name: [project.name, title, chat.id].filter(Boolean).join(" · ") },
    };
    for (const { name, category, slices } of tracksOf(
      chat,
      new Set(matched.listCountedTurns().map(({ ordinal }) => ordinal)),
    )) {
      for (const [index, lane] of lanesOf(slices).entries()) {
        const tid = ++made;
        yield { ph: "M", name: "thread_name", pid, tid, args: { name: index === 0 ? name : `${name} (${index + 1})` } };
        for (const { name, startMs, endMs } of lane)
          yield { ph: "X", name, cat: category, pid, tid, ts: startMs * 1000, dur: (endMs - startMs) * 1000 };
      }
    }
  }
}

function tracksOf(chat: Chat, counted: ReadonlySet<number>): Track[] {
  const turns = collectTurnFacts(chat).filter((_, ordinal) => counted.has(ordinal));
  const isCounted = ({ startMs }: TimeRange): boolean => {
    const ordinal = Math.max(
      0,
      chat.turns.findLastIndex(({ startedAtMs }) => startedAtMs <= startMs),
    );
    return counted.has(ordinal);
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
function lanesOf(slices: readonly Slice[]): Slice[][] {
  const lanes: Slice[][] = [];
  for (const slice of slices.toSorted((a, b) => a.startMs - b.startMs)) {
    const free = lanes.find((lane) => (lane.at(-1)?.endMs ?? 0) <= slice.startMs);
    if (free) free.push(slice);
    else lanes.push([slice]);
  }
  return lanes;
}
