/** Completes each piece of advice with its fix, its evidence, and the command that will show whether it helped. */

import { quoteForShell } from "../../../core/printable.js";
import { iso, seconds } from "../../../core/time/json-units.js";
import { listTimedSteps, type TimedStep } from "../../../store/queries/details.js";
import { findConfiguredClient } from "../../scope/history.js";
import { type Scope, toSelection } from "../../scope/scope.js";
import type { AdviceFacts, FixText, Remedy } from "../../wording.js";
import { type ChatLabel, createChatLabeller } from "../chats.js";
import { findApprovalRemedy } from "./approval-fixes.js";
import { type Candidate, listCandidates } from "./candidates.js";
import { findHookRemedy } from "./hook-fixes.js";

/** One slow call, hook or wait. `turn_at` is when its turn started. */
export type SlowCall = ChatLabel & { readonly turn_at: string; readonly duration_s: number };

export type Advice = FixText & {
  readonly kind: AdviceFacts["kind"];
  readonly saving_s: number;
  readonly text: string;
  /** `turns` has the longest cases, one for each turn. `command` shows the turns around the first. */
  readonly evidence: { readonly command: string; readonly turns: readonly SlowCall[] };
  /** The command that compares the time before now with the time after. */
  readonly check: string;
};

const MOST_EVIDENCE = 3;

/**
 * Lists the advice, the largest saving first. With `isShared` it is for a page that others may read, and its paths
 * leave out where the project and the home folder are.
 */
export async function findAdvice(scope: Scope, agentS: number, { isShared = false } = {}): Promise<Advice[]> {
  const wording = await scope.host.loadWording();
  const advice: Advice[] = [];
  for (const candidate of await listCandidates(scope, agentS)) {
    const { facts, savingS } = candidate;
    const steps = await listSteps(scope, candidate);
    const remedy = await findRemedy(scope, facts, steps);
    advice.push({
      kind: facts.kind,
      saving_s: savingS,
      text: wording.describeAdvice(facts, scope.calendar),
      ...wording.describeRemedy(remedy, (path) => (isShared ? hideFolders(path, scope.host.home) : path)),
      evidence: gatherEvidence(scope, steps),
      check: writeCheck(scope, facts, steps),
    });
  }
  return advice;
}

/** The waits or runs that a piece of advice is about, the longest first. */
async function listSteps(scope: Scope, { facts, timing }: Candidate): Promise<TimedStep[]> {
  let selection = toSelection(scope);
  if ("project" in facts) selection = { ...selection, projects: [facts.project] };
  if (facts.kind === "approval") selection = { ...selection, sources: [facts.source] };
  const steps = await listTimedSteps(scope.store.db, selection, timing.kind, timing.names);
  return steps.sort((a, b) => (b.lengthMs ?? 0) - (a.lengthMs ?? 0));
}

function findRemedy(scope: Scope, facts: AdviceFacts, steps: readonly TimedStep[]): Promise<Remedy> | Remedy {
  switch (facts.kind) {
    case "approval":
      return findApprovalRemedy(scope, facts);
    case "hook":
      return findHookRemedy(scope, facts.event, steps);
    case "compaction":
    case "slower-command":
      return { type: facts.kind };
  }
}

/** Keeps a settings file's path from the agent's own folder on, as in `.claude/settings.json`. */
function hideFolders(path: string, home: string): string {
  const [, folder, kept = path] = /^(.*)[\\/](\.[^\\/]+[\\/].*)$/.exec(path) ?? /^(.*)[\\/](.*)$/.exec(path) ?? [];
  return folder === home ? `~/${kept}` : kept;
}

function gatherEvidence(scope: Scope, steps: readonly TimedStep[]): Advice["evidence"] {
  const label = createChatLabeller(scope);
  const turns = new Map<string, SlowCall>();
  for (const step of steps) {
    if (turns.size === MOST_EVIDENCE) break;
    const key = `${step.chat} ${step.turnAtMs}`;
    if (turns.has(key)) continue;
    turns.set(key, { ...label(step), turn_at: iso(step.turnAtMs), duration_s: seconds(step.lengthMs ?? 0) });
  }
  const { chat = "", turnAtMs = 0 } = steps[0] ?? {};
  const day = scope.calendar.label(turnAtMs, "yyyy-MM-dd");
  return {
    command: writeCommand(scope, ["profile", chat, "--since", day, "--until", day]),
    turns: [...turns.values()],
  };
}

const TO_THE_MINUTE = "yyyy-MM-dd'T'HH:mm";

function writeCheck(scope: Scope, facts: AdviceFacts, steps: readonly TimedStep[]): string {
  const { calendar, range, history } = scope;
  const words = ["compare", ...writeProjectArguments(scope, steps), "--at", calendar.label(scope.nowMs, TO_THE_MINUTE)];
  if (Number.isFinite(range.startMs)) {
    words.push("--since", calendar.label(range.startMs, TO_THE_MINUTE).replace("T00:00", ""));
  }
  if (facts.kind === "approval") {
    // Another agent's turns in the project would dilute the change.
    const chats = history.chats.filter(({ project }) => project.name === facts.project);
    if (chats.some(({ source }) => source !== facts.source)) words.push("--source", facts.source);
  }
  return writeCommand(scope, words);
}

/** The arguments that select the projects of these steps. A report on everything names only a lone project. */
function writeProjectArguments({ target, history }: Scope, steps: readonly TimedStep[]): string[] {
  const names = [...new Set(steps.map(({ project }) => project))];
  const [only = ""] = names;
  // As a target, such a name would be read as a flag or as a client.
  const isAmbiguous = only.startsWith("-") || findConfiguredClient(history.config, only) !== undefined;
  if (names.length === 1 && !isAmbiguous) return [only];
  return names.length > 1 && target.is === "everything" ? [] : names.map((name) => `--project=${name}`);
}

function writeCommand({ isDemo, chosenZone }: Scope, words: readonly string[]): string {
  const flags = [...(chosenZone ? ["--tz", chosenZone] : []), ...(isDemo ? ["--demo"] : [])];
  return ["nem", ...words, ...flags].map(quoteForShell).join(" ");
}
