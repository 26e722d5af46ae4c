/**
 * Divides a scope's turns into the two sides of `nem compare`: at a date, or by model, version, agent, project or
 * client.
 */

import { groupBy } from "../../../core/collections.js";
import { matchTypedName } from "../../../core/filters.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import type { TurnRow } from "../../../store/schema.js";
import { readTimeOption } from "../../scope/date-range.js";
import { getClient, type ListedChat } from "../../scope/history.js";
import type { Scope } from "../../scope/scope.js";
import { streamCountedTurns } from "../../scope/work.js";

export const SIDE_KINDS = ["model", "version", "source", "project", "client"] as const;
export type SideKind = (typeof SIDE_KINDS)[number];

const COLUMNS = ["started_at_ms", "duration_ms", "finished", "tool_calls", "model", "version"] as const;

export type SideTurn = Pick<TurnRow, "ordinal" | (typeof COLUMNS)[number]> & {
  readonly chat: ListedChat;
  readonly source: string;
  readonly project: string;
  readonly client: string | null;
};

/** One side of a comparison, with its turns in time order. */
export type NamedSide = { readonly name: string; readonly turns: readonly SideTurn[] };

export async function listSideTurns(scope: Scope): Promise<SideTurn[]> {
  const all: SideTurn[] = [];
  for await (const { chat, turns } of streamCountedTurns(scope, COLUMNS))
    for (const { project, ...turn } of turns)
      all.push({
        ...turn,
        chat,
        source: chat.source,
        project: project.name,
        client: getClient(scope.history, project),
      });
  return all.sort((a, b) => a.started_at_ms - b.started_at_ms);
}

export function splitSidesAtDate(
  turns: readonly SideTurn[],
  typed: string,
  { calendar, nowMs }: Scope,
): [NamedSide, NamedSide] {
  const atMs = readTimeOption("--at", typed, calendar, nowMs).startMs;
  const label = calendar.label(atMs, "yyyy-MM-dd HH:mm").replace(" 00:00", "");
  return [
    { name: `before ${label}`, turns: turns.filter(({ started_at_ms }) => started_at_ms < atMs) },
    { name: `from ${label}`, turns: turns.filter(({ started_at_ms }) => started_at_ms >= atMs) },
  ];
}

const MOST_NAMES_IN_ERROR = 12;

/** The sides that `between` names or, without it, the two that have the most turns, the earlier one first. */
export function chooseSides(
  turns: readonly SideTurn[],
  by: SideKind,
  between: readonly string[] | undefined,
): [NamedSide, NamedSide] {
  const candidates: NamedSide[] = [];
  for (const [name, sideTurns] of groupBy(turns, (turn) => turn[by])) {
    if (name !== null) candidates.push({ name, turns: sideTurns });
  }
  candidates.sort((a, b) => b.turns.length - a.turns.length);
  const names = candidates.map(({ name }) => name);
  const knownNames = names.slice(0, MOST_NAMES_IN_ERROR).join(", ");

  const findSide = (typed: string): NamedSide => {
    const matches = matchTypedName(typed, names);
    if (matches.length === 0)
      throw new Failure(`no turn here has the ${by} ${typed}. There are: ${knownNames || "none"}`);
    const name = matches.length === 1 ? matches.join() : `*${typed}*`;
    return { name, turns: turns.filter((turn) => matches.includes(turn[by] ?? "")) };
  };
  const [a, b] = between
    ? between.map(findSide)
    : candidates.slice(0, 2).sort((one, other) => medianStartMs(one) - medianStartMs(other));
  if (!a || !b)
    throw new Failure(
      `there are not two of ${by} to compare here, only: ${names.join() || "none"}. Try another --by, or --at DATE.`,
    );

  const inA = new Set(a.turns);
  if (b.turns.some((turn) => inA.has(turn)))
    throw new UsageError(`--between (${between?.join(" ")}) names one ${by} twice. There are: ${knownNames}`);
  return [a, b];
}

function medianStartMs({ turns }: NamedSide): number {
  return turns[Math.floor(turns.length / 2)]?.started_at_ms ?? 0;
}
