import * as Plot from "@observablehq/plot";
import { format, groupThousands } from "../../core/format.js";
import type { Histogram } from "../../core/histogram.js";
import { BIN_EDGES_S } from "../../core/histogram.js";
import type { Chart } from "./draw.js";

export function histogramChart({ counts }: Histogram, noun: string, fill: string): Chart {
  const bins = counts.map((amount, bin) => ({ amount, bin })).filter(({ amount }) => amount > 0);
  const edgeOf = (bin: number): string => (bin === 0 ? "0" : format((BIN_EDGES_S[bin] ?? 0) * 1000));
  return {
    label: `${noun} by length`,
    options: () => ({
      height: 210,
      marginLeft: 10,
      marginRight: 6,
      marginTop: 20,
      marginBottom: 40,
      x: {
        domain: [0, counts.length],
        ticks: [...counts.keys()],
        tickFormat: edgeOf,
        label: `length; each bar counts ${noun}`,
        labelArrow: false,
      },
      y: { axis: null },
      marks: [
        Plot.rectY(bins, { x1: "bin", x2: ({ bin }) => bin + 1, y: "amount", fill, insetLeft: 1, insetRight: 1 }),
        Plot.text(bins, { x: ({ bin }) => bin + 0.5, y: "amount", text: ({ amount }) => groupThousands(amount), dy: -8 }),
        Plot.ruleY([0]),
      ],
    }),
  };
}
