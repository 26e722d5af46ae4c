import { hashKey } from "../core/hash.js";
import type { GuessPrior } from "./guess-weight.js";
import weights from "./weights.json" with { type: "json" };

/** One hidden layer of rectified units, with a direct linear path beside it. */
export type Network = {
  readonly hidden: number;
  readonly outputs: number;
  /** A row for each input and a last for the bias. A row holds the hidden units, then the outputs. */
  readonly first: Float32Array;
  /** A row of outputs for each hidden unit. */
  readonly second: Float32Array;
};

/** Fills `units` with the hidden units and, after them, the outputs. */
export function activate(
  { hidden, outputs, first, second }: Network,
  inputs: readonly number[],
  units: Float32Array,
): void {
  const width = hidden + outputs;
  units.set(first.subarray(inputs.length * width));
  for (let input = 0; input < inputs.length; input++) {
    const value = inputs[input] ?? 0;
    if (value === 0) continue;
    for (let unit = 0, at = input * width; unit < width; unit++, at++) {
      units[unit] = (units[unit] ?? 0) + value * (first[at] ?? 0);
    }
  }
  for (let unit = 0; unit < hidden; unit++) {
    const value = Math.max(0, units[unit] ?? 0);
    units[unit] = value;
    if (value === 0) continue;
    for (let output = hidden, at = unit * outputs; output < width; output++, at++) {
      units[output] = (units[output] ?? 0) + value * (second[at] ?? 0);
    }
  }
}

export function runNetwork(network: Network, inputs: readonly number[]): number[] {
  const units = new Float32Array(network.hidden + network.outputs);
  activate(network, inputs, units);
  return [...units.subarray(network.hidden)];
}

/** What was fitted on other people's histories. */
export type Model = Vocabulary & { readonly network: Network; readonly guessPrior: GuessPrior };

export type Vocabulary = {
  /** What each word bucket adds to log duration, across people. */
  readonly words: Float32Array;
  /** The agents that the network tells from the commonest one in its training. */
  readonly sources: readonly string[];
};

export type SavedModel = {
  readonly hidden: number;
  readonly outputs: number;
  readonly first: string;
  readonly second: string;
  readonly words: string;
  readonly sources: readonly string[];
  readonly guessPrior: GuessPrior;
};

export function saveModel({
  network: { hidden, outputs, first, second },
  words,
  sources,
  guessPrior,
}: Model): SavedModel {
  return {
    sources,
    guessPrior,
    hidden,
    outputs,
    first: toBase64(first),
    second: toBase64(second),
    words: toBase64(words),
  };
}

export function loadModel({ hidden, outputs, first, second, words, sources, guessPrior }: SavedModel): Model {
  return {
    network: { hidden, outputs, first: fromBase64(first), second: fromBase64(second) },
    words: fromBase64(words),
    sources,
    guessPrior,
  };
}

export function toBase64(floats: Float32Array): string {
  return Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength).toString("base64");
}

export function fromBase64(text: string): Float32Array {
  return new Float32Array(new Uint8Array(Buffer.from(text, "base64")).buffer);
}

export const SHIPPED_MODEL: Model = loadModel(weights);

/** Training anew changes it, and with it every saved state is out of date. */
export const MODEL_VERSION = hashKey(weights.second);
