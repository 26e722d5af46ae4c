/** What all charts of the web app and the HTML report share. They are drawn with Observable Plot. */

import * as Plot from "@observablehq/plot";
import { printable } from "../../../core/printable.js";

/**
 * A chart is a function from a width to Plot's options, so that the report and the app can each draw it at their own
 * widths.
 */
export type Chart = { readonly label: string; options(width: number): Plot.PlotOptions };

/**
 * Draws a chart as an SVG, without Plot's inline style, which the content security policy would block. The SVG is
 * hidden from screen readers, so the caller must put `chart.label` on the element around it.
 */
export function drawChart(
  chart: Chart,
  width: number,
  document: Plot.PlotOptions["document"],
): ReturnType<typeof Plot.plot> {
  const svg = Plot.plot({ document, figure: false, width, ...chart.options(width) });
  svg.querySelector("style")?.remove();
  for (const name of ["class", "font-size", "font-family"]) svg.removeAttribute(name);
  svg.setAttribute("aria-hidden", "true");
  // The Tab key skips a chart's links, since a table beside each chart has the same ones.
  for (const link of svg.querySelectorAll("a")) link.setAttribute("tabindex", "-1");
  return svg;
}

const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 36_000];
const TEN_HOURS_S = 36_000;

/** Ticks for an axis of time: round lengths from 0 up to `longestS`, with at most `mostSteps` steps between them. */
export function durationTicks(longestS: number, mostSteps: number): number[] {
  const stepS =
    TICK_STEPS_S.find((candidateS) => candidateS * mostSteps >= longestS) ??
    Math.ceil(longestS / mostSteps / TEN_HOURS_S) * TEN_HOURS_S;
  return Array.from({ length: Math.floor(longestS / stepS) + 1 }, (_, index) => index * stepS);
}

export function truncateLabel(text: string, mostLetters: number): string {
  const letters = [...printable(text)];
  return letters.length > mostLetters ? `${letters.slice(0, mostLetters - 1).join("")}…` : letters.join("");
}
