import type { Split } from "../../core/causes/causes.js";
import { noCauses, splitOf } from "../../core/causes/causes.js";
import type { CauseTimeline } from "../../core/causes/timeline.js";
import type { Outcome } from "../../core/events.js";
import type { Interval } from "../../core/intervals.js";
import type { TimeRange } from "../../core/time-range.js";
import { overlap } from "../../core/time-range.js";
import { iso } from "../../core/units.js";
import { turnsByChat } from "../../store/queries.js";
import { defineReport } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { chatsIn, countsTurn } from "../scope/scope.js";
import { GROUPINGS, type Grouping, isUnit, type KeyDetails } from "../stats/groupings.js";
import type { Figures } from "../stats/groups.js";
import { Group } from "../stats/groups.js";
import { tally } from "../stats/stats.js";
import type { Advice } from "./advice.js";
import { adviceFrom } from "./advice.js";
import type { TimeTaken } from "./occurrences.js";
import { occurrencesIn, timesByName, timeTaken } from "./occurrences.js";
import { causesOfTurns, timelinesOf } from "./timelines.js";

export type Profile = {
  readonly by: Grouping;
  /** `hooks_outside_s` is of hooks before or after a turn, such as Stop hooks. It is no part of `agent_s`. */
  readonly total: Split & { readonly hooks_outside_s: number; readonly chats: number; readonly turns: number };
  readonly groups: readonly (Split &
    KeyDetails & {
      readonly key: string | null;
      readonly turns: number;
    })[];
  readonly commands: readonly (TimeTaken & { readonly command: string })[];
  readonly tools: readonly (TimeTaken & { readonly tool: string })[];
  readonly hooks: readonly (TimeTaken & { readonly hook: string })[];
  readonly subagents: readonly (TimeTaken & { readonly subagent: string })[];
  /** For a single chat only. */
  readonly turns: readonly (Split & { readonly started_at: string; readonly outcome: Outcome })[];
  readonly advice: readonly Advice[];
};

export const profileReport = defineReport({
  name: "profile",
  summary: "Where the agent's time went, and what you could change",
  options: { by: { choices: GROUPINGS, describe: "What each row is. By default, a project" } },
  read: (scope, { by = "project" }) => profile(scope, by),
});

class ProfiledGroup extends Group {
  private readonly causesMs = noCauses();

  constructor(private readonly timelines: ReadonlyMap<string, CauseTimeline>) {
    super();
  }

  override add(chat: { readonly id: string }, interval: Interval, within: TimeRange): void {
    super.add(chat, interval, within);
    if (!interval.waiting) this.timelines.get(chat.id)?.addTo(this.causesMs, overlap(interval, within));
  }

  override figures(): Figures & { readonly split: Split } {
    return { ...super.figures(), split: splitOf(this.causesMs) };
  }
}

async function profile(scope: Scope, by: Grouping): Promise<Profile> {
  const chats = chatsIn(scope);
  const [timelines, occurrences] = [await timelinesOf(scope, chats), await occurrencesIn(scope, chats)];
  const { total, groups } = await tally<{ readonly split: Split }>(scope, by, () => new ProfiledGroup(timelines));
  const rows = groups.map(({ key, project, title, turns, split }) => ({ key, project, title, turns, ...split }));
  return {
    by,
    total: {
      ...total.split,
      hooks_outside_s: timeTaken(occurrences("outside"), scope).total_s,
      chats: total.chats,
      turns: total.turns,
    },
    groups: isUnit(by) ? rows : rows.sort((a, b) => b.agent_s - a.agent_s),
    commands: timesByName(occurrences("command"), scope).map(([command, taken]) => ({ command, ...taken })),
    tools: timesByName(occurrences("tool"), scope).map(([tool, taken]) => ({ tool, ...taken })),
    hooks: timesByName(occurrences("hook"), scope).map(([hook, taken]) => ({ hook, ...taken })),
    subagents: timesByName(occurrences("subagent"), scope).map(([subagent, taken]) => ({ subagent, ...taken })),
    turns: await turnsOfTarget(scope),
    advice: adviceFrom(occurrences, total.agent_s, scope),
  };
}

async function turnsOfTarget(scope: Scope): Promise<Profile["turns"]> {
  if (scope.target.is !== "chat") return [];
  const { chat } = scope.target;
  const causes = (await causesOfTurns(scope, [chat])).get(chat.id);
  const turns = (await turnsByChat(scope.store.db, [chat.id], ["started_at_ms", "outcome"])).get(chat.id) ?? [];
  return turns.flatMap(({ started_at_ms, outcome }, ordinal) =>
    countsTurn(scope, chat.id, ordinal, started_at_ms)
      ? { started_at: iso(started_at_ms), outcome, ...splitOf(causes?.[ordinal] ?? noCauses()) }
      : [],
  );
}

export async function causesIn(scope: Scope): Promise<Split> {
  const timelines = await timelinesOf(scope, chatsIn(scope));
  return (await tally<{ readonly split: Split }>(scope, "source", () => new ProfiledGroup(timelines))).total.split;
}
