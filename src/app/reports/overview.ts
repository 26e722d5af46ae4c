/** The data of `nem report`'s HTML page and of the web app's overview, put together from the other reports. */

import type { CauseSplit } from "../../core/causes/causes.js";
import type { Histogram } from "../../core/time/json-units.js";
import { buildHistogram } from "../../core/time/json-units.js";
import { measureWaitsAfter } from "../../store/queries/work.js";
import { type Calibration, scoreCalibration } from "../forecasts/calibration/calibration.js";
import { reportStalls, type Stalls } from "../runs/stalls.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { createGroupsCollector, Group, type KeyedFigures } from "../scope/tally.js";
import type { Collector } from "../scope/work.js";
import { type ActivityOverTime, computeActivity } from "./activity.js";
import type { LanePiece } from "./day-lanes.js";
import { layOutDay } from "./day-lanes.js";
import { type Advice, findAdvice } from "./profile/advice.js";
import { createCausesCollector } from "./profile/profile.js";
import { listToolFigures } from "./tool-time.js";
import type { ListedTurn } from "./turns.js";
import { listLongestTurns } from "./turns.js";

export type Overview = ActivityOverTime & {
  /** The lanes of the latest days that had work. */
  readonly lanes: readonly LanePiece[];
  readonly causes: CauseSplit;
  readonly advice: readonly Advice[];
  readonly longest_turns: readonly ListedTurn[];
  readonly turn_lengths: Histogram;
  /** How long agents waited, from the end of a finished turn to the next prompt or answer in that chat. */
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
  read: buildOverview,
});

const LANE_DAYS = 7;
const LONGEST_TURNS = 8;

async function buildOverview(scope: Scope): Promise<Overview> {
  const causesCollector = await createCausesCollector(scope);
  const phasesCollector = await createGroupsCollector(scope, "phase", () => new Group());
  const histogramsCollector = createHistogramsCollector(scope);
  const activity = await computeActivity(scope, undefined, [causesCollector, phasesCollector, histogramsCollector]);
  const activeDays = [...new Set(activity.days.map(({ day }) => day))];
  const lanes: LanePiece[][] = [];
  for (const day of activeDays.slice(-LANE_DAYS)) lanes.push(await layOutDay(day, scope));
  const causes = await causesCollector.finish();
  return {
    ...activity,
    lanes: lanes.flat(),
    causes,
    advice: await findAdvice(scope, causes.agent_s, { isShared: true }),
    longest_turns: await listLongestTurns(scope, LONGEST_TURNS),
    ...(await histogramsCollector.finish()),
    phases: await phasesCollector.finish(),
    tools: await listToolFigures(scope),
    calibration: await scoreCalibration(scope),
    stalls: await reportStalls(scope),
  };
}

function createHistogramsCollector({ store, caps }: Scope): Collector<Pick<Overview, "turn_lengths" | "waits">> {
  const lengthsMs: number[] = [];
  const waitsMs: number[] = [];
  /** The finished turns whose next turn, if they have one, is outside the scope. */
  const lastInScope: { chat: string; ordinal: number }[] = [];
  return {
    columns: ["started_at_ms", "ended_at_ms", "finished", "trigger"],
    add({ chat, turns }) {
      for (const [index, turn] of turns.entries()) {
        if (!turn.finished) continue;
        lengthsMs.push(turn.ended_at_ms - turn.started_at_ms);
        const next = turns[index + 1];
        if (next?.ordinal !== turn.ordinal + 1) lastInScope.push({ chat: chat.id, ordinal: turn.ordinal });
        else if (next.trigger !== "automatic") waitsMs.push(Math.max(0, next.started_at_ms - turn.ended_at_ms));
      }
    },
    async finish() {
      const allWaitsMs = waitsMs.concat(await measureWaitsAfter(store.db, lastInScope));
      // A wait beyond the session gap is left out: the person had gone, and was not keeping the agent waiting.
      const shortWaitsMs = allWaitsMs.filter((waitMs) => waitMs <= caps.sessionGapMs);
      return { turn_lengths: buildHistogram(lengthsMs), waits: buildHistogram(shortWaitsMs) };
    },
  };
}
