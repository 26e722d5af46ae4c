/** `nem export`: where the rows of each `--kind` come from. `columns.ts` has their columns. */

import { iso, seconds } from "../../core/time/json-units.js";
import { classifyGap } from "../../core/time/span.js";
import { keepFirstEntries } from "../../core/turns/phases.js";
import { type PublicTurn, streamCalls, streamTurns } from "../../store/queries/views.js";
import { readPhaseChanges } from "../../store/queries/work.js";
import { listEtaOutcomes, listGuessOutcomes } from "../forecasts/eta/outcomes.js";
import { reportRuns } from "../runs/runs.js";
import { openScope } from "../scope/open-scope.js";
import { SCOPE_OPTIONS } from "../scope/options.js";
import type { FlatRow } from "../scope/report.js";
import { deriveDetailsAndSelect, type Scope, toSelection } from "../scope/scope.js";
import { compareKeys } from "../scope/tally.js";
import { streamChatEvents, streamCountedTurns, streamShownTurns } from "../scope/work.js";
import { defineUseCase } from "../use-case.js";
import { listChatFigures } from "./chats.js";
import { EXPORT_TABLES, TABLE_KINDS, type TableKind } from "./columns.js";
import { listCommitFigures } from "./commits.js";
import { streamTraceEvents, type TraceEvent } from "./export-trace.js";
import { computeStats } from "./stats.js";
import { listTimelineSessions } from "./timeline.js";

/**
 * An export, whose rows or trace events are made as they are read. The store stays open until the last has been read.
 */
export type Exported =
  | { readonly columns: readonly string[]; readonly rows: AsyncIterable<FlatRow> }
  | { readonly trace: AsyncIterable<TraceEvent> };

export const exportRows = defineUseCase({
  name: "export",
  summary: "Write turns, calls, days and more as CSV, or a trace for Perfetto",
  options: {
    kind: { choices: [...TABLE_KINDS, "trace"], describe: "What each row is. By default, a turn" },
    ...SCOPE_OPTIONS,
  },
  async run(host, { kind = "turns", ...values }): Promise<Exported> {
    const scope = await openScope(host, values);
    async function* closeStoreAfter<Part>(parts: AsyncIterable<Part>): AsyncIterable<Part> {
      try {
        yield* parts;
      } finally {
        await scope.store.close();
      }
    }
    return kind === "trace"
      ? { trace: closeStoreAfter(streamTraceEvents(scope)) }
      : { columns: Object.keys(EXPORT_TABLES[kind].columns), rows: closeStoreAfter(ROWS[kind](scope)) };
  },
});

const ROWS: Readonly<Record<TableKind, (scope: Scope) => AsyncIterable<FlatRow>>> = {
  turns: streamShownTurns,
  phases: streamPhaseRows,
  events: streamEventRows,
  async *chats(scope) {
    yield* (await listChatFigures(scope)).chats;
  },
  async *sessions(scope) {
    yield* await listTimelineSessions(scope);
  },
  async *days(scope) {
    for (const { key, project: _, ...figures } of (await computeStats(scope, "day")).groups)
      yield { day: key, ...figures };
  },
  async *calls(scope) {
    yield* streamCalls(scope.store.db, await deriveDetailsAndSelect(scope));
  },
  async *commits(scope) {
    yield* await listCommitFigures(scope);
  },
  async *runs(scope) {
    for (const run of (await reportRuns(scope)).runs) yield { ...run, note: run.note?.evidence ?? null };
  },
  async *etas(scope) {
    const etas = [...(await listEtaOutcomes(scope)), ...(await listGuessOutcomes(scope))];
    yield* etas.sort((a, b) => Date.parse(a.written_at) - Date.parse(b.written_at));
  },
};

/** A row for the first time that each finished turn entered each phase. */
async function* streamPhaseRows(scope: Scope): AsyncIterable<FlatRow> {
  const finished = [];
  for await (const { chat, turns } of streamCountedTurns(scope, ["started_at_ms", "ended_at_ms", "finished", "phases"]))
    for (const turn of turns) if (turn.finished) finished.push({ chat: chat.id, turn });
  finished.sort((a, b) => a.turn.started_at_ms - b.turn.started_at_ms || compareKeys(a.chat, b.chat));

  for (const { chat, turn } of finished) {
    for (const { phase, atMs } of keepFirstEntries(readPhaseChanges(turn))) {
      yield {
        chat,
        project: turn.project.name,
        started_at: iso(turn.started_at_ms),
        phase,
        entered_at: iso(atMs),
        remaining_s: seconds(turn.ended_at_ms - atMs),
      };
    }
  }
}

/** A row for each event that spans are measured from. The event that opens a turn also has that turn's columns. */
async function* streamEventRows(scope: Scope): AsyncIterable<FlatRow> {
  const selection = toSelection(scope);
  for await (const { matched, chat } of streamChatEvents(scope)) {
    const unopened = new Map<number, PublicTurn>();
    for await (const turn of streamTurns(scope.store.db, { ...selection, chats: [chat.id] }))
      unopened.set(turn.ordinal, turn);

    const events = chat.spanEvents();
    for (const [index, event] of events.entries()) {
      const project = matched.projectAt(event.turn, event.atMs);
      if (!project) continue;
      const timestamp = iso(event.atMs);
      const turn = unopened.get(event.turn);
      const opensTurn = event.role === "user" && turn?.started_at === timestamp;
      if (opensTurn) unopened.delete(event.turn);
      const next = events[index + 1];
      yield {
        ...(opensTurn ? turn : {}),
        chat: chat.id,
        project: project.path && project.name,
        project_path: project.path,
        role: event.role,
        timestamp,
        counts_as: next ? classifyGap(event, next) : null,
      };
    }
  }
}
