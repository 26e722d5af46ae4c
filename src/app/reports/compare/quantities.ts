/** What `nem compare` measures in each turn: its fixed measures, and the subjects that advice can be about. */

import { CAUSES, type CauseSplit, LEAST_SAVING, type MainCause } from "../../../core/causes/causes.js";
import type { ReplyLengths } from "../../../core/causes/timings.js";
import { groupBy } from "../../../core/collections.js";
import { MEAN, MEDIAN, type Sample, type Statistic, sum } from "../../../core/statistics.js";
import { findSource } from "../../../sources/index.js";
import { loadReplies } from "../../../store/queries/details.js";
import { sumTimingsByTurn, type TurnTiming } from "../../../store/queries/turn-timings.js";
import { deriveDetailsAndSelect, type Scope } from "../../scope/scope.js";
import { streamShownTurns } from "../../scope/work.js";
import type { MeasureName } from "../../wording.js";
import { type AdviceSubject, findSubject, SUBJECT_TIMINGS } from "../advice-subjects.js";
import type { SideTurn } from "./sides.js";

export type Quantity = {
  readonly statistic: Statistic;
  /** A turn's samples. A turn that does not record the quantity has none, which is not the same as a zero. */
  takeSamples(turn: SideTurn): readonly Sample[];
};

export type MeasureQuantity = Quantity & { readonly name: MeasureName; readonly isMoreFaster?: true };

export type SubjectQuantity = Quantity & { readonly subject: AdviceSubject };

export type Quantities = {
  readonly measures: readonly MeasureQuantity[];
  readonly subjects: readonly SubjectQuantity[];
};

const MAIN_CAUSES = CAUSES.flatMap((cause) => ("partOf" in cause ? [] : [cause.key]));

/** The cause under which a subject's time counts. A turn records the subject only if it records that cause. */
const SUBJECT_CAUSES: Readonly<Record<AdviceSubject["kind"], MainCause>> = {
  approval: "approval",
  hook: "hooks",
  compaction: "compaction",
  "slower-command": "tools",
};

/** Loads what is needed to measure `turns`, which are among the turns of the scope. */
export async function loadQuantities(
  scope: Scope,
  turns: readonly SideTurn[],
  { withSubjects }: { readonly withSubjects: boolean },
): Promise<Quantities> {
  const selection = await deriveDetailsAndSelect(scope);
  const turnByKey = new Map(turns.map((turn) => [`${turn.chat.id} ${turn.ordinal}`, turn]));
  const findTurn = (chat: string, ordinal: number): SideTurn | undefined => turnByKey.get(`${chat} ${ordinal}`);
  const readCause = await loadCauseReader(scope, findTurn);
  const measures = [
    ...(await loadPaceMeasures(scope, turns)),
    ...MAIN_CAUSES.map(
      (cause): MeasureQuantity => ({
        name: `${cause}_per_turn_s`,
        statistic: MEAN,
        takeSamples(turn) {
          const value = readCause(turn, cause);
          return value === undefined ? [] : [{ value }];
        },
      }),
    ),
  ];
  if (!withSubjects) return { measures, subjects: [] };

  const capMs = scope.caps.workCapMs;
  const timings = await sumTimingsByTurn(scope.store.db, selection, { kinds: SUBJECT_TIMINGS, capMs });
  const subjects = groupBySubject(timings).map(({ subject, rows }): SubjectQuantity => {
    const rowsByTurn = groupBy(rows, ({ chat, turn }) => findTurn(chat, turn));
    return {
      subject,
      statistic: MEAN,
      takeSamples(turn) {
        if (readCause(turn, SUBJECT_CAUSES[subject.kind]) === undefined) return [];
        const inTurn = rowsByTurn.get(turn);
        return inTurn ? [measureRuns(inTurn)] : NO_RUN;
      },
    };
  });
  return { measures, subjects };
}

const NO_RUN: readonly Sample[] = [{ value: 0 }];

/** The time of a turn's runs of one subject. The sample also says how many of the runs that time leaves out. */
export type RunSample = Sample & { readonly runs?: number; readonly untimedRuns?: number };

function measureRuns(rows: readonly SubjectTiming[]): RunSample {
  return {
    value: sum(rows.map(({ totalMs }) => totalMs)) / 1000,
    runs: sum(rows.map(({ runs }) => runs)),
    untimedRuns: sum(rows.map(({ untimedRuns }) => untimedRuns)),
  };
}

