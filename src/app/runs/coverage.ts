import { findSource } from "../../sources/index.js";
import type { Scope } from "../scope/scope.js";
import { listChatsInRange } from "../scope/scope.js";
import type { JudgedRun } from "./judged-runs.js";

/** How far "no stalls" reaches. */
export type RunCoverage = {
  /** Those that have started. The next two are among them. */
  readonly runs: number;
  readonly running: number;
  /** They exited with 0, and left no chat that nem can check. */
  readonly unchecked: number;
  /** Agents that worked in the range, and whose files do not show a run or how it ended. */
  readonly unchecked_sources: readonly string[];
};

export async function measureCoverage(scope: Scope, all: readonly JudgedRun[]): Promise<RunCoverage> {
  const runs = all.filter(({ verdict, wrapped }) => verdict?.reason !== "missed" && !wrapped?.isRerun);
  const sources = new Set((await listChatsInRange(scope)).map(({ source }) => source));
  return {
    runs: runs.length,
    running: runs.filter(({ isRunning }) => isRunning).length,
    unchecked: runs.filter(({ chat, verdict, isRunning }) => !chat && !verdict && !isRunning).length,
    unchecked_sources: [...sources].filter((source) => !findSource(source)?.runs).sort(),
  };
}
