/** What the user could change, each with the time that it would have saved in this history. */

import { LEAST_SAVING } from "../../../core/causes/causes.js";
import { EDITS, OTHER } from "../../../core/causes/timings.js";
import { groupBy } from "../../../core/collections.js";
import { count, groupThousands } from "../../../core/numbers.js";
import { compareSamples, computeQuantiles, MEDIAN, sum } from "../../../core/statistics.js";
import { formatCall, formatHours, formatTurn } from "../../../core/time/durations.js";
import { seconds } from "../../../core/time/figures.js";
import { listTimedSteps, type StepTotals, type TimedStep } from "../../../store/queries/reports.js";
import { type Scope, toSelection } from "../../scope/scope.js";
import type { SumTimings } from "../tool-time.js";

export type Advice = {
  readonly kind: "approval" | "hook" | "slower-command" | "compaction";
  readonly saving_s: number;
  readonly text: string;
};

const MOST_ADVICE = 5;

/** Tests, builds and linters do the same work each time. Any other command's time is in its arguments. */
const REPEATABLE = /\b(?:\w*test|rspec|build|(?:type)?check|\w*lint|clippy|vet|compile|jest|mocha|tsc|mypy|^make)$/;
/** Beside those, only commands that change nothing are named as ones to allow. */
const READ_ONLY = /^(?:rg|grep|cat|ls|head|tail|wc|git (?:diff|status|log|show))$/;

/** `known` has the totals that the profile has listed, and the means to add up others. */
export async function findAdvice(
  scope: Scope,
  known: {
    readonly commands: readonly StepTotals[];
    readonly hooks: readonly StepTotals[];
    readonly addUp: SumTimings;
  },
  agentS: number,
): Promise<Advice[]> {
  const leastS = Math.max(LEAST_SAVING.seconds, LEAST_SAVING.share * agentS);
  const advice = [
    ...onApprovals(await known.addUp("approval", { byProject: true }), new Set(known.commands.map(({ name }) => name))),
    ...known.hooks.filter(isHabit).map(onHook),
    ...(await known.addUp("compaction")).filter(isHabit).map(onCompaction),
    ...(await onSlowerCommands(scope, known.commands, leastS)),
  ];
  return advice
    .filter(({ saving_s }) => saving_s >= leastS)
    .sort((a, b) => b.saving_s - a.saving_s)
    .slice(0, MOST_ADVICE);
}

function isHabit({ runs }: Pick<StepTotals, "runs">): boolean {
  return runs >= LEAST_SAVING.times;
}

/** Permissions are set for each project, and apart for edits, commands and each other tool. */
function onApprovals(waits: readonly StepTotals[], commands: ReadonlySet<string>): Advice[] {
  const subjectOf = ({ name }: StepTotals): string =>
    name === EDITS ? "Edits" : commands.has(name) ? "Commands" : `${name} calls`;
  return [...groupBy(waits, ({ project }) => project)].flatMap(([project, own]) =>
    [...groupBy(own, subjectOf)].flatMap(([subject, all]): Advice | [] => {
      const runs = sum(all.map((wait) => wait.runs));
      const totalMs = sum(all.map((wait) => wait.totalMs));
      if (!isHabit({ runs })) return [];
      const change = subject === "Commands" ? commandsToAllow(all) : "Allow them there.";
      const text = `${subject} waited at least ${formatHours(totalMs)} for approval in ${project}, in ${count(runs, "wait")}. ${change}`;
      return { kind: "approval", saving_s: seconds(totalMs), text };
    }),
  );
}

/** The command that waited longest, which comes first, is named even where nem would not suggest allowing it. */
function commandsToAllow(waits: readonly StepTotals[]): string {
  const named = ({ name, totalMs }: StepTotals): string => `${name} (${formatHours(totalMs)})`;
  const safe = waits
    .filter((wait) => isHabit(wait) && (REPEATABLE.test(wait.name) || READ_ONLY.test(wait.name)))
    .slice(0, 3);
  const [worst] = waits;
  const longest = worst && worst !== safe[0] && worst.name !== OTHER ? `The longest was for ${named(worst)}. ` : "";
  return `${longest}Allow those that you trust there${safe.length > 0 ? `, such as ${safe.map(named).join(", ")}` : ""}.`;
}

function onHook({ name, runs, totalMs, lengthsMs }: StepTotals): Advice {
  const each = formatCall(computeQuantiles(lengthsMs)?.p50Ms ?? 0);
  const text = `${name} hooks took ${formatHours(totalMs)} in ${count(runs, "run")}, typically ${each} each. The slowest of them sets the time: make it quicker, or let it run in the background.`;
  return { kind: "hook", saving_s: seconds(totalMs), text };
}

function onCompaction({ runs, totalMs }: StepTotals): Advice {
  const text = `Compaction took ${formatHours(totalMs)} in ${count(runs, "run")}. A new chat for each task needs less of it.`;
  return { kind: "compaction", saving_s: seconds(totalMs), text };
}

const FEWEST_RUNS = 30;
const SLOWER_BY = 1.5;

async function onSlowerCommands(scope: Scope, commands: readonly StepTotals[], leastS: number): Promise<Advice[]> {
  const candidates = commands
    .filter(({ name, runs, totalMs }) => REPEATABLE.test(name) && runs >= FEWEST_RUNS && seconds(totalMs) >= leastS)
    .map(({ name }) => name);
  if (candidates.length === 0) return [];
  const runs = await listTimedSteps(scope.store.db, toSelection(scope), "command", candidates);
  return [...groupBy(runs, ({ name, project }) => `${name} in ${project}`)].flatMap(([subject, own]) =>
    own.length >= FEWEST_RUNS ? (onSlowerCommand(subject, own, scope) ?? []) : [],
  );
}

/** Compares the first third of the turns that ran a command with the last, and speaks only if chance is ruled out. */
function onSlowerCommand(subject: string, runs: readonly TimedStep[], { calendar }: Scope): Advice | undefined {
  const turns = [...groupBy(runs, ({ chat, turnAtMs }) => `${chat} ${turnAtMs}`).values()];
  turns.sort(([a], [b]) => a.turnAtMs - b.turnAtMs);
  const third = Math.ceil(turns.length / 3);
  const early = turns.slice(0, third).flat();
  const late = turns.slice(-third).flat();

  const lengthsMs = (some: readonly TimedStep[]): number[] => some.flatMap(({ lengthMs }) => lengthMs ?? []);
  const samplesByChat = (some: readonly TimedStep[]): { value: number }[][] =>
    [...groupBy(some, ({ chat }) => chat).values()].map((own) => lengthsMs(own).map((value) => ({ value })));
  const { a, b, ratio, low } = compareSamples(samplesByChat(early), samplesByChat(late), MEDIAN);
  if (a === null || b === null || (ratio ?? 0) < SLOWER_BY || (low ?? 0) <= 1) return undefined;

  const dayOf = (run: TimedStep | undefined): string => calendar.label(run?.turnAtMs ?? 0, "yyyy-MM-dd");
  const text =
    `${subject} ran ${groupThousands(runs.length)} times, and has slowed: typically ${formatTurn(a)} until ${dayOf(early.at(-1))}, ` +
    `and ${formatTurn(b)} since ${dayOf(late[0])}. Find what grew, or have the agent run less of it.`;
  const savingMs = sum(lengthsMs(late).map((lengthMs) => Math.min(lengthMs, b) - Math.min(lengthMs, a)));
  return { kind: "slower-command", saving_s: seconds(savingMs), text };
}
