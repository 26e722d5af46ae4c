import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Calibration } from "../../../app/calibration/calibration.js";
import type { LanePiece, ProjectDay } from "../../../app/overview/activity.js";
import { BIN_EDGES_S, type Histogram } from "../../../app/overview/overview.js";
import { DAY_MS, format, grouped, percent } from "../../../core/format.js";
import { largest } from "../charts.js";
import { hours } from "../figures.js";
import { printable } from "../text.js";
import { Html, html } from "./markup.js";
import { SERIES } from "./style.js";

const { document } = parseHTML("<html></html>");

const [WIDE, NARROW, HALF] = [920, 360, 400];
export const [AGENT, HUMAN, REST] = [SERIES[0] ?? "", SERIES[1] ?? "", "var(--rest)"];
const GRID = { stroke: "var(--rule)", strokeOpacity: 1 };

function draw(label: string, options: Plot.PlotOptions): Html {
  const svg = Plot.plot({ document, figure: false, ...options });
  svg.querySelector("style")?.remove();
  for (const [name, value] of Object.entries({ role: "img", "aria-label": label })) svg.setAttribute(name, value);
  for (const name of ["class", "font-size", "font-family"]) svg.removeAttribute(name);
  // Only attributes are shortened: a number in a title is the user's text.
  return new Html(svg.outerHTML.replace(/<[^>]+>/g, (tag: string) => tag.replace(/(\.\d\d)\d+/g, "$1")));
}

/** With no script, the text of one chart cannot stay readable at every width, so the page has it twice. */
function drawTwice(label: string, options: (width: number) => Plot.PlotOptions): Html {
  const [wide, narrow] = [WIDE, NARROW].map((width) => draw(label, { width, ...options(width) }));
  return html`<div class="wide">${wide}</div><div class="narrow">${narrow}</div>`;
}

/** A scale in hours, or in minutes where hours would be fractions. */
function unitFor(longestS: number): { readonly name: string; readonly s: number } {
  return longestS >= 7200
    ? { name: "hours", s: 3600 }
    : longestS >= 120
      ? { name: "minutes", s: 60 }
      : { name: "seconds", s: 1 };
}

/** Beyond this a day is less than a pixel, and the chart shows the latest. */
export const MOST_DAYS = 400;
/** Beyond this many bars, none has a tooltip, to keep the page small. */
const MOST_TOOLTIPS = 1200;

/** `days` has a row for each day and series, in the order of the stack. */
export function daysChart(days: readonly ProjectDay[], colourOf: (project: string) => string): Html {
  const totals = new Map<string, number>();
  for (const { day, active_s } of days) totals.set(day, (totals.get(day) ?? 0) + active_s);
  const unit = unitFor(largest([...totals.values()]));
  const endMs = largest(days.map(({ day }) => Date.parse(day))) + DAY_MS;
  const startMs = Math.min(endMs - 7 * DAY_MS, ...days.map(({ day }) => Date.parse(day)));
  const length = (endMs - startMs) / DAY_MS;
  return drawTwice("Active time per day", (width) => ({
    height: width === WIDE ? 250 : 210,
    marginLeft: 34,
    marginTop: 26,
    marginBottom: 38,
    // A day's bar is centred on its tick.
    x: { type: "utc", domain: [startMs - DAY_MS / 2, endMs - DAY_MS / 2], ticks: Math.min(length - 1, width / 80) },
    y: { label: unit.name, labelArrow: false, nice: true, ticks: 5 },
    marks: [
      Plot.gridY({ ...GRID, ticks: 5 }),
      Plot.rectY(days, {
        x1: ({ day }: ProjectDay) => Date.parse(day) - DAY_MS * (length > 120 ? 0.5 : 0.42),
        x2: ({ day }: ProjectDay) => Date.parse(day) + DAY_MS * (length > 120 ? 0.5 : 0.42),
        y: ({ active_s }: ProjectDay) => active_s / unit.s,
        fill: ({ project }: ProjectDay) => colourOf(project),
        title:
          width === WIDE && days.length <= MOST_TOOLTIPS
            ? ({ day, project, active_s }: ProjectDay) => printable(`${day} · ${project} · ${hours(active_s)}`)
            : undefined,
      }),
      Plot.ruleY([0]),
    ],
  }));
}

const LANE_PX = 14;
/** More chats at once than this share the last lane. */
const MOST_LANES = 10;

