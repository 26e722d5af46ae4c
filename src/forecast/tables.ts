/** The forecaster's memories. Each lives in a slice of one array, so that all can be saved as one value. */
import { hashKey, WORD_BUCKETS } from "../core/hash.js";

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
