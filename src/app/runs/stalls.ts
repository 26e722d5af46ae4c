/** `nem stalls`: the unattended runs that ended badly, each with its evidence and its next step. */

import { isNote, isUnclear, type StallKind, type StallReason, type Verdict } from "../../core/runs/verdict.js";
import { computeQuantiles, sum } from "../../core/statistics.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { iso, seconds } from "../../core/time/json-units.js";
import { findSource, SOURCES } from "../../sources/index.js";
import { loadChatFacts } from "../../store/queries/chats.js";
import type { Notice } from "../notify/destinations.js";
import { nameChat } from "../scope/chat-names.js";
import { defineReport } from "../scope/report.js";
import { listChatIds, listChatsInRange, listTargetedChats, type Scope } from "../scope/scope.js";
import type { StallText, Wording } from "../wording.js";
import { judgeRunsNamed, measureCoverage, NAME_OPTION, type RunCoverage } from "./coverage.js";
import { type JudgedRun, judgeRuns } from "./judged-runs.js";

/** `chat` and `source` are null where only `nem run` knows of the run. */
export type RunIdentity = {
  readonly name: string | null;
  readonly chat: string | null;
  readonly project: string;
  readonly source: string | null;
  readonly title: string | null;
  /** The chat's title or, if it has none, what else tells it apart. */
  readonly chat_name: string | null;
};

export type Stall = RunIdentity & {
  readonly run: string;
  readonly kind: StallKind;
  /** Null for a note, which is listed but does not count as a stall. */
  readonly reason: StallReason | null;
  readonly confidence: "confirmed" | "likely";
  /** Whether nem cannot tell how the run went, as when its record merely stops. */
  readonly unclear: boolean;
  readonly at: string | null;
  readonly resets_at: string | null;
  readonly lost_s: number | null;
  readonly cost_usd: number | null;
} & StallText;

/** Both lists are newest first. The totals leave out the notes, and each figure that is unknown. */
export type Stalls = {
  readonly stalls: readonly Stall[];
  readonly notes: readonly Stall[];
  readonly total: { readonly stalls: number; readonly lost_s: number | null; readonly cost_usd: number | null };
  readonly coverage: RunCoverage;
  readonly ceiling: WaitCeilingFigures;
};

export const stallsReport = defineReport({
  name: "stalls",
  summary: "Unattended runs that ended badly",
  options: NAME_OPTION,
  read: (scope, { name }) => reportStalls(scope, name),
});

export async function reportStalls(scope: Scope, name?: string): Promise<Stalls> {
  return summariseStalls(scope, await judgeRunsNamed(scope, name));
}

export async function summariseStalls(scope: Scope, runs: readonly JudgedRun[]): Promise<Stalls> {
  const stallsAndNotes = await listStallsAndNotes(scope, runs);
  const stalls = stallsAndNotes.filter(({ reason }) => reason !== null);
  return {
    stalls,
    notes: stallsAndNotes.filter(({ reason }) => reason === null),
    total: {
      stalls: stalls.length,
      lost_s: sumKnown(stalls.map(({ lost_s }) => lost_s)),
      cost_usd: sumKnown(stalls.map(({ cost_usd }) => cost_usd)),
    },
    coverage: await measureCoverage(scope, runs),
    ceiling: await loadWaitCeilingFigures(scope),
  };
}

