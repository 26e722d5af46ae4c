/** Measures both sides of a comparison, and judges all of its measures and subjects in one test. */

import { setImmediate } from "node:timers/promises";
import { groupBy } from "../../../core/collections.js";
import { findShifts, type Observations, type Shift } from "../../../core/permutation-test.js";
import { compareSamples, type Difference, FEWEST_CHATS, measureWhole, sum } from "../../../core/statistics.js";
import type { Change, Measure, SideWarning } from "../../wording.js";
import type { MeasureQuantity, Quantities, Quantity, RunSample, SubjectQuantity } from "./quantities.js";
import type { NamedSide, SideTurn } from "./sides.js";

export type Judgement = {
  readonly measures: readonly Measure[];
  /** The largest change comes first. */
  readonly changes: readonly Change[];
  readonly warnings: readonly SideWarning[];
};

/** A difference below this share of the larger side is not reported, even if chance is ruled out. */
const LEAST_CHANGE = 0.05;

/** A difference in time per turn below this is not reported, since nobody would notice it. */
const LEAST_CHANGE_S = 0.5;

/**
 * A subject is not measured on a side if over this share of its runs have no known length. A command that waited for
 * approval often has none, and would seem to have slowed once it is allowed.
 */
const MOST_UNTIMED = 0.2;

/** A quantity's samples on one side: a list for each chat, or no lists at all if the quantity is unknown there. */
type SideSamples = readonly (readonly RunSample[])[];

type Sampled = { readonly quantity: Quantity; readonly inA: SideSamples; readonly inB: SideSamples };

type ChatTurns = ReadonlyMap<SideTurn["chat"], readonly SideTurn[]>;

export async function judgeSides(a: NamedSide, b: NamedSide, quantities: Quantities): Promise<Judgement> {
  const chatsInA = groupBy(a.turns, ({ chat }) => chat);
  const chatsInB = groupBy(b.turns, ({ chat }) => chat);
  const warnings: SideWarning[] = [];
  const sampleMeasure = (quantity: MeasureQuantity, side: NamedSide, chats: ChatTurns): SideSamples => {
    const samples = takeSamples(quantity, chats);
    if (isWellRecorded(samples)) return samples;
    const counts = { chats: chats.size, recordingChats: countRecording(samples) };
    warnings.push({ type: "seldom-recorded", side: side.name, measure: quantity.name, ...counts });
    return [];
  };
  const sampledMeasures = quantities.measures.map((quantity) => ({
    quantity,
    inA: sampleMeasure(quantity, a, chatsInA),
    inB: sampleMeasure(quantity, b, chatsInB),
  }));
  const sampledSubjects = quantities.subjects.map((quantity) => ({
    quantity,
    inA: sampleSubject(quantity, chatsInA),
    inB: sampleSubject(quantity, chatsInB),
  }));
  const shifts = testTogether([...sampledMeasures, ...sampledSubjects].filter(canBeTested), chatsInA, chatsInB);

  const measures: Measure[] = [];
  for (const sampled of sampledMeasures) {
    // An interval takes a while on a large history, and the web server has other requests to answer meanwhile.
    await setImmediate();
    const { name, statistic, isMoreFaster } = sampled.quantity;
    const difference = compareSamples(sampled.inA, sampled.inB, statistic);
    const leastGap = name.endsWith("_per_turn_s") ? LEAST_CHANGE_S : 0;
    const shift = intervalHoldsOne(difference) ? null : confirmShift(shifts.get(sampled), difference, leastGap);
    measures.push({
      name,
      ...roundDifference(difference),
      verdict: shift ? toVerdict(shift, isMoreFaster) : "unclear",
    });
  }

  const changes = sampledSubjects.flatMap((sampled): Change[] => {
    const { subject, statistic } = sampled.quantity;
    const figures = { a: measureWhole(sampled.inA, statistic), b: measureWhole(sampled.inB, statistic) };
    const shift = confirmShift(shifts.get(sampled), figures, LEAST_CHANGE_S);
    if (!shift) return [];
    const rounded = { a: round(figures.a), b: round(figures.b) };
    return [{ kind: subject.kind, subject: subject.name, ...rounded, verdict: toVerdict(shift) }];
  });
  changes.sort((one, other) => Math.abs(other.b - other.a) - Math.abs(one.b - one.a));
  return { measures, changes, warnings };
}

