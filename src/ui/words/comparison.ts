import type { MeasureName } from "../../app/compare/compare.js";
import { turnLength, UNKNOWN } from "./figures.js";

export const MEASURE_LABELS: Readonly<Record<MeasureName, string>> = {
  turn_p50_s: "Typical turn",
  step_p50_s: "Typical reply",
  tokens_per_s: "Tokens a second",
  calls_per_turn: "Calls for each turn",
};

export function measureFigure(name: MeasureName, value: number | null): string {
  if (value === null) return UNKNOWN;
  return name === "turn_p50_s" ? turnLength(value) : `${value.toFixed(1)}${name === "step_p50_s" ? "s" : ""}`;
}

export const COMPARISON_CAVEAT =
  "A turn's length mostly reflects what was asked. Judge a model by its replies and its tokens a second.";