export function lanesChart(all: readonly LanePiece[]): Html {
  const days = [...new Set(all.map(({ day }) => day))];
  const from = Math.floor(all.reduce((least, { from_h }) => Math.min(least, from_h), 24));
  const to = Math.min(24, Math.max(from + 1, Math.ceil(largest(all.map(({ to_h }) => to_h)))));
  const laneOf = ({ lane }: LanePiece): number => Math.min(lane, MOST_LANES - 1);
  const tops = [0];
  for (const day of days) tops.push((tops.at(-1) ?? 0) + largest(all.filter((one) => one.day === day).map(laneOf)) + 2);
  const topOf = (piece: LanePiece): number => (tops[days.indexOf(piece.day)] ?? 0) + 0.5 + laneOf(piece);
  const rows = tops.at(-1) ?? 0;
  const clock = (hour: number): string =>
    `${Math.floor(hour)}:${String(Math.floor((hour % 1) * 60 + 1e-6)).padStart(2, "0")}`;
  return drawTwice("The latest active days", (width) => {
    const step = [0.25, 0.5, 1, 2, 3, 4, 6].find((one) => ((to - from) / one) * 62 <= width) ?? 6;
    const ticks = Array.from({ length: 24 / step + 1 }, (_, index) => index * step).filter(
      (hour) => hour >= from && hour <= to,
    );
    const pieces = thinned(all, (to - from) / width);
    return {
      height: rows * (rows > 40 ? LANE_PX / 2 : LANE_PX) + 44,
      marginTop: 4,
      marginBottom: 40,
      marginLeft: 48,
      x: { domain: [from, to], label: "time of day", labelArrow: false, ticks, tickFormat: clock },
      y: { domain: [rows, 0], axis: null },
      marks: [
        Plot.gridX(ticks, GRID),
        Plot.ruleY(tops, GRID),
        Plot.text(days, {
          y: (_: string, index: number) => ((tops[index] ?? 0) + (tops[index + 1] ?? 0)) / 2,
          text: (day: string) => day.slice(5),
          frameAnchor: "left",
          textAnchor: "end",
          dx: -8,
        }),
        Plot.rect(pieces, {
          x1: "from_h",
          x2: "to_h",
          y1: (piece: LanePiece) => topOf(piece) + 0.08,
          y2: (piece: LanePiece) => topOf(piece) + 0.92,
          fill: ({ who }: LanePiece) => (who === "agent" ? AGENT : HUMAN),
          title:
            width === WIDE && pieces.length <= MOST_TOOLTIPS
              ? ({ project, title }: LanePiece) => printable([project, title].filter(Boolean).join(" · "))
              : undefined,
        }),
      ],
    };
  });
}

const MOST_PIECES = 2500;

/** In a crowded chart, a piece under `pixelH` joins the one before it, and then one under twice that. */
function thinned(pieces: readonly LanePiece[], pixelH: number): readonly LanePiece[] {
  if (pieces.length <= MOST_PIECES || pixelH > 24) return pieces;
  const kept: LanePiece[] = [];
  for (const piece of pieces.toSorted((a, b) => a.day.localeCompare(b.day) || a.lane - b.lane)) {
    const last = kept.at(-1);
    const touches = last?.day === piece.day && last.lane === piece.lane && piece.from_h - last.to_h < pixelH;
    if (touches && (last.who === piece.who || piece.to_h - piece.from_h < pixelH)) last.to_h = piece.to_h;
    else kept.push({ ...piece });
  }
  return thinned(kept, pixelH * 2);
}

export function histogramChart({ counts }: Histogram, noun: string, fill: string): Html {
  const bins = counts.map((amount, bin) => ({ amount, bin })).filter(({ amount }) => amount > 0);
  const edgeOf = (bin: number): string => (bin === 0 ? "0" : format((BIN_EDGES_S[bin] ?? 0) * 1000));
  return draw(`${noun} by length`, {
    width: HALF,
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
      Plot.text(bins, { x: ({ bin }) => bin + 0.5, y: "amount", text: ({ amount }) => grouped(amount), dy: -8 }),
      Plot.ruleY([0]),
    ],
  });
}

export type Share = { readonly name: string; readonly time_s: number; readonly isRest: boolean };

const LONGEST_LABEL = 20;

export function sharesChart(label: string, shares: readonly Share[]): Html {
  const short = (name: string): string =>
    printable(name.length > LONGEST_LABEL ? `…${name.slice(1 - LONGEST_LABEL)}` : name);
  const y = (_: Share, index: number): number => index;
  return draw(label, {
    width: HALF,
    height: shares.length * 24 + 4,
    marginTop: 2,
    marginBottom: 2,
    marginLeft: 146,
    marginRight: 66,
    x: { axis: null },
    y: { axis: null, type: "band", padding: 0.25 },
    marks: [
      Plot.barX(shares, { x: "time_s", y, fill: ({ isRest }: Share) => (isRest ? REST : AGENT) }),
      Plot.text(shares, {
        x: 0,
        y,
        text: ({ name }: Share) => short(name),
        textAnchor: "end",
        dx: -8,
        fill: "var(--ink)",
      }),
      Plot.text(shares, { x: "time_s", y, text: ({ time_s }: Share) => hours(time_s), textAnchor: "start", dx: 6 }),
    ],
  });
}

export function reliabilityChart({ reliability }: Calibration): Html {
  const scale = { domain: [0, 1], ticks: 5, tickFormat: percent, labelArrow: false };
  const at = { x: "promised", y: "actual" };
  return draw("Promised against actual chance", {
    width: HALF,
    height: 270,
    marginLeft: 46,
    marginTop: 26,
    marginBottom: 40,
    x: { ...scale, label: "chance promised" },
    y: { ...scale, label: "came true" },
    marks: [
      Plot.gridY({ ...GRID, ticks: 5 }),
      Plot.link([0], { x1: 0, y1: 0, x2: 1, y2: 1, stroke: REST, strokeDasharray: "4 4" }),
      Plot.line(reliability, { ...at, stroke: AGENT }),
      Plot.dot(reliability, { ...at, fill: AGENT, r: 4 }),
    ],
  });
}
