/** A day's axis with its idle hours folded away, so that the work has the width. */

import { sum } from "../../core/quantiles.js";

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
