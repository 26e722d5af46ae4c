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

/** Models and versions follow one another within an agent, so one of them can be newer than another. */
export function isOfOneAgent(by: SideKind): boolean {
  return by === "model" || by === "version";
}

/** Every side that the turns have, the one with the most turns first. */
export function listSides(turns: readonly SideTurn[], by: SideKind): NamedSide[] {
  const candidates: NamedSide[] = [];
  for (const [name, sideTurns] of groupBy(turns, (turn) => turn[by])) {
    if (name !== null) candidates.push({ name, turns: sideTurns });
  }
  return candidates.sort((a, b) => b.turns.length - a.turns.length);
}

/** The newest first: a version by its number, and a model by when it was first used. */
export function sortByAge(sides: readonly NamedSide[], by: SideKind): NamedSide[] {
  const firstMs = ({ turns }: NamedSide): number => turns[0]?.started_at_ms ?? 0;
  if (by !== "version") return sides.toSorted((a, b) => firstMs(b) - firstMs(a));
  // A release and its pre-releases, such as 1.2.0-alpha.1, are ordered by when they were first used.
  const readRelease = ({ name }: NamedSide): string => name.replace(/-.*/, "");
  return sides.toSorted(
    (a, b) => readRelease(b).localeCompare(readRelease(a), "en", { numeric: true }) || firstMs(b) - firstMs(a),
  );
}

/** The models or versions that are newer than both sides, the newest first. */
export function listNewerNames(turns: readonly SideTurn[], by: SideKind, sides: readonly NamedSide[]): string[] {
  if (!isOfOneAgent(by)) return [];
  const names = sortByAge(listSides(keepComparable(turns, by), by), by).map(({ name }) => name);
  return names.slice(0, Math.min(...sides.map(({ name }) => names.indexOf(name))));
}

/** Versions of different agents cannot be compared, so this keeps the most used agent that has two. */
function keepComparable(turns: readonly SideTurn[], by: SideKind): readonly SideTurn[] {
  if (by !== "version") return turns;
  return listSides(turns, "source").find((agent) => listSides(agent.turns, by).length > 1)?.turns ?? [];
}

const MOST_NAMES_IN_ERROR = 12;

/** The sides that `between` names or, without it, the two that have the most turns, the earlier one first. */
export function chooseSides(
  turns: readonly SideTurn[],
  by: SideKind,
  between: readonly string[] | undefined,
): [NamedSide, NamedSide] {
  const candidates = listSides(turns, by);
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
    : listSides(keepComparable(turns, by), by)
        .slice(0, 2)
        .sort((one, other) => medianStartMs(one) - medianStartMs(other));
  if (!a || !b) {
    const lack = names.length > 1 ? "no one agent has two versions" : `there are not two ${by}s`;
    throw new Failure(`${lack} to compare here. Found: ${knownNames || "none"}. Try another --by, or --at DATE.`);
  }

  const inA = new Set(a.turns);
  if (b.turns.some((turn) => inA.has(turn)))
    throw new UsageError(`--between (${between?.join(" ")}) names one ${by} twice. There are: ${knownNames}`);
  return [a, b];
}

function medianStartMs({ turns }: NamedSide): number {
  return turns[Math.floor(turns.length / 2)]?.started_at_ms ?? 0;
}
