/** What else differs between two sides, and so may be the real cause of a difference. */

import { groupBy } from "../../../core/collections.js";
import { percent } from "../../../core/numbers.js";
import { FEWEST_CHATS, sum } from "../../../core/statistics.js";
import type { NamedSide, SideKind, SideTurn } from "./sides.js";

/** Two sides with less than this in common differ. */
const ALIKE = 0.7;

export function listSideWarnings(a: NamedSide, b: NamedSide, by: SideKind | "date"): string[] {
  const few = [a, b].filter(({ turns }) => new Set(turns.map(({ chat }) => chat)).size < FEWEST_CHATS);
  const warnings = few.map(
    ({ name }) => `The side "${name}" has fewer than ${FEWEST_CHATS} chats, which is too few to tell.`,
  );
  if (a.turns.length === 0 || b.turns.length === 0) return warnings;
  const check = (what: string, shared: number, advice: string): void => {
    if (shared < ALIKE)
      warnings.push(`The sides differ in ${what}: they overlap by only ${percent(shared)}. ${advice}`);
  };
  if (by !== "project" && by !== "client")
    check(
      "project",
      sharedBy(a, b, ({ project }) => project),
      "Name one project to rule that out.",
    );
  if (by !== "date") check("period", Math.min(shareDuring(a, b), shareDuring(b, a)), "The work may have changed too.");
  if (by !== "model" && by !== "source")
    check(
      "model",
      sharedBy(a, b, ({ model }) => model),
      "Add --model to rule that out.",
    );
  return warnings;
}

function sharedBy(a: NamedSide, b: NamedSide, keyOf: (turn: SideTurn) => string | null): number {
  const inB = groupBy(b.turns, keyOf);
  return sum(
    [...groupBy(a.turns, keyOf)].map(([key, { length }]) =>
      Math.min(length / a.turns.length, (inB.get(key)?.length ?? 0) / b.turns.length),
    ),
  );
}

/** The share of one side's turns that lie between the other's first and last. */
function shareDuring({ turns }: NamedSide, other: NamedSide): number {
  const [firstMs = 0, lastMs = 0] = [other.turns[0]?.started_at_ms, other.turns.at(-1)?.started_at_ms];
  return turns.filter(({ started_at_ms }) => started_at_ms >= firstMs && started_at_ms <= lastMs).length / turns.length;
}
