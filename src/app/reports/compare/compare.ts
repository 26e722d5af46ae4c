/** `nem compare`: measures two sides' turns, and says which differences chance does not explain. */

import { groupBy } from "../../../core/collections.js";
import { iso } from "../../../core/time/json-units.js";
import { UsageError } from "../../../platform/errors.js";
import { findSource } from "../../../sources/index.js";
import { defineReport } from "../../scope/report.js";
import type { Scope } from "../../scope/scope.js";
import type { Change, Measure, SideWarning } from "../../wording.js";
import { judgeSides } from "./judge.js";
import { loadQuantities } from "./quantities.js";
import type { NamedSide, SideKind } from "./sides.js";
import {
  chooseSides,
  isOfOneAgent,
  listNewerNames,
  listSides,
  listSideTurns,
  SIDE_KINDS,
  sortByAge,
  splitSidesAtDate,
} from "./sides.js";
import { listSideWarnings } from "./warnings.js";

export type SideSummary = {
  readonly name: string;
  readonly chats: number;
  readonly turns: number;
  readonly first: string | null;
  readonly last: string | null;
};

export type SideComparison = {
  /** The result in one sentence. */
  readonly summary: string;
  readonly by: SideKind | "date";
  readonly a: SideSummary;
  readonly b: SideSummary;
  readonly measures: readonly Measure[];
  /** Empty unless the sides are before and after a date. */
  readonly changes: readonly Change[];
  readonly warnings: readonly string[];
};

export const compareReport = defineReport({
  name: "compare",
  summary: "Whether one model, version, agent, project or period is slower",
  options: {
    by: { choices: SIDE_KINDS, describe: "What differs between the sides. By default, the model" },
    between: { list: true, words: 2, describe: "The two sides. By default, those with the most turns" },
    at: { describe: "Compare before and after this date, and list what changed" },
  },
  async read(scope, { by, between, at }) {
    if (at !== undefined && (by || between)) throw new UsageError("--at cannot be combined with --by or --between");
    if (between && between.length !== 2) throw new UsageError("--between takes two names");
    const turns = await listSideTurns(scope);
    if (at !== undefined) return compare(scope, "date", splitSidesAtDate(turns, at, scope));
    const kind = by ?? "model";
    const sides = chooseSides(turns, kind, between);
    const [newest, ...others] = between ? [] : listNewerNames(turns, kind, sides);
    if (newest === undefined) return compare(scope, kind, sides);
    return compare(scope, kind, sides, [{ type: "left-out", by: kind, newest, others, against: sides[1].name }]);
  },
});

async function compare(
  scope: Scope,
  by: SideKind | "date",
  [sideA, sideB]: readonly [NamedSide, NamedSide],
  leftOut: readonly SideWarning[] = [],
): Promise<SideComparison> {
  const quantities = await loadQuantities(scope, [...sideA.turns, ...sideB.turns], { withSubjects: by === "date" });
  const { measures, changes, warnings: unrecorded } = await judgeSides(sideA, sideB, quantities);
  const warnings = [...leftOut, ...listSideWarnings(sideA, sideB, by), ...unrecorded];
  const a = summariseSide(sideA);
  const b = summariseSide(sideB);
  const wording = await scope.host.loadWording();
  return {
    summary: wording.summariseComparison({ isByDate: by === "date", a, b, measures, changes, warnings }),
    by,
    a,
    b,
    measures,
    changes,
    warnings: wording.describeSideWarnings(warnings),
  };
}

function summariseSide({ name, turns }: NamedSide): SideSummary {
  const first = iso(turns[0]?.started_at_ms ?? null);
  const last = iso(turns.at(-1)?.started_at_ms ?? null);
  return { name, chats: new Set(turns.map(({ chat }) => chat)).size, turns: turns.length, first, last };
}

/** Sides that can be compared with each other. By default, the second is side a and the first is side b. */
export type SideGroup = {
  /** The agent whose models or versions these are. Null for sides of any other kind. */
  readonly agent: { readonly name: string; readonly label: string } | null;
  readonly sides: readonly SideSummary[];
};

/**
 * What the web app offers to compare. Models and versions are grouped by agent, the newest first, and the agent with
 * the newest of all leads. Sides of other kinds come in order of their turns. A side with no rival is left out.
 */
export const sidesReport = defineReport({
  name: "sides",
  summary: "The models, versions, agents, projects or clients that can be compared",
  options: { by: compareReport.options.by },
  async read(scope, { by = "model" }): Promise<{ groups: SideGroup[] }> {
    const turns = await listSideTurns(scope);
    const groups = [...groupBy(turns, ({ source }) => (isOfOneAgent(by) ? source : null))].map(([name, own]) => {
      const candidates = listSides(own, by);
      return {
        agent: name === null ? null : { name, label: findSource(name)?.label ?? name },
        sides: (name === null ? candidates : sortByAge(candidates, by)).map(summariseSide),
      };
    });
    const findNewestMs = ({ sides }: SideGroup): number => Date.parse(sides[0]?.first ?? "");
    return { groups: groups.filter(({ sides }) => sides.length > 1).sort((a, b) => findNewestMs(b) - findNewestMs(a)) };
  },
});
