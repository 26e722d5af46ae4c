/**
 * The totals, names and columns of runs and stalls, for the terminal and the web. `findings/stalls.ts` has their
 * sentences.
 */

import type { RunCoverage } from "../../../app/runs/judged-runs.js";
import type { RunFigures } from "../../../app/runs/runs.js";
import type { Stall, Stalls } from "../../../app/runs/stalls.js";
import { count } from "../../../core/numbers.js";
import { numberColumn, type SharedColumn } from "../columns.js";
import { type Toned, totalLength, turnLength } from "../formatting.js";

/**
 * Summarises the stalls and their losses. If there are none, it says how many runs were checked, so that checking no
 * runs is not mistaken for finding no problems.
 */
export function stallTotals({ total, coverage }: Stalls): string {
  if (total.stalls > 0) return [count(total.stalls, "stall"), describeLoss(total)].filter(Boolean).join(" · ");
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

/** Names a stall by its reason and its kind, as in `killed, died-in-tool`, or only once if the two are the same. */
export function stallName({ kind, reason }: Stall): string {
  return reason === null || reason === kind ? kind : `${reason}, ${kind}`;
}

/** The time and money that were lost. Empty if neither is known. */
export function describeLoss({ lost_s, cost_usd }: Pick<Stall, "lost_s" | "cost_usd">): string {
  const losses: string[] = [];
  if (lost_s !== null) losses.push(totalLength(lost_s));
  if (cost_usd) losses.push(cost_usd < 0.005 ? "under $0.01" : formatDollars(cost_usd));
  return losses.length > 0 ? `${losses.join(" and ")} lost` : "";
}

function formatDollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}

function labelVerdict({ verdict, checked, confidence, rerun, exit_code }: RunFigures): Toned {
  if (verdict === "ok" && !checked) return { text: "exit 0, not checked", tone: "doubtful" };
  if (verdict === "ok") return { text: verdict, tone: "good" };
  if (verdict === "running") return { text: verdict, tone: "busy" };
  if (rerun) return { text: `${verdict}, run again`, tone: "quiet" };
  if (confidence === "likely") return { text: `${verdict} (likely)`, tone: "bad" };
  if (verdict === "failed" && exit_code) return { text: `${verdict}, exit ${exit_code}`, tone: "bad" };
  return { text: verdict, tone: "bad" };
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
