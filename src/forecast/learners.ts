import { hashKey, WORD_BUCKETS } from "../core/hash.js";

/** The forecaster's memories. Each lives in a slice of one array, so that all can be saved as one value. */

/** A bucket's mean follows about its last this many values. */
const MOST_WEIGHT = 40;

/** A fading mean for each hash bucket. */
export class BucketMeans {
  static readonly SIZE = 2 * WORD_BUCKETS;

  constructor(private readonly cells: Float32Array) {}

  weight(bucket: number): number {
    return this.cells[2 * bucket + 1] ?? 0;
  }

  /** Drawn towards `prior`, as if that had been seen `priorWeight` times. */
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

/** A set of hash buckets, each with its weight in the sum. */
export type Terms = readonly (readonly [bucket: number, weight: number])[];

export function dot(weights: ArrayLike<number>, terms: Terms): number {
  let total = 0;
  for (const [bucket, weight] of terms) total += (weights[bucket] ?? 0) * weight;
  return total;
}

/** The variance of a term's effect before anything is known, and of what no term explains, in log seconds. */
const PRIOR_VARIANCE = 0.25;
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

/** Records of some numbers each, for the names that were learned from last. The latest comes first. */
export class RecentRecords {
  static sizeOf(records: number, width: number): number {
    return records * (width + 1);
  }

  constructor(
    private readonly cells: Float32Array,
    private readonly width: number,
  ) {}

  /** With no name, the latest. It is all zeros for a name that is new. */
  read(name: string | undefined): Float32Array {
    const at = name === undefined ? 0 : this.placeOf(name);
    return at < 0 ? new Float32Array(this.width) : this.cells.subarray(at + 1, at + 1 + this.width);
  }

  /** Moves it to the front, where it may be changed. A new name pushes the oldest out. */
  open(name: string): Float32Array {
    const [record, at] = [this.read(name).slice(), this.placeOf(name)];
    this.cells.copyWithin(this.width + 1, 0, at < 0 ? this.cells.length - this.width - 1 : at);
    this.cells.set([keyFor(name), ...record]);
    return this.read(undefined);
  }

  private placeOf(name: string): number {
    const key = keyFor(name);
    for (let at = 0; at < this.cells.length; at += this.width + 1) if (this.cells[at] === key) return at;
    return -1;
  }
}

/** Above 0, and exact in 32 bits. */
function keyFor(name: string): number {
  return (hashKey(name) % 2 ** 23) + 1;
}

/** Learning slows for an input that has been large often, as in AdaGrad. */
const RATE = 0.015;
const INERTIA = 20;
/** An input's mean follows about this many outcomes, and so does what is remembered of its size. */
const HORIZON = 500;

/**
 * What the network gets wrong about one person, as a straight line over its own inputs. For people whom it was not
 * fitted on, this adds more skill than any further input has.
 */
export class Correction {
  static readonly MOST_INPUTS = 160;
  static readonly SIZE = 1 + 3 * Correction.MOST_INPUTS;

  constructor(private readonly cells: Float32Array) {}

  /** In log seconds. */
  of(inputs: readonly number[]): number {
    let total = 0;
    for (let index = 0, at = 1; index < inputs.length; index++, at += 3)
      total += (this.cells[at] ?? 0) * ((inputs[index] ?? 0) - (this.cells[at + 1] ?? 0));
    return total;
  }

  /** `error` is from −½ to ½: how far towards the top of its forecast the outcome fell. */
  learn(inputs: readonly number[], error: number, weight: number): void {
    const { cells } = this;
    cells[0] = Math.min(HORIZON, (cells[0] ?? 0) + 1);
    for (let index = 0, at = 1; index < inputs.length; index++, at += 3) {
      const [slope = 0, mean = 0, squares = 0] = [cells[at], cells[at + 1], cells[at + 2]];
      const offset = cells[0] === 1 ? 0 : (inputs[index] ?? 0) - mean;
      const seen = squares * (1 - weight / HORIZON) + weight * offset ** 2;
      cells[at] = slope + weight * RATE * Math.sqrt(INERTIA / (INERTIA + seen)) * error * offset;
      cells[at + 1] = mean + ((inputs[index] ?? 0) - mean) / cells[0];
      cells[at + 2] = seen;
    }
  }
}
