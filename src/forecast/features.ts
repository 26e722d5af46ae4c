/** The numbers that the network sees, each scaled to about ±1. Any change here needs `npm run train`. */

import { type ChatEvent, isModelOutput, isStep, type ToolActivity } from "../core/events.js";
import { hashBucket } from "../core/hash.js";
import { sum } from "../core/statistics.js";
import { logSeconds, NEW_CHAT, updateOpenTodos } from "../core/turns/chat-so-far.js";
import { listPhaseChanges, PHASES, type Phase } from "../core/turns/phases.js";
import { pairCalls, type Turn } from "../core/turns/turn.js";
import { dot } from "./learners.js";
import type { Vocabulary } from "./model.js";
import type { TurnContext } from "./past-turn.js";
import { allTerms, callBucket, settingBuckets, type TurnStatistics, wordTerms } from "./turn-statistics.js";

/** A turn, some time after its start. `phase` is for a turn whose events cannot be seen, and `guessMs` is a guess made just now. */
export type ForecastInput = {
  readonly context: TurnContext;
  readonly elapsedMs: number;
  readonly phase?: Phase;
  readonly guessMs?: number;
};

export type Features = {
  /** The median log seconds left in the person's recent turns that ran this long. The network corrects it. */
  readonly anchor: number;
  readonly values: readonly number[];
};

type Value = number | boolean | undefined;

export function computeFeatures(
  moment: ForecastInput,
  statistics: TurnStatistics,
  { words: sharedWords, sources }: Vocabulary,
): Features {
  const { context, elapsedMs } = moment;
  const { share, logs } = statistics.survivors(elapsedMs);
  const [low = 0, anchor = 0, high = 0] = logs;
  const usual = statistics.mean();
  const turn = context.turn && elapsedMs > 0 ? shownBy(context.turn, context.startedAtMs + elapsedMs) : undefined;
  const phase = turn ? listPhaseChanges(turn).at(-1)?.phase : moment.phase;
  const values: Value[] = [
    elapsedMs === 0,
    logSeconds(elapsedMs) / 3,
    elapsedMs > 0 && (logSeconds(elapsedMs) - usual) / 2,
    Math.log(share) / 2,
    low - anchor + 1.7,
    high - anchor - 1.7,
    anchor - 4.7,
    usual - 4.3,
    2 * (statistics.mean(1) - usual),
    statistics.mean(2) - usual,
    20 / (20 + statistics.turns),
    ...sources.map((source) => source === context.source),
    ...settingBuckets(context).map((bucket) => bucket !== undefined && 2 * statistics.settings.mean(bucket, 0, 5)),
    ...ofOpening(context, statistics, sharedWords),
    ...ofChatSoFar(context, usual),
    elapsedMs > 0 && !turn,
    ...PHASES.map((one) => one === phase),
    ...ofProgress(turn, context, context.startedAtMs + elapsedMs, statistics),
    ...ofPace(turn, elapsedMs),
  ];
  return { anchor, values: values.map((value) => Number(value ?? 0)) };
}

function shownBy(turn: Turn, atMs: number): Turn {
  return { ...turn, events: turn.events.filter((event) => event.atMs <= atMs) };
}

function size(amount: number): number {
  return Math.log1p(amount) / 2;
}

/** Kinds of request. The network can weigh these together with the chat so far, which it cannot do with single words. */
const CUES = [
  "commit push",
  "pr merge rebase",
  "review audit analyze investigate research explore",
  "implement build create add write refactor",
  "fix error fails failing failed broken bug",
  "test tests ci",
  "plan",
  "yes ok okay sure proceed continue go",
  "why what how which explain",
  "all each every everything",
  "then after also",
  "just only quick",
  "agent agents subagent subagents parallel",
  "remove rename update change move",
].map((words) => words.split(" ").map(hashBucket));

