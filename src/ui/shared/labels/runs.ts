import type { RunCoverage } from "../../../app/runs/judged-runs.js";
import type { RunFigures } from "../../../app/runs/runs.js";
import type { Stall, Stalls } from "../../../app/runs/stalls.js";
import { count } from "../../../core/numbers.js";
import { numberColumn, type SharedColumn } from "../columns.js";
import type { Toned } from "../figures.js";
import { hours, turnLength } from "../figures.js";

export function stallTotals({ total, coverage: { runs, running, unchecked } }: Stalls): string {
  if (total.stalls > 0) return [count(total.stalls, "stall"), describeLoss(total)].filter(Boolean).join(" · ");
  const checked = runs - running - unchecked;
  if (checked > 0) return `no stalls in ${count(checked, checked < runs ? "checked run" : "run")}`;
  return runs > 0 ? "no run could be checked" : "no run found, so nothing was checked";
}

/** What an all-clear does not cover. Empty if it covers everything. */
export function describeUnchecked({ running, unchecked, unchecked_sources }: RunCoverage): string {
  // A table is no agent, so it has no runs to check.
  const agents = unchecked_sources.filter((source) => source !== "table");
  return [
    running > 0 && `${count(running, "run is", "runs are")} still going.`,
    unchecked > 0 && `${count(unchecked, "run")} exited 0 and left no chat to check.`,
    agents.length > 0 && `nem cannot check the runs of ${agents.join(", ")}, beyond their exit under \`nem run\`.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Its reason, and how it looked where that says more. */
export function stallName({ kind, reason }: Stall): string {
  return reason === null || reason === kind ? kind : `${reason}, ${kind}`;
}

export function describeLoss({ lost_s, cost_usd }: Pick<Stall, "lost_s" | "cost_usd">): string {
  const cost = cost_usd && (cost_usd < 0.005 ? "under $0.01" : `$${cost_usd.toFixed(2)}`);
  const known = [lost_s !== null && hours(lost_s), cost].filter(Boolean);
  return known.length > 0 ? `${known.join(" and ")} lost` : "";
}

function runVerdict({ verdict, checked, confidence, rerun, exit_code }: RunFigures): Toned {
  if (verdict === "ok")
    return checked ? { text: verdict, tone: "good" } : { text: "exit 0, not checked", tone: "doubtful" };
  if (verdict === "running") return { text: verdict, tone: "busy" };
  if (rerun) return { text: `${verdict}, run again`, tone: "quiet" };
  const detail = confidence === "likely" ? " (likely)" : verdict === "failed" && exit_code ? `, exit ${exit_code}` : "";
  return { text: verdict + detail, tone: "bad" };
}

/** A length is marked when it is this many times its usual, or that much less. */
const ODD_FACTOR = 3;

function hasOddLength({ duration_s, usual_s, verdict }: RunFigures): boolean {
  if (duration_s === null || usual_s === null) return false;
  return duration_s > usual_s * ODD_FACTOR || (verdict !== "running" && duration_s < usual_s / ODD_FACTOR);
}

export const RUN_COLUMNS = {
  name: { head: "Name", cell: ({ name }) => name ?? "" },
  verdict: { head: "Verdict", cell: (run) => runVerdict(run).text, tone: (run) => runVerdict(run).tone },
  took: {
    ...numberColumn<RunFigures>("Took", ({ duration_s }) => duration_s, turnLength),
    tone: (run) => (hasOddLength(run) ? "doubtful" : undefined),
  },
  usual: numberColumn<RunFigures>("Usual", ({ usual_s }) => usual_s, turnLength, ""),
  cost: numberColumn<RunFigures>(
    "Cost",
    ({ cost_usd }) => cost_usd,
    (usd) => `$${usd.toFixed(2)}`,
    "",
  ),
  commits: numberColumn<RunFigures>("Commits", ({ commits }) => commits, String, ""),
} satisfies Record<string, SharedColumn<RunFigures>>;
