/** What the user could change, each with the time that it would have saved in this history. */

import { LEAST_SAVING } from "../../core/causes/least-saving.js";
import type { TimingKind } from "../../core/causes/timings.js";
import { EDITS, OTHER } from "../../core/causes/timings.js";
import { count, formatCall, formatHours, formatTurn, grouped } from "../../core/format.js";
import { groupBy } from "../../core/group-by.js";
import { sum } from "../../core/quantiles.js";
import { compareSamples, MEDIAN } from "../../core/resampling.js";
import { seconds } from "../../core/units.js";
import type { Scope } from "../scope/scope.js";
import type { Occurrences, TimeTaken } from "./occurrences.js";
import { knownLengthsMs, timesByName, timeTaken } from "./occurrences.js";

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

const hours = (totalS: number): string => formatHours(totalS * 1000);

export function adviceFrom(occurrences: (kind: TimingKind) => Occurrences[], agentS: number, scope: Scope): Advice[] {
  const leastS = Math.max(LEAST_SAVING.seconds, LEAST_SAVING.share * agentS);
  const commands = occurrences("command");
  return [
    ...onApprovals(occurrences("approval"), new Set(commands.map(({ name }) => name)), scope),
    ...onHooks(occurrences("hook"), scope),
    ...onCompaction(occurrences("compaction"), scope),
    ...onSlowerCommands(commands, leastS, scope),
  ]
    .filter(({ saving_s }) => saving_s >= leastS)
    .sort((a, b) => b.saving_s - a.saving_s)
    .slice(0, MOST_ADVICE);
}

/** Permissions are set for each project, and apart for edits, commands and each other tool. */
function onApprovals(waits: readonly Occurrences[], commands: ReadonlySet<string>, scope: Scope): Advice[] {
  const subjectOf = ({ name }: Occurrences): string =>
    name === EDITS ? "Edits" : commands.has(name) ? "Commands" : `${name} calls`;
  return [...groupBy(waits, ({ chat }) => chat.project)].flatMap(([project, own]) =>
    [...groupBy(own, subjectOf)].flatMap(([subject, all]): Advice | [] => {
      const { calls, total_s } = timeTaken(all, scope);
      if (calls < LEAST_SAVING.times) return [];
      const change = subject === "Commands" ? commandsToAllow(timesByName(all, scope)) : "Allow them there.";
      const text = `${subject} waited at least ${hours(total_s)} for approval in ${project.name}, in ${count(calls, "wait")}. ${change}`;
      return { kind: "approval", saving_s: total_s, text };
    }),
  );
}

/** The command that waited longest is named even where nem would not suggest allowing it. */
function commandsToAllow(waits: readonly [string, TimeTaken][]): string {
  const named = ([name, { total_s }]: [string, TimeTaken]): string => `${name} (${hours(total_s)})`;
  const safe = waits
    .filter(([name, { calls }]) => calls >= LEAST_SAVING.times && (REPEATABLE.test(name) || READ_ONLY.test(name)))
    .slice(0, 3);
  const [worst] = waits;
  const longest = worst && worst !== safe[0] && worst[0] !== OTHER ? `The longest was for ${named(worst)}. ` : "";
  return `${longest}Allow those that you trust there${safe.length > 0 ? `, such as ${safe.map(named).join(", ")}` : ""}.`;
}

function onHooks(hooks: readonly Occurrences[], scope: Scope): Advice[] {
  return timesByName(hooks, scope).flatMap(([event, { calls, total_s, p50_s }]): Advice | [] => {
    const each = formatCall((p50_s ?? 0) * 1000);
    const text = `${event} hooks took ${hours(total_s)} in ${count(calls, "run")}, typically ${each} each. The slowest of them sets the time: make it quicker, or let it run in the background.`;
    return calls < LEAST_SAVING.times ? [] : { kind: "hook", saving_s: total_s, text };
  });
}

function onCompaction(compactions: readonly Occurrences[], scope: Scope): Advice[] {
  const { calls, total_s } = timeTaken(compactions, scope);
  const text = `Compaction took ${hours(total_s)} in ${count(calls, "run")}. A new chat for each task needs less of it.`;
  return calls < LEAST_SAVING.times ? [] : [{ kind: "compaction", saving_s: total_s, text }];
}

const FEWEST_RUNS = 30;
const SLOWER_BY = 1.5;

/** Compares the first third of a command's turns in a project with the last, and speaks only if chance is ruled out. */
function onSlowerCommands(commands: readonly Occurrences[], leastS: number, scope: Scope): Advice[] {
  const repeatable = commands.filter(({ name }) => REPEATABLE.test(name));
  return [...groupBy(repeatable, ({ name, chat }) => `${name} in ${chat.project.name}`)].flatMap(
    ([subject, all]): Advice | [] => {
      const { calls, total_s } = timeTaken(all, scope);
      if (calls < FEWEST_RUNS || total_s < leastS) return [];
      const [inOrder, third] = [all.toSorted((a, b) => a.atMs - b.atMs), Math.ceil(all.length / 3)];
      const [early, late] = [inOrder.slice(0, third), inOrder.slice(-third)];
      const samplesOf = (turns: readonly Occurrences[]): { value: number }[][] =>
        [...groupBy(turns, ({ chat }) => chat).values()].map((own) => knownLengthsMs(own).map((value) => ({ value })));
      const { a, b, ratio, low } = compareSamples(samplesOf(early), samplesOf(late), MEDIAN);
      if (a === null || b === null || (ratio ?? 0) < SLOWER_BY || (low ?? 0) <= 1) return [];
      const dayOf = (turn: Occurrences | undefined): string => scope.calendar.label(turn?.atMs ?? 0, "yyyy-MM-dd");
      const text =
        `${subject} ran ${grouped(calls)} times, and has slowed: typically ${formatTurn(a)} until ${dayOf(early.at(-1))}, ` +
        `and ${formatTurn(b)} since ${dayOf(late[0])}. Find what grew, or have the agent run less of it.`;
      return {
        kind: "slower-command",
        saving_s: seconds(sum(knownLengthsMs(late).map((ms) => Math.min(ms, b) - Math.min(ms, a)))),
        text,
      };
    },
  );
}
