import * as Plot from "@observablehq/plot";
import type { LanePiece } from "../../../app/reports/day-lanes.js";
import { groupBy } from "../../../core/collections.js";
import { printable } from "../../../core/printable.js";
import { largest, sum } from "../../../core/statistics.js";
import { AGENT, GRID, HUMAN, REST } from "../colours.js";
import { turnLength } from "../figures.js";
import { type Chart, truncateLabel } from "./chart.js";

const ROW_PX = 24;
/** Chats beyond this many share the last row. */
const MOST_ROWS = 40;
const PARALLEL = "Chats at once";

export const DAY_LEGEND = [
  ["agent working", AGENT],
  ["waiting for you", HUMAN],
] as const;

export const FOLD_NOTE = "A dashed band stands for idle hours.";

/** One day: a row for each chat, and above them how many were active at once. */
export function dayChart(all: readonly LanePiece[], linkOf?: (piece: LanePiece) => string): Chart {
  const chats = [
    ...groupBy(
      all.toSorted((a, b) => a.from_h - b.from_h),
      ({ chat }) => chat,
    ).values(),
  ];
  const overlaps = overlapsOf(all);
  const [top, most] = [overlaps.length > 0 ? 1 : 0, largest(overlaps.map(({ chats }) => chats))];
  const rows = top + Math.min(chats.length, MOST_ROWS);
  return {
    label: "Each chat's work and waits through the day",
    options(width) {
      const labelPx = Math.min(270, Math.round(width * 0.34));
      const { scale, ticks, folds, pixelH } = foldedClock(all, labelPx, width - 18);
      const pieces = chats.flatMap((own, index) =>
        thinned(own, pixelH).map((piece) => ({ ...piece, row: Math.min(top + index, rows - 1) })),
      );
      const names = chats
        .slice(0, MOST_ROWS)
        .map(([piece], index) =>
          index === MOST_ROWS - 1 && chats.length > MOST_ROWS ? `${chats.length - index} more chats` : nameOf(piece),
        );
      return {
        height: rows * ROW_PX + 30,
        marginTop: 26,
        marginBottom: 4,
        marginLeft: labelPx,
        marginRight: 18,
        x: { axis: "top", ...scale, ticks, tickFormat: clock, tickSize: 0, label: null },
        y: { domain: [rows, 0], axis: null },
        color: { type: "identity" },
        marks: [
          Plot.gridX(ticks, GRID),
          Plot.rect(folds, {
            x1: "from_h",
            x2: "to_h",
            y1: 0,
            y2: rows,
            insetLeft: 12,
            insetRight: 12,
            fill: "var(--card)",
            stroke: "var(--rule)",
            strokeDasharray: "3 3",
          }),
          Plot.ruleY(names, { y: (_, index) => top + index + 0.5, ...GRID, strokeOpacity: 0.5 }),
          Plot.text(top ? [`${PARALLEL} (up to ${most})`] : [], {
            y: 0.5,
            frameAnchor: "left",
            dx: -labelPx,
            text: (name) => truncateLabel(name, Math.floor(labelPx / 6.6)),
          }),
          Plot.rect(overlaps, {
            x1: "from_h",
            x2: "to_h",
            y1: 0.9,
            y2: ({ chats }) => 0.9 - (0.8 * chats) / most,
            fill: REST,
          }),
          Plot.text(names, {
            y: (_, index) => top + index + 0.5,
            text: (name) => truncateLabel(name, Math.floor(labelPx / 6.6)),
            title: printable,
            href: linkOf && ((_, index) => chats[index]?.[0] && linkOf(chats[index][0])),
            frameAnchor: "left",
            dx: -labelPx,
            fill: "var(--ink)",
          }),
          Plot.rect(pieces, {
            x1: "from_h",
            x2: ({ from_h, to_h }) => Math.max(to_h, from_h + pixelH),
            y1: ({ row, who }) => row + (who === "agent" ? 0.16 : 0.34),
            y2: ({ row, who }) => row + (who === "agent" ? 0.84 : 0.66),
            fill: ({ who }) => (who === "agent" ? AGENT : HUMAN),
            title:
              linkOf &&
              (({ who, from_h, to_h }) =>
                `${clock(from_h)} · ${who === "agent" ? "working" : "waiting for you"} · ${turnLength((to_h - from_h) * 3600)}`),
            href: linkOf,
          }),
        ],
      };
    },
  };
}

