import * as Plot from "@observablehq/plot";
import type { Calibration } from "../../../app/forecasts/calibration/calibration.js";
import { percent } from "../../../core/numbers.js";
import { ACCENT, GRID, REST } from "../colours.js";
import type { Chart } from "./chart.js";

export function reliabilityChart({ reliability }: Calibration): Chart {
  const scale = { domain: [0, 1], ticks: 5, tickFormat: percent, labelArrow: false };
  const at = { x: "promised", y: "actual" };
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
        Plot.gridY({ ...GRID, ticks: 5 }),
        Plot.link([0], { x1: 0, y1: 0, x2: 1, y2: 1, stroke: REST, strokeDasharray: "4 4" }),
        Plot.line(reliability, { ...at, stroke: ACCENT }),
        Plot.dot(reliability, { ...at, fill: ACCENT, r: 4 }),
      ],
    }),
  };
}
