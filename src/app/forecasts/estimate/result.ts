import { count } from "../../../core/numbers.js";
import type { Quantiles } from "../../../core/statistics.js";
import type { Mishap } from "../../../core/status/state.js";
import { MINUTE_MS } from "../../../core/time/durations.js";
import { seconds } from "../../../core/time/figures.js";
import type { Phase } from "../../../core/turns/phases.js";
import type { Distribution } from "../../../forecast/distribution.js";
import { FEWEST_TURNS } from "../../../forecast/forecaster.js";

export type EstimateQuestion = {
  readonly prompt?: string;
  /** Prompts that are to follow it, one turn after another. */
  readonly queued?: readonly string[];
  readonly phase?: Phase;
  readonly elapsedMs?: number;
  readonly guessMs?: number;
  readonly withinMs?: number;
  readonly unit?: "turn" | "chat" | "pr";
};

/** A past turn or chat that is like the one asked about. Of a pull request, `chat` holds the number, as `#12`. */
export type Comparable = {
  readonly chat: string;
  readonly project: string;
  readonly title: string | null;
  readonly started_at: string;
  readonly duration_s: number;
};

/** A forecast of the time that remains, with its evidence. The quantiles are null when it is unknown. */
export type Estimate = {
  readonly about: "turn" | "running-turn" | "next-turn" | "queue" | "running-chats" | "phase" | "chat" | "pr";
  readonly p10_s: number | null;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly elapsed_s: number;
  /** How long the running turn has written nothing, where that is unusual. */
  readonly silent_s: number | null;
  /** The chat waits for its user now. The quantiles are then of what follows the answer. */
  readonly needs_input: boolean;
  /** How the chat has stopped badly or, for a question about all running chats, how each such chat has. */
  readonly mishaps: readonly Mishap[];
  /** What it rests on, or why it is unknown, in words. */
  readonly basis: string;
  /** How many turns or chats it rests on, and how many more it needs. */
  readonly sample: number;
  readonly needed: number;
  /** The share of past windows like it that held, and which those were, in words. */
  readonly held: number | null;
  readonly held_where: string | null;
  readonly guess_s: number | null;
  /** That it is over within `within_s`, where that was asked. */
  readonly chance: number | null;
  readonly within_s: number | null;
  readonly chances: readonly { readonly within_s: number; readonly chance: number }[];
  readonly comparables: readonly Comparable[];
};

const NOTHING = {
  elapsed_s: 0,
  silent_s: null,
  needs_input: false,
  mishaps: [],
  needed: 0,
  held: null,
  held_where: null,
  guess_s: null,
  chance: null,
  within_s: null,
  chances: [],
  comparables: [],
};

export function knownEstimate(
  about: Estimate["about"],
  window: Quantiles,
  elapsedMs: number,
  sample: number,
): Omit<Estimate, "basis"> {
  const [p10_s, p50_s, p90_s] = [seconds(window.p10Ms), seconds(window.p50Ms), seconds(window.p90Ms)];
  return { about, p10_s, p50_s, p90_s, sample, ...NOTHING, elapsed_s: seconds(elapsedMs) };
}

export function unknownEstimate(about: Estimate["about"], sample: number, noun: string, which = ""): Estimate {
  const needed = FEWEST_TURNS - sample;
  const basis = `history has ${count(sample, noun)}${which}; ${needed} more ${needed === 1 ? "is" : "are"} needed`;
  return { about, p10_s: null, p50_s: null, p90_s: null, basis, sample, ...NOTHING, needed };
}

const CHANCES_WITHIN_MS = [1, 2, 5, 10, 20, 60].map((minutes) => minutes * MINUTE_MS);

export function computeChances(
  forecast: Distribution,
  withinMs: number | undefined,
): Pick<Estimate, "chance" | "within_s" | "chances"> {
  const within = (ms: number) => ({ within_s: seconds(ms), chance: +forecast.chanceWithin(ms).toFixed(3) });
  return {
    ...(withinMs === undefined ? { chance: null, within_s: null } : within(withinMs)),
    chances: CHANCES_WITHIN_MS.map(within),
  };
}
