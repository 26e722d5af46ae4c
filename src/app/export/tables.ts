import { noCauses, SPLIT_COLUMNS, splitOf } from "../../core/causes/causes.js";
import { groupBy } from "../../core/group-by.js";
import { gapBetween } from "../../core/roles.js";
import { ALL_TIME } from "../../core/time-range.js";
import { iso, seconds } from "../../core/units.js";
import { callRowsOf } from "../../store/call-rows.js";
import { turnRowsOf } from "../../store/chat-rows.js";
import { loadChats } from "../../store/load-chats.js";
import { phaseEntries, streamTurns } from "../../store/queries.js";
import type { TurnRow } from "../../store/schema.js";
import { commitsIn } from "../commits.js";
import { repliedGuesses, writtenEtas } from "../eta/written.js";
import { causesOfTurns } from "../profile/timelines.js";
import { runs } from "../runs/runs.js";
import { chatsIn, countsTurn, keepsTurn, type Scope } from "../scope/scope.js";
import { stats } from "../stats/stats.js";
import { timeline } from "../timeline.js";

export type Row = Readonly<Record<string, string | number | boolean | null>>;

type Export = { readonly columns: readonly string[]; rows(scope: Scope): AsyncIterable<Row> };

export const TABLE_KINDS = [
  "turns",
  "phases",
  "chats",
  "sessions",
  "days",
  "calls",
  "commits",
  "runs",
  "events",
  "etas",
] as const;

const columns = (names: string): string[] => names.split(" ");

export const TABLES: Readonly<Record<(typeof TABLE_KINDS)[number], Export>> = {
  turns: {
    columns: [
      ...columns(
        "chat project source model started_at duration_s blocked_s trigger outcome tool_calls branch finished version",
      ),
      ...SPLIT_COLUMNS,
    ],
    async *rows(scope) {
      const chats = new Map(chatsIn(scope).map((chat) => [chat.id, chat]));
      // A turn's row is whole, like its duration, where the range cuts it.
      const causes = await causesOfTurns({ ...scope, range: ALL_TIME }, [...chats.values()]);
      for await (const turn of streamTurns(scope.store.db, [...chats.keys()], scope.range)) {
        if (!keepsTurn(scope, turn.chat, turn.ordinal, turn.started_at_ms)) continue;
        yield {
          ...turnFigures(turn),
          ...splitOf(causes.get(turn.chat)?.[turn.ordinal] ?? noCauses()),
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
        if (!turn.finished || !keepsTurn(scope, turn.chat, turn.ordinal, turn.started_at_ms)) continue;
        for (const { phase, atMs } of phaseEntries(turn)) {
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

  sessions: {
    columns: columns("chat project source title branch first last active_s agent_s human_s wall_s messages"),
    async *rows(scope) {
      yield* (await timeline(scope)).sessions;
    },
  },

  days: {
    columns: columns("day active_s agent_s human_s clock_s sessions chats turns finished_turns first last"),
    async *rows(scope) {
      for (const { key, project: _, ...figures } of (await stats(scope, "day")).groups) yield { day: key, ...figures };
    },
  },

  calls: {
    columns: columns("chat project tool started_at duration_s failed command ran_s approval_s"),
    async *rows(scope) {
      const projects = new Map(chatsIn(scope).map(({ id, project }) => [id, project.name]));
      for await (const chat of loadChats(scope.store.db, [...projects.keys()])) {
        for (const call of callRowsOf(chat).filter(({ turn, started_at_ms }) =>
          countsTurn(scope, chat.id, turn, started_at_ms),
        )) {
          yield {
            ...call,
            project: projects.get(chat.id) ?? null,
            started_at: iso(call.started_at_ms),
            duration_s: seconds(call.duration_ms),
            ran_s: seconds(call.ran_ms),
            approval_s: seconds(call.approval_ms),
          };
        }
      }
    },
  },

  commits: {
    columns: columns("sha chat project branch committed_at active_s pr agent_s human_s client subject"),
    async *rows(scope) {
      yield* await commitsIn(scope);
    },
  },

  runs: {
    columns: columns(
      "name chat project started_at ended_at duration_s exit_code verdict checked cost_usd usual_s commits source confidence rerun evidence",
    ),
    async *rows(scope) {
      yield* (await runs(scope)).runs;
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
          if (!countsTurn(scope, chat.id, event.part, atMs)) continue;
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
    columns: columns("chat project written_at state phase min_s max_s basis actual_s guess_s"),
    async *rows(scope) {
      const etas = [...(await writtenEtas(scope)), ...(await repliedGuesses(scope))];
      yield* etas.sort((a, b) => Date.parse(a.written_at) - Date.parse(b.written_at));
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
