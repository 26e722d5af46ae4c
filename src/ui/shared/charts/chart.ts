import * as Plot from "@observablehq/plot";
import { printable } from "../../../core/printable.js";

/** A chart is its options, so that the page and the app can each draw it at their own widths. */
export type Chart = { readonly label: string; options(width: number): Plot.PlotOptions };

/** An SVG with no style of its own, which a content security policy would refuse. Its label is left to the caller. */
export function drawChart(
  chart: Chart,
  width: number,
  document: Plot.PlotOptions["document"],
): ReturnType<typeof Plot.plot> {
  const svg = Plot.plot({ document, figure: false, width, ...chart.options(width) });
  svg.querySelector("style")?.remove();
  for (const name of ["class", "font-size", "font-family"]) svg.removeAttribute(name);
  svg.setAttribute("aria-hidden", "true");
  // A table beside each chart has the same links for the keyboard.
  for (const link of svg.querySelectorAll("a")) link.setAttribute("tabindex", "-1");
  return svg;
}

/** Round lengths of time from 0 up to `longestS`, at most about `most` of them. */
export function durationTicks(longestS: number, most: number): number[] {
  const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 36_000];
  const stepS = steps.find((one) => one * most >= longestS) ?? Math.ceil(longestS / most / 36_000) * 36_000;
  return Array.from({ length: Math.floor(longestS / stepS) + 1 }, (_, index) => index * stepS);
}

export function truncateLabel(text: string, most: number): string {
  const letters = [...printable(text)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}
