/**
 * The totals, names and columns of runs and stalls, for the terminal and the web. `findings/stalls.ts` has their
 * sentences.
 */

import type { RunCoverage } from "../../../app/runs/coverage.js";
import type { RunFigures } from "../../../app/runs/runs.js";
import type { Stall, Stalls } from "../../../app/runs/stalls.js";
import type { StallText } from "../../../app/wording.js";
import { count } from "../../../core/numbers.js";
import { sum } from "../../../core/statistics.js";
import { numberColumn, type SharedColumn } from "../columns.js";
import { type Tone, type Toned, totalLength, turnLength } from "../formatting.js";

/**
 * Summarises the stalls and their losses. If there are none, it says how many runs were checked, so that checking no
 * runs is not mistaken for finding no problems.
 */
export function stallTotals({ stalls, coverage }: Stalls): string {
  if (stalls.length > 0) return countStalls(stalls, describeLoss(stalls));
  const { runs, running, unchecked } = coverage;
  const checked = runs - running - unchecked;
  if (checked > 0) return `no stalls in ${count(checked, checked < runs ? "checked run" : "run")}`;
  return runs > 0 ? "no run could be checked" : "no run found, so nothing was checked";
}

/** Describes the runs that nem could not check for stalls, including those still going. Empty if there are none. */
export function describeUnchecked({ running, unchecked, unchecked_sources }: RunCoverage): string {
  const sentences: string[] = [];
  if (running > 0) sentences.push(`${count(running, "run is", "runs are")} still going.`);
  if (unchecked > 0) sentences.push(`${count(unchecked, "run")} exited 0 and left no chat to check.`);
  // The source "table" is an imported CSV file and not an agent, so it has no runs to check.
  const agents = unchecked_sources.filter((source) => source !== "table");
  if (agents.length > 0) {
    sentences.push(`nem cannot check the runs of ${agents.join(", ")}, beyond their exit under \`nem run\`.`);
  }
  return sentences.join(" ");
}

type MaybeUnclear = Pick<Stall, "unclear">;

/**
 * Counts stalls, as in "2 stalls, and 14 runs whose end nem cannot tell". An unclear run is counted apart, since it may
 * have ended well.
 */
export function countStalls(stalls: readonly MaybeUnclear[], loss = ""): string {
  const unclearCount = stalls.filter(({ unclear }) => unclear).length;
  const clearCount = stalls.length - unclearCount;
  const parts: string[] = [];
  if (clearCount > 0) parts.push(count(clearCount, "stall") + (loss && ` (${loss})`));
  if (unclearCount > 0) parts.push(`${count(unclearCount, "run")} whose end nem cannot tell`);
  return parts.join(", and ");
}

/** The tone for one stall or for several. It is that of a failure only if one of them is known to be a failure. */
export function chooseStallTone(stalls: readonly MaybeUnclear[]): Tone {
  return stalls.every(({ unclear }) => unclear) ? "doubtful" : "bad";
}

/** The time and money that these stalls lost. Empty if neither is known, as for a run that may have ended well. */
export function describeLoss(stalls: readonly Stall[]): string {
  const clear = stalls.filter(({ unclear }) => !unclear);
  const lengthsS = clear.map(({ lost_s }) => lost_s).filter((lengthS) => lengthS !== null);
  const costUsd = sum(clear.map(({ cost_usd }) => cost_usd ?? 0));
  const losses: string[] = [];
  if (lengthsS.length > 0) losses.push(totalLength(sum(lengthsS)));
  if (costUsd > 0) losses.push(costUsd < 0.005 ? "under $0.01" : formatDollars(costUsd));
  return losses.length > 0 ? `${losses.join(" and ")} lost` : "";
}

/** Whether `nem stalls` counts the run. It does not count one that hit a limit and was started again. */
export function isStall({ kind, rerun }: RunFigures): boolean {
  return kind !== null && !rerun;
}

/** The cause and the next step that are shown under a run: those of its stall or its note. Null if it needs none. */
export function explainRun({ label, evidence, advice, note, rerun }: RunFigures): StallText | null {
  if (rerun) return null;
  return label !== null && evidence !== null && advice !== null ? { label, evidence, advice } : note;
}

/** Counts runs by how they ended, as in "15 runs: 11 ok, 1 running, 3 stalls". */
export function tallyRuns(runs: readonly RunFigures[]): string {
  const ok = runs.filter(({ verdict }) => verdict === "ok");
  const checked = ok.filter((run) => run.checked);
  const noteCount = checked.filter(({ note }) => note).length;
  const counts: [number, string][] = [
    [checked.length, noteCount > 0 ? `ok (${noteCount} with a note)` : "ok"],
    [ok.length - checked.length, "not checked"],
    [runs.filter(({ verdict }) => verdict === "running").length, "running"],
    [runs.filter(({ kind, rerun }) => kind !== null && rerun).length, "run again"],
  ];
  const parts = counts.filter(([number]) => number > 0).map(([number, words]) => `${number} ${words}`);
  return `${count(runs.length, "run")}: ${[...parts, countStalls(runs.filter(isStall))].filter(Boolean).join(", ")}`;
}

/** The time to show for a run: its start, or else when it was due or ended, with a prefix that says which. */
export function placeRun({ started_at, due_at, ended_at }: RunFigures): { prefix: string; at: string | null } {
  if (started_at === null && due_at !== null) return { prefix: "due ", at: due_at };
  if (started_at === null && ended_at !== null) return { prefix: "by ", at: ended_at };
  return { prefix: "", at: started_at };
}

function formatDollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}

function labelVerdict(run: RunFigures): Toned {
  const { verdict, label, checked, rerun, exit_code, note } = run;
  if (verdict === "running") return { text: verdict, tone: "busy" };
  if (label === null) {
    if (note) return { text: "ok, with a note", tone: "doubtful" };
    return checked ? { text: "ok", tone: "good" } : { text: "exit 0, not checked", tone: "doubtful" };
  }
  if (rerun) return { text: `${label}, run again`, tone: "quiet" };
  // "failed" names no cause, so the exit status is the best clue that there is.
  const text = label === "failed" && exit_code ? `${label}, exit ${exit_code}` : label;
  return { text, tone: chooseStallTone([run]) };
}

/** A run's duration is highlighted if it is longer or shorter than the usual duration by more than this factor. */
const ODD_FACTOR = 3;

function hasOddLength({ duration_s, usual_s, verdict }: RunFigures): boolean {
  if (duration_s === null || usual_s === null) return false;
  const isLong = duration_s > usual_s * ODD_FACTOR;
  const isShort = verdict !== "running" && duration_s < usual_s / ODD_FACTOR;
  return isLong || isShort;
}

export const RUN_COLUMNS = {
  name: { head: "Name", cell: ({ name }) => name ?? "" },
  verdict: { head: "Verdict", cell: (run) => labelVerdict(run).text, tone: (run) => labelVerdict(run).tone },
  took: {
    ...numberColumn<RunFigures>("Took", ({ duration_s }) => duration_s, turnLength),
    tone: (run) => (hasOddLength(run) ? "doubtful" : undefined),
  },
  usual: numberColumn<RunFigures>("Usual", ({ usual_s }) => usual_s, turnLength, ""),
  cost: numberColumn<RunFigures>("Cost", ({ cost_usd }) => cost_usd, formatDollars, ""),
  commits: numberColumn<RunFigures>("Commits", ({ commits }) => commits, String, ""),
} satisfies Record<string, SharedColumn<RunFigures>>;
