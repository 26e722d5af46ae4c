/** The plain bar charts: named amounts, the causes of time, and a histogram of lengths. */

import * as Plot from "@observablehq/plot";
import type { CauseSplit } from "../../../core/causes/causes.js";
import { groupThousands } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { largest } from "../../../core/statistics.js";
import { formatDuration } from "../../../core/time/durations.js";
import { BIN_EDGES_S, type Histogram } from "../../../core/time/json-units.js";
import { causeColour } from "../colours.js";
import { formatShare } from "../formatting.js";
import { listCauseShares } from "../labels/causes.js";
import type { Chart } from "./chart.js";

export type Bar = { readonly name: string; readonly value: number; readonly text: string; readonly colour: string };

const LONGEST_NAME = 20;

/**
 * Draws a horizontal bar for each amount. The left margin allows 7.4 pixels for each character of the longest name, and
 * the right margin 6.8 pixels for each character of the longest value label.
 */
export function barsChart(label: string, bars: readonly Bar[]): Chart {
  const y = (_: Bar, index: number): number => index;
  return {
    label: `${label}: ${bars.map(({ name, text }) => `${name} ${text}`).join(", ")}`,
    options: () => ({
      height: bars.length * 26 + 4,
      marginTop: 2,
      marginBottom: 2,
      marginLeft: 14 + 7.4 * Math.min(LONGEST_NAME, largest(bars.map(({ name }) => name.length))),
      marginRight: 14 + 6.8 * largest(bars.map(({ text }) => text.length)),
      x: { axis: null },
      y: { axis: null, type: "band", padding: 0.3 },
      color: { type: "identity" },
      marks: [
        Plot.barX(bars, { x: "value", y, fill: "colour", rx: 2 }),
        Plot.text(bars, {
          x: 0,
          y,
          text: ({ name }) => printable(name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME)}` : name),
          textAnchor: "end",
          dx: -8,
          fill: "var(--ink)",
        }),
        Plot.text(bars, { x: "value", y, text: "text", textAnchor: "start", dx: 6 }),
      ],
    }),
  };
}

export function causesChart(split: CauseSplit): Chart {
  const bars = listCauseShares(split).map(({ key, label, time, share }) => ({
    name: label,
    value: share,
    text: `${time} · ${formatShare(share)}`,
    colour: causeColour(key),
  }));
  return barsChart("The agent's time by cause", bars);
}

export function histogramChart({ counts }: Histogram, noun: string, fill: string): Chart {
  const bins = counts.map((amount, bin) => ({ amount, bin })).filter(({ amount }) => amount > 0);
  const labelLowerEdge = (bin: number): string => (bin === 0 ? "0" : formatDuration((BIN_EDGES_S[bin] ?? 0) * 1000));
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
        tickFormat: labelLowerEdge,
        label: `length; each bar counts ${noun}`,
        labelArrow: false,
      },
      y: { axis: null },
      marks: [
        Plot.rectY(bins, { x1: "bin", x2: ({ bin }) => bin + 1, y: "amount", fill, insetLeft: 1, insetRight: 1 }),
        Plot.text(bins, {
          x: ({ bin }) => bin + 0.5,
          y: "amount",
          text: ({ amount }) => groupThousands(amount),
          dy: -8,
        }),
        Plot.ruleY([0]),
      ],
    }),
  };
}
