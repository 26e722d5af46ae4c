/** What the user could change, each with the time that it would have saved in this history. */

import { LEAST_SAVING } from "../../../core/causes/causes.js";
import { OTHER, type TimingKind } from "../../../core/causes/timings.js";
import { groupBy } from "../../../core/collections.js";
import { compareSamples, computeQuantiles, MEDIAN, sum } from "../../../core/statistics.js";
import { seconds } from "../../../core/time/json-units.js";
import { findSource } from "../../../sources/index.js";
import { listTimedSteps, type StepTotals, type TimedStep } from "../../../store/queries/details.js";
import { type Scope, toSelection } from "../../scope/scope.js";
import type { AdviceFacts, ApprovalSubject } from "../../wording.js";
import { type ApprovalGroup, findSubject, groupApproval, isRepeatable } from "../advice-subjects.js";
import { prepareTimingSums } from "../tool-time.js";

/** A piece of advice, as far as the store alone gives it. `timing` names the steps that it is about. */
export type Candidate = {
  readonly facts: AdviceFacts;
  readonly savingS: number;
  readonly timing: { readonly kind: TimingKind; readonly names: readonly string[] };
};

const MOST_ADVICE = 5;

/** Lists what is worth advising on, the largest saving first. It reads no transcript and no settings. */
export async function listCandidates(scope: Scope, agentS: number): Promise<Candidate[]> {
  const leastSavingS = Math.max(LEAST_SAVING.seconds, LEAST_SAVING.share * agentS);
  const addUp = await prepareTimingSums(scope);
  const commands = await addUp("command");
  const approvals = await addUp("approval", { byProject: true });
  const candidates = [
    ...adviseOnApprovals(approvals, new Set(commands.map(({ name }) => name))),
    ...(await addUp("hook")).filter(isFrequent).map(adviseOnHook),
    ...(await addUp("compaction")).filter(isFrequent).map(adviseOnCompaction),
    ...(await adviseOnSlowerCommands(scope, commands, leastSavingS)),
  ];
  const worthwhile = candidates.filter(({ savingS }) => savingS >= leastSavingS);
  return worthwhile.sort((a, b) => b.savingS - a.savingS).slice(0, MOST_ADVICE);
}

function isFrequent({ runs }: Pick<StepTotals, "runs">): boolean {
  return runs >= LEAST_SAVING.times;
}

/** Groups the waits for approval in the way that permissions are set: by project, by agent, and by subject. */
function adviseOnApprovals(approvals: readonly StepTotals[], commandNames: ReadonlySet<string>): Candidate[] {
  const groups = groupBy(approvals, ({ project, source, name }) =>
    JSON.stringify([project, source, findSubject("approval", name, commandNames)]),
  );
  const candidates: Candidate[] = [];
  for (const group of groups.values()) {
    const waits = sum(group.map(({ runs }) => runs));
    const [{ name, project, source }] = group;
    if (!isFrequent({ runs: waits }) || project === null || source === null) continue;
    const totalMs = sum(group.map((approval) => approval.totalMs));
    const subject = identifySubject(groupApproval(name, commandNames), group);
    const agentLabel = findSource(source)?.label ?? source;
    candidates.push({
      facts: { kind: "approval", project, source, agentLabel, subject, waits, totalMs },
      savingS: seconds(totalMs),
      timing: { kind: "approval", names: group.map((approval) => approval.name) },
    });
  }
  return candidates;
}

const MOST_NAMED_COMMANDS = 3;

/** Says what a group of approvals was for. `approvals` has the longest wait first. */
function identifySubject(group: ApprovalGroup, approvals: readonly StepTotals[]): ApprovalSubject {
  if (group.type !== "commands") return group;
  return { ...group, longest: approvals.filter(({ name }) => name !== OTHER).slice(0, MOST_NAMED_COMMANDS) };
}