function nameOf(piece: LanePiece | undefined): string {
  return piece ? `${piece.title ?? piece.chat.slice(0, 13)} · ${piece.project}` : "";
}

function clock(hour: number): string {
  const minutes = Math.floor(hour * 60 + 1e-6);
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
}

/** The stretches in which two chats or more were active. */
function overlapsOf(pieces: readonly LanePiece[]): { from_h: number; to_h: number; chats: number }[] {
  const edges = pieces
    .flatMap(({ from_h, to_h }) => [
      { second: Math.round(from_h * 3600), by: 1 },
      { second: Math.round(to_h * 3600), by: -1 },
    ])
    .sort((a, b) => a.second - b.second);
  const overlaps: { from_h: number; to_h: number; chats: number }[] = [];
  let chats = 0;
  for (const [index, { second, by }] of edges.entries()) {
    chats += by;
    const [from_h, to_h, last] = [second / 3600, (edges[index + 1]?.second ?? second) / 3600, overlaps.at(-1)];
    if (chats < 2 || to_h === from_h) continue;
    if (last?.chats === chats && last.to_h === from_h) last.to_h = to_h;
    else overlaps.push({ from_h, to_h, chats });
  }
  return overlaps;
}

/** A piece that is narrower than a pixel joins the one before it. */
function thinned(pieces: readonly LanePiece[], pixelH: number): LanePiece[] {
  const kept: LanePiece[] = [];
  for (const piece of pieces) {
    const last = kept.at(-1);
    const touches = last !== undefined && piece.from_h - last.to_h < pixelH / 2;
    if (touches && (last.who === piece.who || piece.to_h - piece.from_h < pixelH / 2)) last.to_h = piece.to_h;
    else kept.push({ ...piece });
  }
  return kept;
}

/** A day's axis with its idle hours folded away, so that the work has the width. */

type Hours = { readonly from_h: number; to_h: number };

type FoldedClock = {
  readonly scale: { readonly type: "linear"; readonly domain: number[]; readonly range: number[] };
  readonly ticks: number[];
  readonly folds: readonly Hours[];
  /** The time that one pixel stands for. */
  readonly pixelH: number;
};

const STEPS_H = [1 / 60, 1 / 12, 1 / 6, 0.25, 0.5, 1, 2, 3, 4, 6, 12];
const [TICK_PX, FOLD_PX] = [48, 44];

export function foldedClock(pieces: readonly Hours[], leftPx: number, rightPx: number): FoldedClock {
  const sorted = pieces.toSorted((a, b) => a.from_h - b.from_h);
  const layouts = STEPS_H.map((stepH) => {
    const spells = spellsOf(sorted, stepH);
    const steps = Math.round(sum(spells.map(({ from_h, to_h }) => to_h - from_h)) / stepH);
    return { stepH, spells, stepPx: (rightPx - leftPx - FOLD_PX * (spells.length - 1)) / steps };
  });
  const { stepH = 12, spells = [], stepPx = 1 } = layouts.find((one) => one.stepPx >= TICK_PX) ?? layouts.at(-1) ?? {};
  let atPx = leftPx - FOLD_PX;
  const range = spells.flatMap(({ from_h, to_h }) => {
    const startPx = atPx + FOLD_PX;
    atPx = startPx + ((to_h - from_h) / stepH) * stepPx;
    return [startPx, atPx];
  });
  return {
    scale: { type: "linear", domain: spells.flatMap(({ from_h, to_h }) => [from_h, to_h]), range },
    ticks: spells.flatMap(({ from_h, to_h }) =>
      Array.from({ length: Math.round((to_h - from_h) / stepH) + 1 }, (_, index) => from_h + index * stepH),
    ),
    folds: spells.slice(1).map(({ from_h }, index) => ({ from_h: spells[index]?.to_h ?? 0, to_h: from_h })),
    pixelH: stepH / stepPx,
  };
}

/** The stretches of work, widened to whole steps. A gap is folded if it is an hour or more, and over one step. */
function spellsOf(sorted: readonly Hours[], stepH: number): Hours[] {
  const spells: Hours[] = [];
  for (const piece of sorted) {
    const first = Math.floor(piece.from_h / stepH);
    const [from_h, to_h] = [first * stepH, Math.max(first + 1, Math.ceil(piece.to_h / stepH)) * stepH];
    const last = spells.at(-1);
    if (last && from_h - last.to_h < Math.max(0.99, 1.5 * stepH)) last.to_h = Math.max(last.to_h, to_h);
    else spells.push({ from_h, to_h });
  }
  return spells;
}
