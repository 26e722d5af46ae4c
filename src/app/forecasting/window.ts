import { seconds } from "../../core/units.js";
import type { ForecastInput } from "../../forecast/features.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { findGuessAt } from "../../forecast/forecaster.js";
import type { EtaWindow } from "../eta/record.js";

export type ForecastWindow = Exclude<EtaWindow, { basis: "declared" }>;

/** The forecast for a running turn, as a record holds it. There is none while the history is too short. */
export function forecastWindow(forecaster: Forecaster, moment: ForecastInput): ForecastWindow | undefined {
  const window = forecaster.forecast(moment)?.window();
  if (!window) return undefined;
  const [p10_s, p50_s, p90_s] = [seconds(window.p10Ms), seconds(window.p50Ms), seconds(window.p90Ms)];
  const [held, guess_s] = [forecaster.coverage(moment) ?? undefined, seconds(findGuessAt(moment)?.leftMs) ?? undefined];
  const cited = { scope: "forecast", count: forecaster.statistics.turns, p10_s, p50_s, p90_s, held, guess_s } as const;
  return { min_s: p10_s, max_s: p90_s, basis: guess_s === undefined ? "calibrated" : "guess", cited };
}
