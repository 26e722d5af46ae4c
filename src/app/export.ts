import { groupBy } from "../core/group-by.js";
import { gapBetween } from "../core/roles.js";
import { contains } from "../core/time-range.js";
import { iso, seconds } from "../core/units.js";
import { turnRowsOf } from "../store/chat-rows.js";
import { loadChats } from "../store/load-chats.js";
import { phaseEntries, streamTurns } from "../store/queries.js";
import type { TurnRow } from "../store/schema.js";
import { writtenEtas } from "./eta/written.js";
import { openScope } from "./scope/open-scope.js";
import { SCOPE_OPTIONS } from "./scope/options.js";
import { chatsIn, type Scope } from "./scope/scope.js";
import { stats } from "./stats/stats.js";
import { defineUseCase } from "./use-case.js";

export type Row = Readonly<Record<string, string | number | null>>;

/** Rows that are made as they are read. The store stays open until the last. */
export type Table = { readonly columns: readonly string[]; readonly rows: AsyncIterable<Row> };

type Export = { readonly columns: readonly string[]; rows(scope: Scope): AsyncIterable<Row> };

const EXPORT_KINDS = ["turns", "phases", "chats", "events", "etas"] as const;

export const exportRows = defineUseCase({
  name: "export",
  summary: "Write turns, phases, chats, events or ETAs as CSV",
  options: { kind: { choices: EXPORT_KINDS, describe: "What each row is. By default, a turn" }, ...SCOPE_OPTIONS },
  async run(host, values): Promise<Table> {
    const [kind, scope] = [EXPORTS[values.kind ?? "turns"], await openScope(host, values)];
    async function* rows(): AsyncIterable<Row> {
      try {
        yield* kind.rows(scope);
      } finally {
        await scope.store.close();
      }
    }
    return { columns: kind.columns, rows: rows() };
  },
});

const columns = (names: string): string[] => names.split(" ");

const EXPORTS: Readonly<Record<(typeof EXPORT_KINDS)[number], Export>> = {
  turns: {
    columns: columns(
      "chat project source model started_at duration_s blocked_s trigger outcome tool_calls branch finished",
    ),
    async *rows(scope) {
      const chats = new Map(chatsIn(scope).map((chat) => [chat.id, chat]));
      for await (const turn of streamTurns(scope.store.db, [...chats.keys()], scope.range)) {
        yield {
          ...turnFigures(turn),
          project: chats.get(turn.chat)?.project.name ?? null,
          source: chats.get(turn.chat)?.source ?? null,
        };
      }
    },
  },

  phases: {
    columns: columns("chat project started_at phase entered_at remaining_s"),
    async *rows(scope) {
      const projects = new Map(chatsIn(scope).map(({ id, project }) => [id, project.name]));
      for await (const turn of streamTurns(scope.store.db, [...projects.keys()], scope.range)) {
        for (const { phase, atMs } of turn.finished ? phaseEntries(turn) : []) {
          yield {
            chat: turn.chat,
            project: projects.get(turn.chat) ?? null,
            started_at: iso(turn.started_at_ms),
            phase,
            entered_at: iso(atMs),
            remaining_s: seconds(turn.ended_at_ms - atMs),
          };
        }
      }
    },
  },

  chats: {
    columns: columns(
      "chat project source active_s agent_s human_s clock_s wall_s sessions messages first last turns finished_turns title cost_usd",
    ),
    async *rows(scope) {
      const figures = new Map((await stats(scope, "chat")).groups.map((group) => [group.key, group]));
      for (const { id, project, source, title, cost_usd } of chatsIn(scope)) {
        const group = figures.get(id);
        if (group) yield { chat: id, project: project.name, source, title, cost_usd, ...group };
      }
    },
  },

  events: {
    columns: columns(
      "chat project project_path role timestamp counts_as trigger outcome duration_s finished model branch tool_calls blocked_s",
    ),
    async *rows(scope) {
      const projects = new Map(chatsIn(scope).map(({ id, project }) => [id, project]));
      for await (const chat of loadChats(scope.store.db, [...projects.keys()])) {
        const { name = null, path = null } = projects.get(chat.id) ?? {};
        const [events, turns] = [chat.spanEvents(), groupBy(turnRowsOf(chat), ({ started_at_ms }) => started_at_ms)];
        for (const [index, event] of events.entries()) {
          const { role, atMs } = event;
          const [next, turn] = [events[index + 1], role === "user" ? turns.get(atMs)?.shift() : undefined];
          if (!contains(scope.range, atMs)) continue;
          const counts_as = next ? gapBetween(event, next) : null;
          yield {
            ...(turn && turnFigures(turn)),
            chat: chat.id,
            project: path && name,
            project_path: path,
            role,
            timestamp: iso(atMs),
            counts_as,
          };
        }
      }
    },
  },

  etas: {
    columns: columns("chat project written_at state phase min_s max_s basis actual_s"),
    async *rows(scope) {
      yield* await writtenEtas(scope);
    },
  },
};

function turnFigures(turn: TurnRow): Row {
  return {
    ...turn,
    started_at: iso(turn.started_at_ms),
    duration_s: seconds(turn.duration_ms),
    blocked_s: seconds(turn.blocked_ms),
  };
}