/** Null if no value is known. The rounding removes the noise of floating-point sums. */
function sumKnown(values: readonly (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? Number(sum(known).toFixed(6)) : null;
}

/** The scope's stalls, without the notes, for the reports that show stalls beside their own data. */
export async function listStalls(scope: Scope): Promise<Stall[]> {
  return pickStalls(scope, await judgeRuns(scope));
}

export async function pickStalls(scope: Scope, runs: readonly JudgedRun[]): Promise<Stall[]> {
  const stallsAndNotes = await listStallsAndNotes(scope, runs);
  return stallsAndNotes.filter(({ reason }) => reason !== null);
}

async function listStallsAndNotes(scope: Scope, runs: readonly JudgedRun[]): Promise<Stall[]> {
  const wording = await scope.host.loadWording();
  const stalls: Stall[] = [];
  for (const run of runs) {
    // A run that hit a limit and was started again is not listed. If the rerun also failed, the rerun is the stall.
    if (!run.verdict || run.wrapped?.isRerun) continue;
    stalls.push(toStall(run, run.verdict, describeVerdict(run, run.verdict, wording, scope), scope));
  }
  return stalls;
}

/** Puts a run's verdict into words: the evidence, and the advice on what to do next. */
export function describeVerdict(run: JudgedRun, verdict: Verdict, wording: Wording, { calendar }: Scope): StallText {
  const source = run.chat && findSource(run.chat.source);
  return wording.describeStall({
    verdict,
    agentLabel: source?.label,
    waitCeilingVariable: source?.waitCeiling?.variable,
    calendar,
  });
}

export function identifyRun({ wrapped, chat, project }: JudgedRun, scope: Scope): RunIdentity {
  return {
    name: wrapped?.name ?? null,
    chat: chat?.id ?? null,
    project: project.name,
    source: chat?.source ?? null,
    title: chat?.title ?? null,
    chat_name: chat ? nameChat(chat, scope) : null,
  };
}

function toStall(run: JudgedRun, verdict: Verdict, text: StallText, scope: Scope): Stall {
  const { startedAtMs, endedAtMs } = run;
  const isStall = !isNote(verdict);
  const hasLength = startedAtMs !== null && endedAtMs !== null && endedAtMs > startedAtMs;
  return {
    run: run.id,
    ...identifyRun(run, scope),
    kind: verdict.kind,
    reason: isStall ? verdict.reason : null,
    confidence: toConfidence(verdict),
    unclear: isUnclear(verdict),
    at: iso(verdict.atMs ?? endedAtMs),
    resets_at: iso(verdict.resetsAtMs ?? null),
    lost_s: isStall && hasLength ? seconds(endedAtMs - startedAtMs) : null,
    cost_usd: isStall ? run.costUsd : null,
    ...text,
  };
}

/** The confidence to show for a verdict. A `quiet` verdict that was kept is shown as likely. */
export function toConfidence({ certainty }: Verdict): Stall["confidence"] {
  return certainty === "confirmed" ? "confirmed" : "likely";
}

/** Makes a stall's notice. `rerunInMs` is the wait before `nem run --wait-for-limit` starts the command again. */
export function makeStallNotice(stall: Stall, wording: Wording, rerunInMs?: number): Notice {
  const { chat, project, reason, label, evidence, advice } = stall;
  return {
    key: stall.run,
    kind: reason ?? "failed",
    chat,
    project,
    ...wording.describeNotice({ type: "stall", job: stall.name, project, label, evidence, advice, rerunInMs }),
    restsOnSilence: stall.confidence === "likely" || reason === "missed",
  };
}

/** How long the user's background subagents take, against the time that a headless run waits for them. */
export type WaitCeilingFigures = {
  readonly subagents: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly default_ms: number;
  /** How many of the subagents took longer than `default_ms`. */
  readonly over_default: number;
  /** The shortest ceiling, in whole minutes, that would have covered every subagent. */
  readonly covering_ms: number | null;
};

async function loadWaitCeilingFigures(scope: Scope): Promise<WaitCeilingFigures> {
  const targeted = await listTargetedChats(scope);
  const withoutTimes = targeted.filter((chat) => chat.first_ms === null);
  const inRange = await listChatsInRange(scope);
  return compareWithWaitCeiling(await loadChatFacts(scope.store.db, listChatIds([...inRange, ...withoutTimes])));
}

/**
 * Compares the chats' background subagents with the default wait ceiling. A chat's `subagents_ms` is a JSON list of the
 * lengths of its finished background subagents.
 */
export function compareWithWaitCeiling(
  chats: readonly { readonly source: string; readonly subagents_ms: string | null }[],
): WaitCeilingFigures {
  const agent = SOURCES.find(({ waitCeiling }) => waitCeiling);
  const defaultMs = agent?.waitCeiling?.defaultMs ?? 0;
  const lengthsMs = chats
    .filter(({ source }) => source === agent?.name)
    .flatMap(({ subagents_ms }): number[] => JSON.parse(subagents_ms ?? "[]"));
  const quantiles = computeQuantiles(lengthsMs);
  const longestMs = lengthsMs.reduce((a, b) => Math.max(a, b), 0);
  return {
    subagents: lengthsMs.length,
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
    default_ms: defaultMs,
    over_default: lengthsMs.filter((lengthMs) => lengthMs > defaultMs).length,
    covering_ms: quantiles ? Math.ceil(longestMs / MINUTE_MS) * MINUTE_MS : null,
  };
}
