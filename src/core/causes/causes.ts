import { sum } from "../quantiles.js";
import { seconds } from "../units.js";

/** What a turn can be waiting for. Stored rows hold places in this list. */
export const CAUSES = [
  "approval",
  "retries",
  "compaction",
  "hooks",
  "subagents",
  "tools",
  "model",
  "unknown",
  "approval_inferred",
] as const;
export type Cause = (typeof CAUSES)[number];

export type Segment = { readonly startMs: number; endMs: number; readonly cause: Cause };

/** Milliseconds for each of `CAUSES`, in its order. */
export type CauseTotals = number[];

export function noCauses(): CauseTotals {
  return CAUSES.map(() => 0);
}

/** `approval_s` includes `approval_inferred_s`. The others add up to `agent_s`. */
export type Split = Readonly<Record<`${Cause | "agent"}_s`, number>>;

export const SPLIT_COLUMNS = ["agent", ...CAUSES].map((cause) => `${cause}_s`);

export function splitOf(totalsMs: CauseTotals): Split {
  const of = (cause: Cause): number => totalsMs[CAUSES.indexOf(cause)] ?? 0;
  return {
    agent_s: seconds(sum(totalsMs)),
    approval_s: seconds(of("approval") + of("approval_inferred")),
    retries_s: seconds(of("retries")),
    compaction_s: seconds(of("compaction")),
    hooks_s: seconds(of("hooks")),
    subagents_s: seconds(of("subagents")),
    tools_s: seconds(of("tools")),
    model_s: seconds(of("model")),
    unknown_s: seconds(of("unknown")),
    approval_inferred_s: seconds(of("approval_inferred")),
  };
}