function adviseOnHook({ name, runs, totalMs, lengthsMs }: StepTotals): Candidate {
  const typicalMs = computeQuantiles(lengthsMs)?.p50Ms ?? 0;
  return {
    facts: { kind: "hook", event: name, runs, totalMs, typicalMs },
    savingS: seconds(totalMs),
    timing: { kind: "hook", names: [name] },
  };
}

function adviseOnCompaction({ name, runs, totalMs }: StepTotals): Candidate {
  return {
    facts: { kind: "compaction", runs, totalMs },
    savingS: seconds(totalMs),
    timing: { kind: "compaction", names: [name] },
  };
}

/**
 * A command counts as having slowed only if it ran at least this often in one project, and its median grew at least by
 * this factor.
 */
const SLOWDOWN = { fewestRuns: 30, leastRatio: 1.5 };

async function adviseOnSlowerCommands(
  scope: Scope,
  commands: readonly StepTotals[],
  leastSavingS: number,
): Promise<Candidate[]> {
  const mayHaveSlowed = ({ name, runs, totalMs }: StepTotals): boolean =>
    isRepeatable(name) && runs >= SLOWDOWN.fewestRuns && seconds(totalMs) >= leastSavingS;
  const names = commands.filter(mayHaveSlowed).map(({ name }) => name);
  if (names.length === 0) return [];

  const runs = await listTimedSteps(scope.store.db, toSelection(scope), "command", names);
  const byCommandAndProject = groupBy(runs, ({ name, project }) => `${name} in ${project}`);
  return [...byCommandAndProject.values()].map(findSlowdown).filter((candidate) => candidate !== undefined);
}

/**
 * Compares the first third of the turns that ran a command with the last third. Undefined unless the command has slowed
 * by `SLOWDOWN.leastRatio`, and chance is ruled out.
 */
function findSlowdown(runs: readonly TimedStep[]): Candidate | undefined {
  const firstRun = runs[0];
  if (!firstRun || runs.length < SLOWDOWN.fewestRuns) return undefined;
  const runsByTurn = [...groupBy(runs, ({ chat, turnAtMs }) => `${chat} ${turnAtMs}`).values()];
  runsByTurn.sort(([a], [b]) => a.turnAtMs - b.turnAtMs);
  const third = Math.ceil(runsByTurn.length / 3);
  const early = runsByTurn.slice(0, third).flat();
  const late = runsByTurn.slice(-third).flat();

  const { a: earlyMs, b: lateMs, ratio, low } = compareSamples(toSamplesByChat(early), toSamplesByChat(late), MEDIAN);
  if (earlyMs === null || lateMs === null) return undefined;
  if ((ratio ?? 0) < SLOWDOWN.leastRatio || (low ?? 0) <= 1) return undefined;

  // Only the part of a late run between the two medians counts as saved, so an outlier cannot inflate the figure.
  const savingsMs = listLengthsMs(late).map((lengthMs) => Math.min(lengthMs, lateMs) - Math.min(lengthMs, earlyMs));
  return {
    facts: {
      kind: "slower-command",
      command: firstRun.name,
      project: firstRun.project,
      runs: runs.length,
      before: { typicalMs: earlyMs, untilMs: early.at(-1)?.turnAtMs ?? 0 },
      after: { typicalMs: lateMs, sinceMs: late[0]?.turnAtMs ?? 0 },
    },
    savingS: seconds(sum(savingsMs)),
    timing: { kind: "command", names: [firstRun.name] },
  };
}

function listLengthsMs(runs: readonly TimedStep[]): number[] {
  return runs.map(({ lengthMs }) => lengthMs).filter((lengthMs) => lengthMs !== null);
}

function toSamplesByChat(runs: readonly TimedStep[]): { value: number }[][] {
  const runsByChat = [...groupBy(runs, ({ chat }) => chat).values()];
  return runsByChat.map((chatRuns) => listLengthsMs(chatRuns).map((value) => ({ value })));
}
