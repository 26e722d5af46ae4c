import { groupBy } from "../../../core/collections.js";
import { matchTypedName } from "../../../core/filters.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import type { TurnRow } from "../../../store/schema.js";
import { getClient, type ListedChat } from "../../scope/history.js";
import { readTimeOption } from "../../scope/options.js";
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

/** Its turns are in time order. */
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

/** With no names, the two that have the most turns, the earlier first. */
export function chooseSides(
  turns: readonly SideTurn[],
  by: SideKind,
  between: readonly string[] | undefined,
): [NamedSide, NamedSide] {
  const all = [...groupBy(turns, (turn) => turn[by])]
    .flatMap(([name, own]) => (name === null ? [] : { name, turns: own }))
    .sort((a, b) => b.turns.length - a.turns.length);
  const names = all.map(({ name }) => name);
  const sideNamed = (typed: string): NamedSide => {
    const meant = matchTypedName(typed, names);
    if (meant.length === 0)
      throw new Failure(`no turn here has the ${by} ${typed}. There are: ${names.slice(0, 12).join(", ") || "none"}`);
    const name = meant.length === 1 ? meant.join() : `*${typed}*`;
    return { name, turns: turns.filter((turn) => meant.includes(turn[by] ?? "")) };
  };
  const middleMs = (side: NamedSide): number => side.turns[side.turns.length >> 1]?.started_at_ms ?? 0;
  const [a, b] = between
    ? between.map(sideNamed)
    : all.slice(0, 2).sort((one, other) => middleMs(one) - middleMs(other));
  if (!a || !b)
    throw new Failure(
      `there are not two of ${by} to compare here, only: ${names.join() || "none"}. Try another --by, or --at DATE.`,
    );
  const inA = new Set(a.turns);
  if (b.turns.some((turn) => inA.has(turn)))
    throw new UsageError(
      `--between (${between?.join(" ")}) names one ${by} twice. There are: ${names.slice(0, 12).join(", ")}`,
    );
  return [a, b];
}