function ofOpening(context: TurnContext, statistics: TurnStatistics, sharedWords: ArrayLike<number>): Value[] {
  const { opening, chatSoFar } = context;
  const features = opening?.features;
  const lead = features?.lead;
  const terms = wordTerms(context);
  const mode = opening?.mode ?? chatSoFar?.mode;
  const effort = opening?.effort ?? chatSoFar?.effort;
  return [
    !opening,
    features && Math.log1p(features.chars) / 1.5 - 2.8,
    features && features.chars < 20,
    features?.lines && Math.log(features.lines) / 2,
    features?.asks,
    opening?.kind === "answer",
    opening?.approvesPlan,
    opening?.command,
    opening?.headless,
    mode === "plan",
    mode === "bypassPermissions" || mode === "auto" || mode === "never",
    mode === "default",
    effort === "xhigh" || effort === "max",
    1.5 * statistics.words.predict(terms),
    1.5 * statistics.words.predict(allTerms(context)),
    2 * dot(sharedWords, terms),
    lead !== undefined && 1.5 * statistics.leads.mean(lead, 0, 1),
    lead !== undefined && size(statistics.leads.weight(lead)),
    ...CUES.map((buckets) => buckets.some((bucket) => features?.words?.includes(bucket))),
  ];
}

function ofChatSoFar({ chatSoFar, startedAtMs }: TurnContext, usual: number): Value[] {
  const before = chatSoFar ?? NEW_CHAT;
  const { turns, lastReply, lastEndedAtMs } = before;
  return [
    !chatSoFar,
    chatSoFar && turns === 0,
    size(turns),
    size(before.calls) / 2,
    turns > 0 && (before.lastLog - usual) / 1.5,
    turns > 0 && (before.secondLastLog - usual) / 1.5,
    ((before.meanLog - usual) * turns) / (turns + 1),
    lastEndedAtMs !== null && Math.min(logSeconds(startedAtMs - lastEndedAtMs), 8) / 2 - 2,
    before.lastOutcome === "interrupted",
    before.lastOutcome === "unfinished" || before.lastOutcome === "error",
    lastReply && Math.log1p(lastReply.chars) - 6.3,
    lastReply?.asks,
    size(before.lastCalls),
    before.lastEdited,
    before.lastCommitted,
    size(before.todos),
  ];
}

const ACTIVITIES: readonly (readonly ToolActivity[])[] = [
  ["read", "search"],
  ["plan"],
  ["edit"],
  ["test", "build"],
  ["diff"],
  ["commit"],
  ["push"],
  ["delegate"],
  ["wait"],
  ["other"],
];

function ofProgress(turn: Turn | undefined, context: TurnContext, atMs: number, statistics: TurnStatistics): Value[] {
  const events = turn?.events ?? [];
  const runs = turn ? pairCalls(turn) : [];
  const calls = runs.map(({ call }) => call);
  const flying = runs.filter(({ endedAtMs }) => endedAtMs === null).map(({ call }) => call);
  const [last, slowest] = [calls.at(-1), flying.at(-1)];
  const latest = events.findLast(({ kind }) => kind === "reply" || kind === "call" || kind === "result");
  const sinceLog = (event: ChatEvent | undefined): number => logSeconds(atMs - (event?.atMs ?? context.startedAtMs));
  const amountOf = (isOne: (event: ChatEvent) => unknown): number => events.filter(isOne).length;
  const leftAfter = calls.map((call) => statistics.leftAfterCall.mean(callBucket(call)));
  const todos = calls.reduce(updateOpenTodos, context.chatSoFar?.todos ?? 0);
  const usesTodos = calls.some((call) => call.todos !== undefined || call.todoChange);
  const toolMs = sum(runs.map(({ call, endedAtMs }) => (endedAtMs ?? atMs) - call.atMs));
  const subagents = amountOf((event) => event.kind === "task-started" && event.task === "subagent");
  return [
    size(calls.length),
    turn && calls.length === 0,
    size(calls.filter((call) => call.atMs > atMs - 30_000).length),
    ...ACTIVITIES.map((kinds) => size(calls.filter(({ activity }) => kinds.includes(activity)).length)),
    ...ACTIVITIES.map((kinds) => last && kinds.includes(last.activity)),
    turn && sinceLog(latest) / 1.5 - 1.3,
    last && sinceLog(last) / 1.5 - 1.3,
    latest?.kind === "reply" && latest.more === "thought",
    latest?.kind === "reply" && latest.more !== "thought",
    latest?.kind === "result" && latest.failed,
    size(amountOf((event) => event.kind === "result" && event.failed)),
    size(amountOf((event) => event.kind === "reply" && event.more !== "thought")),
    size(amountOf((event) => event.kind === "reply" && event.more === "thought")),
    slowest !== undefined,
    size(flying.length),
    slowest && statistics.callLength(callBucket(slowest)) / 2,
    slowest && (statistics.callLength(callBucket(slowest)) - sinceLog(slowest)) / 2,
    slowest?.sleepS && logSeconds(slowest.atMs + slowest.sleepS * 1000 - atMs) / 3,
    2 * (leftAfter.at(-1) ?? 0),
    (2 * sum(leftAfter.slice(-5))) / (leftAfter.slice(-5).length + 1),
    last && size(statistics.leftAfterCall.weight(callBucket(last))),
    usesTodos && size(todos),
    usesTodos && todos === 0,
    size(Math.max(0, subagents - amountOf(({ kind }) => kind === "task-ended"))),
    amountOf((event) => event.kind === "task-started" && event.task !== "subagent") > 0,
    turn && Math.min(1, toolMs / (atMs - context.startedAtMs)),
  ];
}

