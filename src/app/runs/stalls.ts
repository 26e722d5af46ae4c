import type { StallKind, StallReason, Verdict } from "../../core/runs/verdict.js";
import { computeQuantiles, sum } from "../../core/statistics.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { iso, seconds } from "../../core/time/figures.js";
import { findSource, SOURCES } from "../../sources/index.js";
import { loadChatFacts } from "../../store/queries/chats.js";
import type { Notice } from "../notify/destinations.js";
import { defineReport } from "../scope/report.js";
import { listChatIds, listChatsInRange, listTargetedChats, type Scope } from "../scope/scope.js";
import {
  type JudgedRun,
  judgeRuns,
  judgeRunsNamed,
  measureCoverage,
  NAME_OPTION,
  type RunCoverage,
} from "./judged-runs.js";

/** `chat` and `source` are null where only `nem run` knows of the run. */
export type Stall = {
  readonly run: string;
  readonly name: string | null;
  readonly chat: string | null;
  readonly project: string;
  readonly source: string | null;
  readonly title: string | null;
  readonly kind: StallKind;
  /** A note has none. */
  readonly reason: StallReason | null;
  readonly confidence: "confirmed" | "likely";
  readonly at: string | null;
  readonly resets_at: string | null;
  readonly lost_s: number | null;
  readonly cost_usd: number | null;
  readonly evidence: string;
  readonly advice: string;
};

/** Both lists are newest first. Notes are no stalls. The totals add up what is known. */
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

const ADVICE: Readonly<Record<StallReason | "background-shell", string>> = {
  "killed-background": "Have the agent wait for its background work before it ends.",
  killed: "Look for what ended the process (a timeout, sleep, memory), and for work left half done.",
  hung: "Check the network, and look for a command that waits for input.",
  denied: "Allow the tools that the task needs, in the agent's flags or settings, or widen its sandbox.",
  limit: "Run it again after the reset. `nem run --wait-for-limit 1` does that for you.",
  budget: "Raise the run's limit on turns or money, or split the task.",
  unanswered: "Put the answer in the prompt, or tell the agent to decide for itself.",
  missed: "Check the scheduler, and that the machine was on. If the job is over, use `nem runs PROJECT --retire NAME`.",
  failed: "Read the run's output. Check its flags, the login and the network.",
  "background-shell": "If the command mattered, have the agent run it in the foreground.",
};

export async function reportStalls(scope: Scope, name?: string): Promise<Stalls> {
  const runs = await judgeRunsNamed(scope, name);
  const all = runs.flatMap(findingOf);
  const found = all.filter(({ reason }) => reason);
  const total = (values: (number | null)[]): number | null =>
    values.some((value) => value !== null) ? +sum(values.map((value) => value ?? 0)).toFixed(6) : null;
  const untimed = (await listTargetedChats(scope)).filter((chat) => chat.first_ms === null);
  const facts = await loadChatFacts(scope.store.db, listChatIds([...(await listChatsInRange(scope)), ...untimed]));
  return {
    stalls: found,
    notes: all.filter(({ reason }) => !reason),
    total: {
      stalls: found.length,
      lost_s: total(found.map(({ lost_s }) => lost_s)),
      cost_usd: total(found.map(({ cost_usd }) => cost_usd)),
    },
    coverage: await measureCoverage(scope, runs),
    ceiling: compareWithWaitCeiling(facts),
  };
}

/** For the reports that show stalls beside their own data. */
export async function listStalls(scope: Scope): Promise<Stall[]> {
  return pickStalls(await judgeRuns(scope));
}

export function pickStalls(runs: readonly JudgedRun[]): Stall[] {
  return runs.flatMap(findingOf).filter(({ reason }) => reason);
}

/** A run that was run again after its limit has recovered, or else the later run is the stall. */
function findingOf(run: JudgedRun): Stall[] {
  return run.verdict && !run.wrapped?.isRerun ? [stallOf(run, run.verdict)] : [];
}

function stallOf({ id, chat, project, wrapped, startedAtMs, endedAtMs, costUsd }: JudgedRun, verdict: Verdict): Stall {
  const { kind, reason, certainty, evidence, atMs = endedAtMs, resetsAtMs = null } = verdict;
  const isNote = kind === "background-shell";
  const lostMs = startedAtMs !== null && endedAtMs !== null && endedAtMs > startedAtMs ? endedAtMs - startedAtMs : null;
  const ofCeiling = kind === "killed-background" && chat ? findSource(chat.source)?.waitCeiling?.advice : undefined;
  const ofScript =
    kind === "failed-as-success" && !wrapped
      ? " A script must check is_error or the exit status, not the subtype."
      : "";
  return {
    run: id,
    name: wrapped?.name ?? null,
    chat: chat?.id ?? null,
    project: project.name,
    source: chat?.source ?? null,
    title: chat?.title ?? null,
    kind,
    reason: isNote ? null : reason,
    confidence: certainty === "confirmed" ? "confirmed" : "likely",
    at: iso(atMs),
    resets_at: iso(resetsAtMs),
    lost_s: isNote ? null : seconds(lostMs),
    cost_usd: isNote ? null : costUsd,
    evidence,
    advice: ofCeiling ?? ADVICE[isNote ? kind : reason] + ofScript,
  };
}

/** How long the user's background subagents take, against the time that a headless run waits for them. */
export type WaitCeilingFigures = {
  readonly subagents: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
  readonly default_ms: number;
  readonly over_default: number;
  /** The least whole number of minutes that would have covered them all. */
  readonly covering_ms: number | null;
};

export function compareWithWaitCeiling(
  chats: readonly { readonly source: string; readonly subagents_ms: string | null }[],
): WaitCeilingFigures {
  const limited = SOURCES.find(({ waitCeiling }) => waitCeiling);
  const default_ms = limited?.waitCeiling?.defaultMs ?? 0;
  const lengthsMs = chats
    .filter(({ source }) => source === limited?.name)
    .flatMap(({ subagents_ms }): number[] => JSON.parse(subagents_ms ?? "[]"));
  const quantiles = computeQuantiles(lengthsMs);
  const longestMs = lengthsMs.reduce((a, b) => Math.max(a, b), 0);
  return {
    subagents: lengthsMs.length,
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
    default_ms,
    over_default: lengthsMs.filter((ms) => ms > default_ms).length,
    covering_ms: quantiles && Math.ceil(longestMs / MINUTE_MS) * MINUTE_MS,
  };
}

export function stallNotice(
  { run, name, chat, project, reason, confidence, evidence, resets_at }: Stall,
  remark = "",
): Notice {
  const what = `${name ?? "A run"} in ${project}: ${confidence === "likely" ? "likely " : ""}${reason}.`;
  const reset = resets_at ? ` It resets at ${resets_at.slice(0, 16).replace("T", " ")} UTC.` : "";
  return {
    key: run,
    kind: reason ?? "failed",
    chat,
    project,
    message: `${what} ${evidence}${reset}${remark}`,
    restsOnSilence: confidence === "likely" || reason === "missed",
  };
}
