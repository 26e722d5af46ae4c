/**
 * Small online learners. Each keeps its numbers in `cells`, a slice of one array, so that all are saved as one value.
 */

import { hashKey, WORD_BUCKETS } from "../core/hash.js";

/**
 * The cap on a bucket's weight. Each new value moves the mean by at least 1/40 of its difference from it, so the mean
 * follows roughly the last 40 values.
 */
const MOST_WEIGHT = 40;

/** A moving average for each hash bucket. A bucket has two cells: its mean, and its weight. */
export class BucketMeans {
  static readonly SIZE = 2 * WORD_BUCKETS;

  constructor(private readonly cells: Float32Array) {}

  /** How many values the bucket has had, up to `MOST_WEIGHT`. */
  weight(bucket: number): number {
    return this.cells[2 * bucket + 1] ?? 0;
  }

  /** The bucket's mean, drawn towards `prior` as if that had been seen `priorWeight` times. */
  mean(bucket: number, prior = 0, priorWeight = 2): number {
    const weight = this.weight(bucket);
    return (weight * (this.cells[2 * bucket] ?? 0) + priorWeight * prior) / (weight + priorWeight);
  }

  add(bucket: number, value: number): void {
    const weight = Math.min(MOST_WEIGHT, this.weight(bucket) + 1);
    const mean = this.cells[2 * bucket] ?? 0;
    this.cells[2 * bucket] = mean + (value - mean) / weight;
    this.cells[2 * bucket + 1] = weight;
  }
}

/** A sparse vector: some hash buckets, each with its weight. */
export type Terms = readonly (readonly [bucket: number, weight: number])[];

/** The dot product of a dense vector and a sparse one. */
export function dot(weights: ArrayLike<number>, terms: Terms): number {
  let total = 0;
  for (const [bucket, weight] of terms) total += (weights[bucket] ?? 0) * weight;
  return total;
}

/** The variance of a term's effect before anything is known of the term, in log seconds. */
const PRIOR_VARIANCE = 0.25;
/** The variance of what no term explains, in log seconds. */
const NOISE_VARIANCE = 1.5;

/** Online Bayesian linear regression with independent weights: a term moves less the more it has been seen. */
export class Regression {
  static readonly SIZE = 2 * WORD_BUCKETS;
  readonly weights: Float32Array;
  private readonly evidence: Float32Array;

  constructor(cells: Float32Array = new Float32Array(Regression.SIZE)) {
    this.weights = cells.subarray(0, WORD_BUCKETS);
    this.evidence = cells.subarray(WORD_BUCKETS);
  }

  predict(terms: Terms): number {
    return dot(this.weights, terms);
  }

  learn(terms: Terms, value: number): void {
    const variance = (bucket: number): number => 1 / (1 / PRIOR_VARIANCE + (this.evidence[bucket] ?? 0));
    const spread = terms.reduce((total, [bucket, weight]) => total + variance(bucket) * weight ** 2, NOISE_VARIANCE);
    const surprise = (value - this.predict(terms)) / spread;
    for (const [bucket, weight] of terms) {
      this.weights[bucket] = (this.weights[bucket] ?? 0) + variance(bucket) * weight * surprise;
      this.evidence[bucket] = Math.min(MOST_WEIGHT, (this.evidence[bucket] ?? 0) + weight ** 2 / spread);
    }
  }
}

/**
 * A fixed-size map from names to records of `width` numbers, with the most recently updated first. In `cells`, each
 * record is preceded by the hash of its name.
 */
export class RecentRecords {
  static sizeOf(records: number, width: number): number {
    return records * (width + 1);
  }

  constructor(
    private readonly cells: Float32Array,
    private readonly width: number,
  ) {}

  /** A name's record, which is all zeros for a new name. With no name, the latest record. */
  read(name: string | undefined): Float32Array {
    const offset = name === undefined ? 0 : this.findOffset(name);
    return offset < 0 ? new Float32Array(this.width) : this.cells.subarray(offset + 1, offset + 1 + this.width);
  }

  /** Moves a name's record to the front, and returns it to be changed in place. A new name pushes the oldest out. */
  open(name: string): Float32Array {
    const record = this.read(name).slice();
    const offset = this.findOffset(name);
    const overwrittenOffset = offset < 0 ? this.cells.length - this.width - 1 : offset;
    this.cells.copyWithin(this.width + 1, 0, overwrittenOffset);
    this.cells.set([hashName(name), ...record]);
    return this.read(undefined);
  }

  private findOffset(name: string): number {
    const key = hashName(name);
    for (let offset = 0; offset < this.cells.length; offset += this.width + 1) {
      if (this.cells[offset] === key) return offset;
    }
    return -1;
  }
}

/** A key that a 32-bit float holds exactly. It is never 0, which marks an unused record. */
function hashName(name: string): number {
  return (hashKey(name) % 2 ** 23) + 1;
}

/** The correction's learning rate, before `CORRECTION_INERTIA` slows it. */
const CORRECTION_RATE = 0.015;
/** Learning slows for an input whose summed squares have grown beyond this, as in AdaGrad. */
const CORRECTION_INERTIA = 20;
/** An input's mean and its summed squares fade over about this many outcomes. */
const CORRECTION_HORIZON = 500;

/**
 * A learned correction of the network's error for one person, as a linear function of the network's own inputs. For
 * people who were not in the training data, it improves forecasts more than any extra input has.
 *
 * The first cell counts the outcomes. Each input then has three cells: its slope, its mean, and its summed squares.
 */
export class Correction {
  static readonly MOST_INPUTS = 160;
  static readonly SIZE = 1 + 3 * Correction.MOST_INPUTS;

  constructor(private readonly cells: Float32Array) {}

  /** The log seconds to add to the network's outputs. */
  predict(inputs: readonly number[]): number {
    let total = 0;
    for (let index = 0; index < inputs.length; index++) {
      const offset = 1 + 3 * index;
      const slope = this.cells[offset] ?? 0;
      const mean = this.cells[offset + 1] ?? 0;
      total += slope * ((inputs[index] ?? 0) - mean);
    }
    return total;
  }

  /**
   * Learns from one outcome. `error` runs from −½, for an outcome below the forecast's quantiles, to ½, for one above
   * them.
   */
  learn(inputs: readonly number[], error: number, weight: number): void {
    const { cells } = this;
    const outcomes = Math.min(CORRECTION_HORIZON, (cells[0] ?? 0) + 1);
    cells[0] = outcomes;
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index] ?? 0;
      const offset = 1 + 3 * index;
      const slope = cells[offset] ?? 0;
      const mean = cells[offset + 1] ?? 0;
      const oldSquares = cells[offset + 2] ?? 0;

      // The first outcome only sets the means.
      const deviation = outcomes === 1 ? 0 : input - mean;
      const squares = oldSquares * (1 - weight / CORRECTION_HORIZON) + weight * deviation ** 2;
      const slowing = Math.sqrt(CORRECTION_INERTIA / (CORRECTION_INERTIA + squares));
      cells[offset] = slope + weight * CORRECTION_RATE * slowing * error * deviation;
      cells[offset + 1] = mean + (input - mean) / outcomes;
      cells[offset + 2] = squares;
    }
  }
}
