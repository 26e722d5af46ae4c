import * as Plot from "@observablehq/plot";
import type { CauseSplit } from "../../core/causes/causes.js";
import { printable } from "../../core/printable.js";
import { largest } from "../render/charts.js";
import { listCauseShares } from "../words/causes.js";
import { formatShare } from "../words/figures.js";
import { causeColour } from "./colours.js";
import type { Chart } from "./draw.js";

export type Bar = { readonly name: string; readonly value: number; readonly text: string; readonly colour: string };

export function barsChart(label: string, bars: readonly Bar[]): Chart {
  const y = (_: Bar, index: number): number => index;
  return {
    label: `${label}: ${bars.map(({ name, text }) => `${name} ${text}`).join(", ")}`,
    options: () => ({
      height: bars.length * 26 + 4,
      marginTop: 2,
      marginBottom: 2,
      marginLeft: 14 + 7.4 * Math.min(20, largest(bars.map(({ name }) => name.length))),
      marginRight: 14 + 6.8 * largest(bars.map(({ text }) => text.length)),
      x: { axis: null },
      y: { axis: null, type: "band", padding: 0.3 },
      color: { type: "identity" },
      marks: [
        Plot.barX(bars, { x: "value", y, fill: "colour", rx: 2 }),
        Plot.text(bars, {
          x: 0,
          y,
          text: ({ name }) => printable(name.length > 20 ? `…${name.slice(-19)}` : name),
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
