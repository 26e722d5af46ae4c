import type { Project } from "../../core/projects.js";
import { computeQuantiles } from "../../core/statistics.js";
import { seconds } from "../../core/time/figures.js";
import type { Phase } from "../../core/turns/phases.js";
import { FEWEST_TURNS } from "../../forecast/forecaster.js";
import { readPhaseChanges } from "../../store/queries/reports.js";
import type { Citation, CitationScope } from "../eta-record.js";
import type { Scope } from "../scope/scope.js";
import { streamCountedTurns } from "../scope/work.js";

const TURNS_TO_SCORE = 300;

/**
 * Plain quantiles of the time left on entering a phase, from the narrowest comparison that has enough turns.
 * With too few in all, it gives how many there are.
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
    const isOwn = turn.project === project;
    for (const sample of [samples.all, ...(isOwn ? [samples.project] : [])]) {
      sample.push(turn.ended_at_ms - turn.started_at_ms);
    }
    const entry = readPhaseChanges(turn).find((entered) => entered.phase === phase);
    if (!entry) continue;
    for (const sample of [samples.phase, ...(isOwn ? [samples["project-phase"]] : [])]) {
      sample.push(turn.ended_at_ms - entry.atMs);
    }
  }
  for (const comparison of ["project-phase", "phase", "project", "all"] as const) {
    const sample = samples[comparison];
    const quantiles = sample.length >= FEWEST_TURNS && computeQuantiles(sample);
    if (!quantiles) continue;
    return {
      scope: comparison,
      project: comparison.startsWith("project") ? project?.name : undefined,
      count: sample.length,
      p10_s: seconds(quantiles.p10Ms),
      p50_s: seconds(quantiles.p50Ms),
      p90_s: seconds(quantiles.p90Ms),
      held: trackRecord(sample),
    };
  }
  return samples.all.length;
}

/** How often a window made the same way, from the turns before each, would have held. It is remade every 20 turns. */
function trackRecord(inOrderMs: readonly number[]): number | undefined {
  const from = Math.max(FEWEST_TURNS, inOrderMs.length - TURNS_TO_SCORE);
  let held = 0;
  for (let at = from; at < inOrderMs.length; at += FEWEST_TURNS) {
    const { p10Ms = 0, p90Ms = 0 } = computeQuantiles(inOrderMs.slice(0, at)) ?? {};
    held += inOrderMs.slice(at, at + FEWEST_TURNS).filter((leftMs) => p10Ms <= leftMs && leftMs <= p90Ms).length;
  }
  return inOrderMs.length - from >= FEWEST_TURNS ? held / (inOrderMs.length - from) : undefined;
}
