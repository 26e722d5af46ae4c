import { sum } from "../core/statistics.js";
import type { PastTurn, TurnContext } from "./past-turn.js";

/** A shared project or opening phrase counts as this much of a perfect match of words. */
const SAME_PROJECT = 0.15;
const SAME_LEAD = 0.3;
/** What is taken off for each factor of e between the lengths of the prompts. */
const OTHER_LENGTH = 0.03;

/** Past turns, the most like the context first, and the latest first among equals. Rare words count the most. */
export function sortBySimilarity(context: TurnContext, pastTurns: readonly PastTurn[]): PastTurn[] {
  const uses = new Map<number, number>();
  for (const { opening } of pastTurns)
    for (const word of opening?.features?.words ?? []) uses.set(word, (uses.get(word) ?? 0) + 1);
  const mass = (words: Iterable<number>): number =>
    sum([...words].map((word) => Math.log(1 + pastTurns.length / (uses.get(word) ?? 1))));
  const features = context.opening?.features;
  const wanted = new Set(features?.words);
  const similarity = ({ opening, project }: PastTurn): number => {
    const words = opening?.features?.words ?? [];
    const overlap = mass(words.filter((word) => wanted.has(word))) / (mass(new Set([...wanted, ...words])) || 1);
    const sameLead = features?.lead !== undefined && features.lead === opening?.features?.lead;
    const lengthGap =
      features && opening?.features ? Math.abs(Math.log1p(features.chars) - Math.log1p(opening.features.chars)) : 0;
    return (
      overlap - OTHER_LENGTH * lengthGap + (sameLead ? SAME_LEAD : 0) + (project === context.project ? SAME_PROJECT : 0)
    );
  };
  return pastTurns
    .map((pastTurn) => ({ pastTurn, score: similarity(pastTurn) }))
    .sort((a, b) => b.score - a.score || b.pastTurn.startedAtMs - a.pastTurn.startedAtMs)
    .map(({ pastTurn }) => pastTurn);
}
