/** `nem compare`: measures two sides' turns, and says which differences chance does not explain. */

import type { ReplyLengths } from "../../../core/causes/timings.js";
import { groupBy } from "../../../core/collections.js";
import type { Difference, Sample, Statistic } from "../../../core/statistics.js";
import { compareSamples, FEWEST_CHATS, MEAN, MEDIAN } from "../../../core/statistics.js";
import { iso } from "../../../core/time/json-units.js";
import { UsageError } from "../../../platform/errors.js";
import { deriveDetails } from "../../../store/derivation/details.js";
import { loadReplies } from "../../../store/queries/reports.js";
import { defineReport } from "../../scope/report.js";
import type { Scope } from "../../scope/scope.js";
import type { NamedSide, SideKind, SideTurn } from "./sides.js";
import { chooseSides, listSideTurns, SIDE_KINDS, splitSidesAtDate } from "./sides.js";
import { listSideWarnings } from "./warnings.js";

export type SideSummary = {
  readonly name: string;
  readonly chats: number;
  readonly turns: number;
  readonly first: string | null;
  readonly last: string | null;
};

export type Measure = Difference & {
  readonly name: MeasureName;
  /** How side b compares with side a. More calls count as slower. */
  readonly verdict: "slower" | "faster" | "unclear";
};

export type SideComparison = {
  readonly by: SideKind | "date";
  readonly a: SideSummary;
  readonly b: SideSummary;
  readonly measures: readonly Measure[];
  readonly warnings: readonly string[];
};

export const compareReport = defineReport({
  name: "compare",
  summary: "Whether one model, version, agent, project or period is slower",
  options: {
    by: { choices: SIDE_KINDS, describe: "What differs between the sides. By default, the model" },
    between: { list: true, words: 2, describe: "The two sides. By default, those with the most turns" },
    at: { describe: "Compare before and after this date" },
  },
  async read(scope, { by, between, at }) {
    if (at !== undefined && (by || between)) throw new UsageError("--at cannot be combined with --by or --between");
    if (between && between.length !== 2) throw new UsageError("--between takes two names");
    const turns = await listSideTurns(scope);
    if (at !== undefined) return compare(scope, "date", ...splitSidesAtDate(turns, at, scope));
    const kind = by ?? "model";
    return compare(scope, kind, ...chooseSides(turns, kind, between));
  },
});

export type MeasureName = "turn_p50_s" | "step_p50_s" | "tokens_per_s" | "calls_per_turn";

const MEASURES: readonly {
  readonly name: MeasureName;
  readonly statistic: Statistic;
  readonly isMoreFaster?: true;
  takeSamples(turn: SideTurn, replies: ReplyLengths): Sample[];
}[] = [
  {
    name: "turn_p50_s",
    statistic: MEDIAN,
    takeSamples: ({ finished, duration_ms }) => (finished ? [{ value: (duration_ms ?? 0) / 1000 }] : []),
  },
  {
    name: "step_p50_s",
    statistic: MEDIAN,
    takeSamples: (_, replies) => replies.map(([lengthMs]) => ({ value: lengthMs / 1000 })),
  },
  {
    name: "tokens_per_s",
    statistic: MEAN,
    isMoreFaster: true,
    takeSamples: (_, replies) =>
      replies.filter(([, tokens]) => tokens > 0).map(([lengthMs, tokens]) => ({ value: tokens, per: lengthMs / 1000 })),
  },
  {
    name: "calls_per_turn",
    statistic: MEAN,
    takeSamples: ({ finished, tool_calls }) => (finished ? [{ value: tool_calls }] : []),
  },
];

async function compare(scope: Scope, by: SideKind | "date", a: NamedSide, b: NamedSide): Promise<SideComparison> {
  const ids = [...new Set([...a.turns, ...b.turns].map(({ chat }) => chat.id))];
  await deriveDetails(scope.store, ids);
  const replies = await loadReplies(scope.store.db, ids);
  const getReplies = ({ chat, ordinal }: SideTurn): ReplyLengths => replies.get(chat.id)?.[ordinal] ?? [];
  const warnings = listSideWarnings(a, b, by);
  const measures = MEASURES.map(({ name, statistic, isMoreFaster, takeSamples }): Measure => {
    const listSamplesByChat = ({ turns }: NamedSide): Sample[][] => {
      const turnsByChat = [...groupBy(turns, ({ chat }) => chat).values()];
      return turnsByChat.map((chatTurns) => chatTurns.flatMap((turn) => takeSamples(turn, getReplies(turn))));
    };
    const [inA = [], inB = []] = [a, b].map((side) => {
      const chats = listSamplesByChat(side);
      const recorded = chats.filter(({ length }) => length > 0).length;
      // Some agents record a reply's tokens only now and then, and a few such chats are not representative of their
      // side.
      if (recorded >= Math.min(FEWEST_CHATS, chats.length / 2)) return chats;
      warnings.push({
        type: "seldom-recorded",
        side: side.name,
        measure: name,
        chats: chats.length,
        recordingChats: recorded,
      });
      return [];
    });
    const { a: ofA, b: ofB, ratio, low, high } = compareSamples(inA, inB, statistic);
    return {
      name,
      a: roundToThousandths(ofA),
      b: roundToThousandths(ofB),
      ratio: roundToThousandths(ratio),
      low: roundToThousandths(low),
      high: roundToThousandths(high),
      verdict: judgeDifference({ low, high }, isMoreFaster),
    };
  });
  const { describeSideWarning } = await scope.host.loadWording();
  return { by, a: summariseSide(a), b: summariseSide(b), measures, warnings: warnings.map(describeSideWarning) };
}

/** A difference is clear only if the whole confidence interval of the ratio lies on one side of 1. */
function judgeDifference({ low, high }: Pick<Difference, "low" | "high">, isMoreFaster = false): Measure["verdict"] {
  if (low !== null && low > 1) return isMoreFaster ? "faster" : "slower";
  if (high !== null && high < 1) return isMoreFaster ? "slower" : "faster";
  return "unclear";
}

function roundToThousandths(value: number | null): number | null {
  return value === null ? null : Number(value.toFixed(3));
}

function summariseSide({ name, turns }: NamedSide): SideSummary {
  const first = iso(turns[0]?.started_at_ms ?? null);
  const last = iso(turns.at(-1)?.started_at_ms ?? null);
  return { name, chats: new Set(turns.map(({ chat }) => chat)).size, turns: turns.length, first, last };
}
