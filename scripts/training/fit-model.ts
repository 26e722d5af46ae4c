import { Random } from "../../fixtures/random.js";
import { durationOf, type Episode, logSeconds } from "../../src/forecast/episode.js";
import { Experience } from "../../src/forecast/experience.js";
import { featuresOf, type Moment } from "../../src/forecast/features.js";
import { checkpointsOf } from "../../src/forecast/forecaster.js";
import type { Model } from "../../src/forecast/network.js";
import { walk } from "../../src/forecast/replay.js";
import { Regression } from "../../src/forecast/tables.js";
import { wordTerms } from "../../src/forecast/terms.js";
import { phaseChanges } from "../../src/timing/phases.js";
import { sum } from "../../src/timing/quantiles.js";
import { type Example, fitEnsemble } from "./fit-network.js";

/** One person's finished turns. */
export type Person = readonly Episode[];

const SEED = 1;
const MEMBERS = 5;

export function fitModel(people: readonly Person[]): Model {
  const random = new Random(SEED);
  // The network must learn how far to trust the word weights for someone whom they were not fitted on.
  const examples = people.flatMap((person) => {
    const others = people.filter((other) => other !== person);
    return examplesOf(person, fitWords(others, random), random);
  });
  return { network: fitEnsemble(examples, MEMBERS, random), words: fitWords(people, random) };
}

/** A person with thousands of turns counts for less a turn, so that no one's habits rule. */
function weightOf(person: Person): number {
  return Math.min(1, (300 / person.length) ** 0.4);
}

/** What each word adds to a turn's log duration, over its author's mean. */
function fitWords(people: readonly Person[], random: Random): Float32Array {
  const rows = people.flatMap((person) => {
    const mean = sum(person.map((episode) => logSeconds(durationOf(episode)))) / person.length;
    return person.map((episode) => ({ episode, excess: logSeconds(durationOf(episode)) - mean, order: random.next() }));
  });
  const regression = new Regression();
  for (const { episode, excess } of rows.sort((a, b) => a.order - b.order))
    regression.learn(wordTerms(episode), excess);
  return regression.weights;
}

/** `nem estimate` can be asked with no prompt, no chat or no tool calls, so this share of examples lacks some. */
const BLINDED_SHARE = 0.15;

function examplesOf(person: Person, words: Float32Array, random: Random): Example[] {
  const experience = new Experience(new Float32Array(Experience.SIZE));
  // Live forecasts come at any moment, so random ones are added to the checkpoints.
  const elapsedTimesOf = (episode: Episode): number[] => {
    const anyTime = Array.from({ length: 6 }, () => Math.round(random.around(90_000, 1.5)) + 1);
    return [0, 0, ...checkpointsOf(episode), ...anyTime.filter((elapsedMs) => elapsedMs < durationOf(episode))];
  };
  const examples: Example[] = [];
  for (const { episode, elapsedMs } of walk(person, elapsedTimesOf, (ended) => experience.learn(ended))) {
    if (experience.turns < 5) continue;
    const moment =
      random.next() < BLINDED_SHARE ? blinded(episode, elapsedMs, random) : { subject: episode, elapsedMs };
    const { anchor, values } = featuresOf(moment, experience, words);
    examples.push({
      inputs: values,
      target: logSeconds(durationOf(episode) - elapsedMs) - anchor,
      weight: weightOf(person),
    });
  }
  return examples;
}

function blinded(episode: Episode, elapsedMs: number, random: Random): Moment {
  const maybe = <T>(known: T): T | undefined => (random.next() < 0.4 ? known : undefined);
  const { startedAtMs, project, source, opening, backdrop, turn } = episode;
  const phase = phaseChanges(turn).findLast(({ atMs }) => atMs < startedAtMs + elapsedMs)?.phase;
  return {
    subject: {
      startedAtMs,
      project: maybe(project),
      source: maybe(source),
      opening: maybe(opening),
      backdrop: maybe(backdrop),
    },
    elapsedMs,
    phase: maybe(phase),
  };
}
