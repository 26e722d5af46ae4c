/** Ranks past turns by their similarity to a new prompt, to show beside an estimate. */

import { sum } from "../core/statistics.js";
import type { PastTurn, TurnContext } from "./past-turn.js";

/** What a shared project adds to the similarity, where a perfect match of words is 1. */
const SAME_PROJECT_BONUS = 0.15;
/** What the same opening words add to the similarity. */
const SAME_LEAD_BONUS = 0.3;
/** What the similarity loses for each factor of e between the lengths of the two prompts. */
const LENGTH_PENALTY = 0.03;

/**
 * Sorts past turns by similarity to `context`, the most similar first, and the latest first among equals. Rare words
 * count the most.
 */
export function sortBySimilarity(context: TurnContext, pastTurns: readonly PastTurn[]): PastTurn[] {
  const usesByWord = new Map<number, number>();
  for (const { opening } of pastTurns) {
    for (const word of opening?.features?.words ?? []) usesByWord.set(word, (usesByWord.get(word) ?? 0) + 1);
  }
  const sumRarity = (words: Iterable<number>): number =>
    sum([...words].map((word) => Math.log(1 + pastTurns.length / (usesByWord.get(word) ?? 1))));

  const prompt = context.opening?.features;
  const promptWords = new Set(prompt?.words);
  const measureSimilarity = ({ opening, project }: PastTurn): number => {
    const pastPrompt = opening?.features;
    const pastWords = pastPrompt?.words ?? [];
    const sharedRarity = sumRarity(pastWords.filter((word) => promptWords.has(word)));
    const totalRarity = sumRarity(new Set([...promptWords, ...pastWords]));
    let similarity = totalRarity > 0 ? sharedRarity / totalRarity : 0;
    if (prompt && pastPrompt) {
      similarity -= LENGTH_PENALTY * Math.abs(Math.log1p(prompt.chars) - Math.log1p(pastPrompt.chars));
      if (prompt.lead !== undefined && prompt.lead === pastPrompt.lead) similarity += SAME_LEAD_BONUS;
    }
    if (project === context.project) similarity += SAME_PROJECT_BONUS;
    return similarity;
  };
  return pastTurns
    .map((pastTurn) => ({ pastTurn, similarity: measureSimilarity(pastTurn) }))
    .sort((a, b) => b.similarity - a.similarity || b.pastTurn.startedAtMs - a.pastTurn.startedAtMs)
    .map(({ pastTurn }) => pastTurn);
}
