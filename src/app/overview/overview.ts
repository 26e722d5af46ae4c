/** Everything on the page. It is put together from the reports that the terminal shows. */

import type { Split } from "../../core/causes/causes.js";
import type { Histogram } from "../../core/histogram.js";
import { histogramOf } from "../../core/histogram.js";
import { turnsByChat } from "../../store/queries.js";
import { type Calibration, calibration } from "../calibration/calibration.js";
import { causesIn } from "../profile/profile.js";
import type { ListedTurn } from "../rows/turns.js";
import { longestTurns } from "../rows/turns.js";
import { type Stalls, stalls } from "../runs/stalls.js";
import { defineReport } from "../scope/report.js";
import { chatBatches, countsTurn, idsOf, type Scope } from "../scope/scope.js";
import { BREAKDOWNS, breakDown } from "../stats/breakdown.js";
import type { KeyedFigures } from "../stats/groups.js";
import { Group, Groups } from "../stats/groups.js";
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

const [LANE_DAYS, LONGEST_TURNS] = [7, 8];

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
    phases: await rowsBy(scope, "phase"),
    tools: await rowsBy(scope, "tool"),
    calibration: await calibration(scope),
    stalls: await stalls(scope),
  };
}

async function rowsBy(scope: Scope, by: keyof typeof BREAKDOWNS): Promise<KeyedFigures[]> {
  const groups = new Groups(() => new Group());
  await breakDown(scope, BREAKDOWNS[by], groups);
  return groups.figures();
}

async function histograms(scope: Scope): Promise<Pick<Overview, "turn_lengths" | "waits">> {
  const columns = ["started_at_ms", "ended_at_ms", "finished", "trigger"] as const;
  const [lengthsMs, waitsMs]: [number[], number[]] = [[], []];
  for (const chats of chatBatches(scope, "Sorting turns by length")) {
    for (const [chat, turns] of await turnsByChat(scope.store.db, idsOf(chats), columns)) {
      for (const [index, { started_at_ms, ended_at_ms, finished }] of turns.entries()) {
        if (!finished || !countsTurn(scope, chat, index, started_at_ms)) continue;
        lengthsMs.push(ended_at_ms - started_at_ms);
        const next = turns[index + 1];
        const waitMs = next && next.trigger !== "automatic" ? Math.max(0, next.started_at_ms - ended_at_ms) : Infinity;
        // After a longer gap the person had left, and the agent was not being kept waiting.
        if (waitMs <= scope.caps.sessionGapMs) waitsMs.push(waitMs);
      }
    }
  }
  return { turn_lengths: histogramOf(lengthsMs), waits: histogramOf(waitsMs) };
}
