import { logSeconds } from "../core/chat-so-far.js";
import { sortAscending, type Quantiles, quantile } from "../core/quantiles.js";
import type { ReplayedForecast } from "./replay.js";

export type Score = {
  readonly forecasts: number;
  /** The share of outcomes between P10 and P90. It should be 80%. */
  readonly coverage: number | null;
  /** 1 − loss ÷ the baseline's loss. */
  readonly skill: number | null;
  /** Half of the outcomes were within this factor of P50. */
  readonly error_factor: number | null;
};

/** Adds up forecasts. */
export class Scorer {
  private held = 0;
  private loss = 0;
  private baselineLoss = 0;
  private readonly logErrors: number[] = [];

  add({ window, baseline, leftMs }: Pick<ReplayedForecast, "window" | "baseline" | "leftMs">): void {
    if (window.p10Ms <= leftMs && leftMs <= window.p90Ms) this.held++;
    this.loss += pinball(window, leftMs);
    this.baselineLoss += pinball(baseline, leftMs);
    this.logErrors.push(Math.abs(logSeconds(leftMs) - logSeconds(window.p50Ms)));
  }

  score(): Score {
    const forecasts = this.logErrors.length;
    if (forecasts === 0) return { forecasts, coverage: null, skill: null, error_factor: null };
    return {
      forecasts,
      coverage: this.held / forecasts,
      skill: this.baselineLoss > 0 ? 1 - this.loss / this.baselineLoss : null,
      error_factor: Math.exp(quantile(sortAscending(this.logErrors), 0.5)),
    };
  }
}

/** Pinball loss on log seconds, summed over the three quantiles. It is least for the true quantiles. */
function pinball({ p10Ms, p50Ms, p90Ms }: Quantiles, actualMs: number): number {
  const at = (level: number, quantileMs: number): number => {
    const miss = logSeconds(actualMs) - logSeconds(quantileMs);
    return Math.max(level * miss, (level - 1) * miss);
  };
  return at(0.1, p10Ms) + at(0.5, p50Ms) + at(0.9, p90Ms);
}
