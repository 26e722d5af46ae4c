/**
 * `nem profile`: the causes of the agent's time, and the commands, tools, hooks and subagents that took the most of it.
 */

import { type CauseSplit, type CauseTotals, emptyCauseTotals, toCauseSplit } from "../../../core/causes/causes.js";
import type { CauseTimeline } from "../../../core/causes/segments.js";
import type { Outcome } from "../../../core/events.js";
import { computeQuantiles, sum } from "../../../core/statistics.js";
import type { Interval } from "../../../core/time/intervals.js";
import { iso, seconds } from "../../../core/time/json-units.js";
import { deriveDetails } from "../../../store/derivation/details.js";
import { listTimedSteps, loadCauseTimelines, loadToolUse, type StepTotals } from "../../../store/queries/details.js";
import { GROUPINGS, type Grouping, isCalendarUnit, type KeyDetails } from "../../scope/groupings.js";
import type { ListedChat } from "../../scope/history.js";
import { defineReport } from "../../scope/report.js";
import { deriveDetailsAndSelect, listChatIds, listChatsInRange, type Scope, toSelection } from "../../scope/scope.js";
import type { Tally } from "../../scope/tally.js";
import { type Figures, Group, tally } from "../../scope/tally.js";
import { type Collector, collect } from "../../scope/work.js";
import { createChatLabeller } from "../chats.js";
import { prepareTimingSums } from "../tool-time.js";
import { listTurns } from "../turns.js";
import { type Advice, findAdvice, type SlowCall } from "./advice.js";

export type TimeTaken = {
  readonly calls: number;
  /** How many of the calls have no known length. They add nothing to the total. */
  readonly untimed: number;
  readonly total_s: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
};

type ProfileGroup = CauseSplit & KeyDetails & { readonly key: string | null; readonly turns: number };

export type Profile = {
  readonly by: Grouping;
  /**
   * `hooks_outside_s` is the time of hooks that ran before or after a turn, such as Stop hooks. It is no part of
   * `agent_s`.
   */
  readonly total: CauseSplit & { readonly hooks_outside_s: number; readonly chats: number; readonly turns: number };
  readonly groups: readonly ProfileGroup[];
  readonly commands: readonly (TimeTaken & { readonly command: string })[];
  readonly tools: readonly (TimeTaken & { readonly tool: string })[];
  readonly hooks: readonly (TimeTaken & { readonly hook: string })[];
  readonly subagents: readonly (TimeTaken & { readonly subagent: string })[];
  /** Each turn's causes. Empty unless the target is one chat. */
  readonly turns: readonly (CauseSplit & {
    readonly started_at: string;
    readonly duration_s: number | null;
    readonly outcome: Outcome;
  })[];
  readonly advice: readonly Advice[];
};

export const profileReport = defineReport({
  name: "profile",
  summary: "Where the agent's time went, and what you could change",
  options: { by: { choices: GROUPINGS, describe: "What each row is. By default, a project" } },
  async read(scope, { by = "project" }): Promise<Profile> {
    const figures = await buildFigures(scope, by);
    return { ...figures, advice: await findAdvice(scope, figures.total.agent_s) };
  },
});

// The web app asks for the two halves of a profile apart, since the advice reads transcripts and takes the longer.

export const profileFiguresReport = defineReport({
  name: "figures",
  summary: "A profile without its advice",
  options: profileReport.options,
  read: (scope, { by = "project" }) => buildFigures(scope, by),
});

export const adviceReport = defineReport({
  name: "advice",
  summary: "A profile's advice",
  options: {},
  read: async (scope) => ({ advice: await findAdvice(scope, (await sumCauses(scope)).agent_s) }),
});