function takeSamples(quantity: Quantity, chats: ChatTurns): SideSamples {
  return [...chats.values()].map((turns) => {
    // `flatMap` takes several times as long, and this runs for every turn and quantity.
    const samples: RunSample[] = [];
    for (const turn of turns) for (const sample of quantity.takeSamples(turn)) samples.push(sample);
    return samples;
  });
}

function sampleSubject(quantity: SubjectQuantity, chats: ChatTurns): SideSamples {
  const samples = takeSamples(quantity, chats);
  let allRuns = 0;
  let untimed = 0;
  for (const chat of samples) {
    allRuns += sum(chat.map(({ runs = 0 }) => runs));
    untimed += sum(chat.map(({ untimedRuns = 0 }) => untimedRuns));
  }
  return untimed <= MOST_UNTIMED * allRuns ? samples : [];
}

function countRecording(samples: SideSamples): number {
  return samples.filter(({ length }) => length > 0).length;
}

/** Some agents record a reply's tokens only now and then, and a few such chats are not representative of their side. */
function isWellRecorded(samples: SideSamples): boolean {
  return countRecording(samples) >= Math.min(FEWEST_CHATS, samples.length / 2);
}

function canBeTested({ inA, inB }: Sampled): boolean {
  return Math.min(countRecording(inA), countRecording(inB)) >= FEWEST_CHATS;
}

function testTogether(tested: readonly Sampled[], chatsInA: ChatTurns, chatsInB: ChatTurns): Map<Sampled, Shift> {
  const observe = (chats: ChatTurns, side: "inA" | "inB"): Map<SideTurn["chat"], Observations> =>
    new Map(
      [...chats].map(([chat, turns], index) => [
        chat,
        tested.map((sampled) => {
          const value = measureWhole([sampled[side][index] ?? []], sampled.quantity.statistic);
          return Number.isFinite(value) ? { value, turns: turns.length } : undefined;
        }),
      ]),
    );
  const inA = observe(chatsInA, "inA");
  const inB = observe(chatsInB, "inB");
  const chats = [...new Set([...inA.keys(), ...inB.keys()])].map((chat) => ({ a: inA.get(chat), b: inB.get(chat) }));
  const shifts = findShifts(chats, tested.length);
  return new Map(tested.map((sampled, index) => [sampled, shifts[index] ?? null]));
}

/** The test compares the ranks of chats. Its shift is kept only if the figures shown differ enough in that direction. */
function confirmShift(shift: Shift | undefined, { a, b }: Pick<Difference, "a" | "b">, leastGap: number): Shift {
  if (!shift || a === null || b === null) return null;
  const gap = shift === "higher" ? b - a : a - b;
  return gap > Math.max(leastGap, LEAST_CHANGE * Math.max(a, b)) ? shift : null;
}

/** There is no interval if a side is all zeros, and no upper bound if side a nearly is. */
function intervalHoldsOne({ low, high }: Difference): boolean {
  return low !== null && low <= 1 && (high ?? Infinity) >= 1;
}

function toVerdict(shift: NonNullable<Shift>, isMoreFaster = false): Change["verdict"] {
  return (shift === "higher") === isMoreFaster ? "faster" : "slower";
}

function round(value: number): number {
  return Number(value.toFixed(3));
}

function roundDifference({ a, b, ratio, low, high }: Difference): Difference {
  const roundKnown = (value: number | null): number | null => (value === null ? null : round(value));
  return { a: roundKnown(a), b: roundKnown(b), ratio: roundKnown(ratio), low: roundKnown(low), high: roundKnown(high) };
}