async function loadPaceMeasures({ store }: Scope, turns: readonly SideTurn[]): Promise<MeasureQuantity[]> {
  const replies = await loadReplies(store.db, [...new Set(turns.map(({ chat }) => chat.id))]);
  const listReplies = ({ chat, ordinal }: SideTurn): ReplyLengths => replies.get(chat.id)?.[ordinal] ?? [];
  return [
    {
      name: "turn_p50_s",
      statistic: MEDIAN,
      takeSamples: ({ finished, duration_ms }) => (finished ? [{ value: (duration_ms ?? 0) / 1000 }] : []),
    },
    {
      name: "step_p50_s",
      statistic: MEDIAN,
      takeSamples: (turn) => listReplies(turn).map(([lengthMs]) => ({ value: lengthMs / 1000 })),
    },
    {
      name: "tokens_per_s",
      statistic: MEAN,
      isMoreFaster: true,
      takeSamples: (turn) =>
        listReplies(turn)
          .filter(([, tokens]) => tokens > 0)
          .map(([lengthMs, tokens]) => ({ value: tokens, per: lengthMs / 1000 })),
    },
    {
      name: "calls_per_turn",
      statistic: MEAN,
      takeSamples: ({ finished, tool_calls }) => (finished ? [{ value: tool_calls }] : []),
    },
  ];
}

/** Gives the seconds that a turn spent on a cause, or undefined if the turn does not record that cause. */
type CauseReader = (turn: SideTurn, cause: MainCause) => number | undefined;

async function loadCauseReader(
  scope: Scope,
  findTurn: (chat: string, ordinal: number) => SideTurn | undefined,
): Promise<CauseReader> {
  const splits = new Map<SideTurn, CauseSplit>();
  const recordedBySource = new Map<string, Set<MainCause>>();
  for await (const row of streamShownTurns(scope)) {
    const turn = findTurn(row.chat, row.ordinal);
    if (!turn) continue;
    splits.set(turn, row);
    const recorded = recordedBySource.get(turn.source) ?? new Set(listPromisedCauses(turn.source));
    recordedBySource.set(turn.source, recorded);
    // An agent that is seen to have time for a cause records it, whatever its source promises.
    for (const cause of MAIN_CAUSES) if (row[`${cause}_s`] > 0) recorded.add(cause);
  }
  return (turn, cause) => {
    const split = splits.get(turn);
    if (!split || !recordedBySource.get(turn.source)?.has(cause)) return undefined;
    const isOpaque = split.unknown_s > 0 && split.model_s + split.tools_s === 0;
    return isOpaque && cause !== "unknown" ? undefined : split[`${cause}_s`];
  };
}

/** The causes that an agent's files show whenever they occur. */
function listPromisedCauses(sourceName: string): MainCause[] {
  const source = findSource(sourceName);
  if (!source?.gives.includes("causes")) return ["unknown"];
  const causes: MainCause[] = ["unknown", "model", "tools", "approval", ...(source.timedOverheads ?? [])];
  return source.gives.includes("subagents") ? [...causes, "subagents"] : causes;
}

type SubjectTiming = TurnTiming<(typeof SUBJECT_TIMINGS)[number]>;

/** Subjects that came up in only a chat or two are left out. They are no habit, and would blunt the test of the rest. */
function groupBySubject(timings: readonly SubjectTiming[]): { subject: AdviceSubject; rows: SubjectTiming[] }[] {
  const commandNames = new Set(timings.filter(({ kind }) => kind === "command").map(({ name }) => name));
  const groups = new Map<string, { subject: AdviceSubject; rows: SubjectTiming[] }>();
  for (const rows of groupBy(timings, ({ kind, name }) => `${kind} ${name}`).values()) {
    const subject = findSubject(rows[0].kind, rows[0].name, commandNames);
    if (!subject) continue;
    const key = `${subject.kind} ${subject.name}`;
    groups.set(key, { subject, rows: [...(groups.get(key)?.rows ?? []), ...rows] });
  }
  return [...groups.values()].filter(({ rows }) => new Set(rows.map(({ chat }) => chat)).size >= LEAST_SAVING.times);
}
