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
