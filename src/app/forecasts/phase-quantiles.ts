/** A window from plain quantiles of past turns, for when all that is known of a turn is its phase. */

import type { Project } from "../../core/projects.js";
import { computeQuantiles } from "../../core/statistics.js";
import type { Phase } from "../../core/turns/phases.js";
import { FEWEST_TURNS, FEWEST_WINDOWS } from "../../forecast/forecaster.js";
import { readPhaseChanges } from "../../store/queries/work.js";
import type { Citation, CitationScope } from "../eta-record.js";
import { toQuantileFigures } from "../eta-record.js";
import type { Scope } from "../scope/scope.js";
import { streamCountedTurns } from "../scope/work.js";

/** The coverage of past windows is measured on at most this many of the latest turns. */
const TURNS_TO_SCORE = 300;
const REFIT_EVERY_TURNS = 20;

/**
 * Quantiles of the time left on entering a phase, from the narrowest sample that has enough turns. If even the widest
 * has too few, the result is the number of turns in it.
 */
export async function citePhaseQuantiles(
  scope: Scope,
  project: Project | undefined,
  phase: Phase,
): Promise<Citation | number> {
  const turns = [];
  for await (const work of streamCountedTurns(scope, ["started_at_ms", "ended_at_ms", "finished", "phases"]))
    for (const turn of work.turns) if (turn.finished && turn.ended_at_ms <= scope.nowMs) turns.push(turn);
  const samples: Record<Exclude<CitationScope, "forecast">, number[]> = {
    "project-phase": [],
    phase: [],
    project: [],
    all: [],
  };
  for (const turn of turns.sort((a, b) => a.ended_at_ms - b.ended_at_ms)) {
    const isInProject = turn.project === project;
    const lengthMs = turn.ended_at_ms - turn.started_at_ms;
    samples.all.push(lengthMs);
    if (isInProject) samples.project.push(lengthMs);

    const entry = readPhaseChanges(turn).find((entered) => entered.phase === phase);
    if (!entry) continue;
    const leftMs = turn.ended_at_ms - entry.atMs;
    samples.phase.push(leftMs);
    if (isInProject) samples["project-phase"].push(leftMs);
  }

  for (const citationScope of ["project-phase", "phase", "project", "all"] as const) {
    const sample = samples[citationScope];
    if (sample.length < FEWEST_TURNS) continue;
    const quantiles = computeQuantiles(sample);
    if (!quantiles) continue;
    return {
      scope: citationScope,
      project: citationScope.startsWith("project") ? project?.name : undefined,
      count: sample.length,
      ...toQuantileFigures(quantiles),
      held: measureCoverage(sample),
    };
  }
  return samples.all.length;
}

/**
 * The share of the latest turns that fell inside a P10 to P90 window made from the turns before them. The window is
 * made again after each `REFIT_EVERY_TURNS` turns. Undefined if there are too few turns to score.
 */
function measureCoverage(inOrderMs: readonly number[]): number | undefined {
  const firstScored = Math.max(FEWEST_TURNS, inOrderMs.length - TURNS_TO_SCORE);
  const scored = inOrderMs.length - firstScored;
  if (scored < FEWEST_WINDOWS) return undefined;
  let held = 0;
  for (let start = firstScored; start < inOrderMs.length; start += REFIT_EVERY_TURNS) {
    const { p10Ms = 0, p90Ms = 0 } = computeQuantiles(inOrderMs.slice(0, start)) ?? {};
    const nextMs = inOrderMs.slice(start, start + REFIT_EVERY_TURNS);
    held += nextMs.filter((leftMs) => p10Ms <= leftMs && leftMs <= p90Ms).length;
  }
  return held / scored;
}