async function buildFigures(scope: Scope, by: Grouping): Promise<Omit<Profile, "advice">> {
  const { total, groups } = await tallyCauses(scope, by);
  const addUp = await prepareTimingSums(scope);
  const tools = await addUp("tool");
  const commands = await addUp("command");
  const hooks = await addUp("hook");
  const subagents = await addUp("subagent");
  const outside = await addUp("outside");
  const turns = scope.target.is === "chat" ? await listTurns(scope) : [];
  const rows: ProfileGroup[] =
    by === "tool"
      ? await listToolGroups(scope, tools)
      : groups.map(({ key, project, title, turns, split }) => ({ key, project, title, turns, ...split }));
  return {
    by,
    total: {
      ...total.split,
      hooks_outside_s: seconds(sum(outside.map(({ totalMs }) => totalMs))),
      chats: total.chats,
      turns: total.turns,
    },
    groups: isCalendarUnit(by) ? rows : rows.sort((a, b) => b.agent_s - a.agent_s),
    commands: commands.map((totals) => ({ command: totals.name, ...toTimeTaken(totals) })),
    tools: tools.map((totals) => ({ tool: totals.name, ...toTimeTaken(totals) })),
    hooks: hooks.map((totals) => ({ hook: totals.name, ...toTimeTaken(totals) })),
    subagents: subagents.map((totals) => ({ subagent: totals.name, ...toTimeTaken(totals) })),
    turns: turns.map(({ started_at, duration_s, outcome, causes }) => ({ started_at, duration_s, outcome, ...causes })),
  };
}

function toTimeTaken({ runs, totalMs, lengthsMs }: StepTotals): TimeTaken {
  const quantiles = computeQuantiles(lengthsMs);
  return {
    calls: runs,
    untimed: runs - lengthsMs.length,
    total_s: seconds(totalMs),
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
  };
}

async function listToolGroups(scope: Scope, tools: readonly StepTotals[]): Promise<ProfileGroup[]> {
  const uses = await loadToolUse(scope.store.db, toSelection(scope));
  return tools.map(({ name, runs, totalMs }) => {
    const cause = uses.get(name)?.cause ?? "tools";
    return { key: name, turns: runs, ...toCauseSplit({ ...emptyCauseTotals(), [cause]: totalMs }) };
  });
}

export async function sumCauses(scope: Scope): Promise<CauseSplit> {
  return collect(scope, await createCausesCollector(scope));
}

export async function createCausesCollector(scope: Scope): Promise<Collector<CauseSplit>> {
  const timelines = await prepareTimelines(scope);
  const causesMs = emptyCauseTotals();
  return {
    add({ chat, pieces }) {
      for (const { interval } of pieces) addAgentTime(causesMs, timelines.get(chat.id), interval);
    },
    finish: async () => toCauseSplit(causesMs),
  };
}

/** Brings the causes of the scope's chats up to date, and loads them. */
async function prepareTimelines(scope: Scope): Promise<Map<string, CauseTimeline>> {
  const ids = listChatIds(await listChatsInRange(scope));
  await deriveDetails(scope.store, ids);
  return loadCauseTimelines(scope.store.db, ids, scope.store.onProgress);
}

function addAgentTime(causesMs: CauseTotals, timeline: CauseTimeline | undefined, interval: Interval): void {
  if (!interval.waiting) timeline?.addTo(causesMs, interval);
}

type FiguresWithCauses = Figures & { readonly split: CauseSplit };

async function tallyCauses(scope: Scope, by: Grouping): Promise<Tally<FiguresWithCauses>> {
  const timelines = await prepareTimelines(scope);
  return tally(scope, by, () => new GroupWithCauses(timelines));
}

/** A row of a tally that also splits its agent time by cause. */
class GroupWithCauses extends Group {
  private readonly causesMs = emptyCauseTotals();

  constructor(private readonly timelines: ReadonlyMap<string, CauseTimeline>) {
    super();
  }

  override addTime(chat: ListedChat, interval: Interval): void {
    super.addTime(chat, interval);
    addAgentTime(this.causesMs, this.timelines.get(chat.id), interval);
  }

  override figures(): FiguresWithCauses {
    return { ...super.figures(), split: toCauseSplit(this.causesMs) };
  }
}

const MOST_CALLS = 50;

export const callsReport = defineReport({
  name: "calls",
  summary: "The slowest runs of one command, tool, hook or subagent",
  options: {
    kind: { required: true, choices: ["command", "tool", "hook", "subagent"], describe: "A list of the profile" },
    name: { required: true, describe: "A row of that list" },
  },
  async read(scope, { kind, name }): Promise<{ readonly calls: readonly SlowCall[] }> {
    const label = createChatLabeller(scope);
    const runs = await listTimedSteps(scope.store.db, await deriveDetailsAndSelect(scope), kind, [name]);
    const calls: SlowCall[] = [];
    for (const run of runs) {
      if (run.lengthMs === null) continue;
      calls.push({ ...label(run), turn_at: iso(run.turnAtMs), duration_s: seconds(run.lengthMs) });
    }
    return { calls: calls.sort((a, b) => b.duration_s - a.duration_s).slice(0, MOST_CALLS) };
  },
});
