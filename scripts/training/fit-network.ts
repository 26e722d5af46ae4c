import type { Random } from "../../fixtures/random.js";
import { LEVELS } from "../../src/forecast/distribution.js";
import { activate, type Network } from "../../src/forecast/model.js";

export type Example = { readonly inputs: readonly number[]; readonly target: number; readonly weight: number };

const HIDDEN = 32;
const EPOCHS = 6;
const BATCH = 64;
const LEARNING_RATE = 0.004;
const WEIGHT_DECAY = 0.3;
/** This share of the inputs is hidden each time, so that the network cannot know a person by a few of them. */
const DROPOUT = 0.1;

/** The mean of several small networks, as one wide one. Their mistakes differ, and partly cancel. */
export function fitEnsemble(examples: readonly Example[], members: number, random: Random): Network {
  const networks = Array.from({ length: members }, () => fitOne(examples, random));
  const [hidden, outputs] = [HIDDEN * members, LEVELS.length];
  const rows = (examples[0]?.inputs.length ?? 0) + 1;
  const first = new Float32Array(rows * (hidden + outputs));
  for (const [member, network] of networks.entries()) {
    for (const [at, weight] of network.first.entries()) {
      const [row, unit] = [Math.floor(at / (HIDDEN + outputs)), at % (HIDDEN + outputs)];
      const to = row * (hidden + outputs) + (unit < HIDDEN ? member * HIDDEN + unit : hidden + unit - HIDDEN);
      first[to] = (first[to] ?? 0) + (unit < HIDDEN ? weight : weight / members);
    }
  }
  const second = Float32Array.from(
    networks.flatMap((network) => [...network.second].map((weight) => weight / members)),
  );
  return { hidden, outputs, first, second };
}

/** Minimises pinball loss at every level with AdamW. */
function fitOne(examples: readonly Example[], random: Random): Network {
  const [inputs, outputs] = [examples[0]?.inputs.length ?? 0, LEVELS.length];
  const width = HIDDEN + outputs;
  const firstSize = (inputs + 1) * width;
  const weights = Float32Array.from({ length: firstSize + HIDDEN * outputs }, () => 0.05 * random.normal());
  const network = {
    hidden: HIDDEN,
    outputs,
    first: weights.subarray(0, firstSize),
    second: weights.subarray(firstSize),
  };
  // The biases start at a plausible spread, and do not decay.
  for (const [index, level] of LEVELS.entries())
    weights[inputs * width + HIDDEN + index] = 0.7 * Math.log(level / (1 - level));
  const isBias = (at: number): boolean => at >= inputs * width && at < firstSize;

  const [gradient, momentum, scale] = [weights.map(() => 0), weights.map(() => 0), weights.map(() => 0)];
  const steps = Math.ceil((EPOCHS * examples.length) / BATCH);
  for (let step = 1; step <= steps; step++) {
    gradient.fill(0);
    for (let drawn = 0; drawn < BATCH; drawn++) {
      const example = examples[random.below(examples.length)];
      if (example) addGradient(network, { ...example, inputs: thinned(example.inputs, random) }, gradient);
    }
    const rate = LEARNING_RATE * Math.min(step / 100, 1 - step / steps);
    for (let at = 0; at < weights.length; at++) {
      const slope = (gradient[at] ?? 0) / BATCH;
      const mean = 0.9 * (momentum[at] ?? 0) + 0.1 * slope;
      const square = 0.99 * (scale[at] ?? 0) + 0.01 * slope * slope;
      momentum[at] = mean;
      scale[at] = square;
      const weight = weights[at] ?? 0;
      weights[at] = weight - rate * (mean / (Math.sqrt(square) + 1e-3) + (isBias(at) ? 0 : WEIGHT_DECAY * weight));
    }
  }
  return network;
}

function thinned(inputs: readonly number[], random: Random): number[] {
  return inputs.map((value) => (value === 0 || random.next() < DROPOUT ? 0 : value / (1 - DROPOUT)));
}

const units = new Float32Array(HIDDEN + LEVELS.length);
const slopes = new Float32Array(units.length);

function addGradient(network: Network, { inputs, target, weight }: Example, gradient: Float32Array): void {
  const { outputs, first, second } = network;
  activate(network, inputs, units);
  for (let output = 0; output < outputs; output++) {
    slopes[HIDDEN + output] = weight * (Number(target < (units[HIDDEN + output] ?? 0)) - (LEVELS[output] ?? 0));
  }
  for (let unit = 0; unit < HIDDEN; unit++) {
    const value = units[unit] ?? 0;
    let slope = 0;
    for (let output = 0, at = unit * outputs; value > 0 && output < outputs; output++, at++) {
      slope += (slopes[HIDDEN + output] ?? 0) * (second[at] ?? 0);
      gradient[first.length + at] = (gradient[first.length + at] ?? 0) + value * (slopes[HIDDEN + output] ?? 0);
    }
    slopes[unit] = slope;
  }
  for (let input = 0; input <= inputs.length; input++) {
    const value = input < inputs.length ? (inputs[input] ?? 0) : 1;
    if (value === 0) continue;
    for (let unit = 0, at = input * slopes.length; unit < slopes.length; unit++, at++) {
      gradient[at] = (gradient[at] ?? 0) + value * (slopes[unit] ?? 0);
    }
  }
}
