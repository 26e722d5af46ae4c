import * as Plot from "@observablehq/plot";
import type { Calibration } from "../../../app/forecasts/calibration/calibration.js";
import { percent } from "../../../core/numbers.js";
import { ACCENT_COLOUR, GRID_STYLE, NEUTRAL_COLOUR } from "../colours.js";
import type { Chart } from "./chart.js";

/**
 * Plots each chance that was promised against how often it came true. A perfect forecaster lies on the dashed diagonal.
 */
export function reliabilityChart({ reliability }: Calibration): Chart {
  const scale = { domain: [0, 1], ticks: 5, tickFormat: percent, labelArrow: false };
  const point = { x: "promised", y: "actual" };
  return {
    label: "Promised against actual chance",
    options: () => ({
      height: 270,
      marginLeft: 46,
      marginRight: 24,
      marginTop: 26,
      marginBottom: 40,
      x: { ...scale, label: "chance promised" },
      y: { ...scale, label: "came true" },
      marks: [
        Plot.gridY({ ...GRID_STYLE, ticks: 5 }),
        Plot.link([0], { x1: 0, y1: 0, x2: 1, y2: 1, stroke: NEUTRAL_COLOUR, strokeDasharray: "4 4" }),
        Plot.line(reliability, { ...point, stroke: ACCENT_COLOUR }),
        Plot.dot(reliability, { ...point, fill: ACCENT_COLOUR, r: 4 }),
      ],
    }),
  };
}
