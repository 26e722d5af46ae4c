/** Everything on the page. It is put together from the reports that the terminal shows. */

import type { Split } from "../../core/causes/causes.js";
import type { Histogram } from "../../core/histogram.js";
import { histogramOf } from "../../core/histogram.js";
import { listFinishedTurns } from "../../store/report-queries.js";
import { type Calibration, calibration } from "../calibration/calibration.js";
import { causesIn } from "../profile/profile.js";
import type { ListedTurn } from "../rows/turns.js";
import { longestTurns } from "../rows/turns.js";
import { type Stalls, stalls } from "../runs/stalls.js";
import { defineReport } from "../scope/report.js";
import { type Scope, selectionOf } from "../scope/scope.js";
import type { KeyedFigures } from "../stats/groups.js";
import { stats } from "../stats/stats.js";
import { listToolFigures } from "../stats/tools.js";
import { type Activity, activity } from "./activity.js";
import type { LanePiece } from "./lanes.js";
import { lanesOn } from "./lanes.js";

export type Overview = Activity & {
  /** Of the latest active days. */
  readonly lanes: readonly LanePiece[];
  readonly causes: Split;
  readonly longest_turns: readonly ListedTurn[];
  readonly turn_lengths: Histogram;
  /** From the end of a finished turn to the next prompt or answer in that chat. */
  readonly waits: Histogram;
  readonly phases: readonly KeyedFigures[];
  readonly tools: readonly KeyedFigures[];
  readonly calibration: Calibration;
  readonly stalls: Stalls;
};

export const overviewReport = defineReport({
  name: "report",
  summary: "Write one self-contained HTML page",
  options: {},
  read: overview,
});

const LANE_DAYS = 7;
const LONGEST_TURNS = 8;

async function overview(scope: Scope): Promise<Overview> {
  const active = await activity(scope);
  const lanes: LanePiece[][] = [];
  for (const day of [...new Set(active.days.map(({ day }) => day))].slice(-LANE_DAYS))
    lanes.push(await lanesOn(day, scope));
  return {
    ...active,
    lanes: lanes.flat(),
    causes: await causesIn(scope),
    longest_turns: await longestTurns(scope, LONGEST_TURNS),
    ...(await histograms(scope)),
    phases: (await stats(scope, "phase")).groups,
    tools: await listToolFigures(scope),
    calibration: await calibration(scope),
    stalls: await stalls(scope),
  };
}

async function histograms(scope: Scope): Promise<Pick<Overview, "turn_lengths" | "waits">> {
  const turns = await listFinishedTurns(scope.store.db, selectionOf(scope));
  // After a longer gap the person had left, and the agent was not being kept waiting.
  const waitsMs = turns.flatMap(({ waitMs }) => (waitMs !== null && waitMs <= scope.caps.sessionGapMs ? waitMs : []));
  return { turn_lengths: histogramOf(turns.map(({ lengthMs }) => lengthMs)), waits: histogramOf(waitsMs) };
}
