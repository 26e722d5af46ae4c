/** The 80% window and its middle. */
export type Quantiles = { readonly p10Ms: number; readonly p50Ms: number; readonly p90Ms: number };

/** Of the values from an index on. It interpolates, as a spreadsheet's PERCENTILE does. NaN for no values. */
export function quantile(ascending: ArrayLike<number>, level: number, from = 0): number {
  const place = from + level * (ascending.length - from - 1);
  const below = ascending[Math.floor(place)] ?? Number.NaN;
  return below + (place % 1) * ((ascending[Math.ceil(place)] ?? below) - below);
}

export function sortAscending(values: ArrayLike<number>): Float64Array {
  return new Float64Array(values).sort();
}

export function computeQuantiles(durationsMs: readonly number[]): Quantiles | null {
  if (durationsMs.length === 0) return null;
  const sorted = sortAscending(durationsMs);
  const at = (level: number): number => Math.round(quantile(sorted, level));
  return { p10Ms: at(0.1), p50Ms: at(0.5), p90Ms: at(0.9) };
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** Seeded random numbers, so that generated histories and trained weights can be made again. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to 1: a counter, scrambled. */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.next())) * Math.cos(2 * Math.PI * this.next());
  }
}

/** Compares two sides by resampling whole chats, because the turns of one chat are alike. */

/** `per` is what a mean divides by. It is 1 unless given. */
export type Sample = { readonly value: number; readonly per?: number };

/** One list for each chat. */
export type SamplesByChat = readonly (readonly Sample[])[];

/** Prepares a side, and then gives its statistic for any number of copies of each chat. */
export type Statistic = (side: SamplesByChat) => (copies: Uint32Array) => number;

/** The ratio is b ÷ a, with its 95% interval. That is null where a side has too few chats. */
export type Difference = Readonly<Record<"a" | "b" | "ratio" | "low" | "high", number | null>>;

export const FEWEST_CHATS = 5;
const RESAMPLES = 1000;
const SEED = 1;

export const MEAN: Statistic = (side) => {
  const values = side.map((chat) => sum(chat.map(({ value }) => value)));
  const pers = side.map((chat) => sum(chat.map(({ per = 1 }) => per)));
  return (copies) => totalOf(values, copies) / totalOf(pers, copies);
};

function totalOf(amounts: readonly number[], copies: Uint32Array): number {
  let total = 0;
  for (let chat = 0; chat < copies.length; chat++) total += (amounts[chat] ?? 0) * (copies[chat] ?? 0);
  return total;
}

export const MEDIAN: Statistic = (side) => {
  const sorted = side
    .flatMap((samples, chat) => samples.map(({ value }) => ({ value, chat })))
    .sort((a, b) => a.value - b.value);
  const [chats, sizes] = [new Uint32Array(sorted.map(({ chat }) => chat)), side.map(({ length }) => length)];
  return (copies) => {
    const half = totalOf(sizes, copies) / 2;
    let [at, passed] = [0, 0];
    while (passed < half) passed += copies[chats[at++] ?? 0] ?? 0;
    const below = sorted[at - 1]?.value ?? Number.NaN;
    if (passed > half) return below;
    while (copies[chats[at] ?? -1] === 0) at++;
    return (below + (sorted[at]?.value ?? below)) / 2;
  };
};

export function compareSamples(sideA: SamplesByChat, sideB: SamplesByChat, statistic: Statistic): Difference {
  const random = new Random(SEED);
  const prepare = (all: SamplesByChat): { whole: number; chats: number; draw(): number; weight: number } => {
    const side = all.filter(({ length }) => length > 0);
    const [of, sizes] = [statistic(side), side.map(({ length }) => length)];
    const draw = (): number => {
      const copies = new Uint32Array(side.length);
      for (let left = side.length; left > 0; left--) {
        const chat = random.below(side.length);
        copies[chat] = (copies[chat] ?? 0) + 1;
      }
      return of(copies);
    };
    const weight = sum(sizes) ** 2 / sum(sizes.map((size) => size ** 2));
    return { whole: of(new Uint32Array(side.length).fill(1)), chats: side.length, draw, weight };
  };
  const [a, b] = [prepare(sideA), prepare(sideB)];
  const ratio = b.whole / a.whole;
  const figures = { a: known(a.whole), b: known(b.whole), ratio: known(ratio) };
  if (Math.min(a.chats, b.chats) < FEWEST_CHATS || !Number.isFinite(ratio) || ratio === 0)
    return { ...figures, low: null, high: null };
  const ratios = sortAscending(Array.from({ length: RESAMPLES }, () => b.draw() / a.draw()));
  const widened = (level: number): number | null =>
    known(ratio * (quantile(ratios, level) / ratio) ** wideningFor(Math.min(a.weight, b.weight)));
  return { ...figures, low: widened(0.025), high: widened(0.975) };
}

/**
 * A resampled interval is too narrow with few chats, or with one that has most of the samples. This is Student's t over
 * the normal's 1.96, by its series, for as many equal chats as would weigh the same.
 */
function wideningFor(chats: number): number {
  const freedom = Math.max(1, chats - 1);
  return (1 + 1.21 / freedom + 1.44 / freedom ** 2) * Math.sqrt(1 + 1 / freedom);
}

function known(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

export function largest(values: readonly number[]): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}