function ofPace(turn: Turn | undefined, elapsedMs: number): Value[] {
  const pace = measurePace(turn?.startedAtMs ?? 0, turn?.events ?? []);
  const hasReplied = pace.replies > 0;
  return [
    size(pace.replies),
    hasReplied && logSeconds(pace.modelMs / pace.replies) - 2,
    hasReplied && logSeconds(pace.longestReplyMs) - 2.8,
    hasReplied && logSeconds(pace.lastReplyMs) - 2,
    hasReplied && pace.modelMs / elapsedMs,
    logSeconds(pace.longestCallMs) / 2,
    logSeconds(pace.editMs) / 2,
    size(pace.retries),
    pace.tokens > 0 && Math.log(pace.tokens) / 1.5 - 4.7,
  ];
}

/** Where some steps' time went, as far as the steps themselves show it. */
export type Pace = {
  /** The model's replies: how many, and how long they took in all, at the most and the last time. */
  readonly replies: number;
  readonly modelMs: number;
  readonly longestReplyMs: number;
  readonly lastReplyMs: number;
  /** The longest wait for a call's result. */
  readonly longestCallMs: number;
  /** The time that edits stood open, which is a wait for approval where it is long. */
  readonly editMs: number;
  readonly retries: number;
  readonly tokens: number;
};

export function measurePace(startedAtMs: number, events: readonly ChatEvent[]): Pace {
  const pace = {
    replies: 0,
    modelMs: 0,
    longestReplyMs: 0,
    lastReplyMs: 0,
    longestCallMs: 0,
    editMs: 0,
    retries: 0,
    tokens: 0,
  };
  let before: ChatEvent | undefined;
  for (const event of events.filter(isStep)) {
    const gapMs = Math.max(0, event.atMs - (before?.atMs ?? startedAtMs));
    if (isModelOutput(event)) {
      const isNew = !before || !isModelOutput(before);
      pace.replies += Number(isNew);
      pace.modelMs += gapMs;
      pace.lastReplyMs = (isNew ? 0 : pace.lastReplyMs) + gapMs;
      pace.longestReplyMs = Math.max(pace.longestReplyMs, pace.lastReplyMs);
    } else if (event.kind === "result") {
      pace.longestCallMs = Math.max(pace.longestCallMs, gapMs);
      if (before?.kind === "call" && before.activity === "edit") pace.editMs += gapMs;
    }
    if (event.kind === "error" || (event.kind === "note" && event.retryInMs !== undefined)) pace.retries++;
    pace.tokens += event.tokens ?? 0;
    before = event;
  }
  return pace;
}
