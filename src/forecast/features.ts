/**
 * The features: the numbers that the network sees. The constants in each formula centre it and scale it to about ±1.
 * Any change here, also of their order, needs `npm run train`.
 */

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

/** A turn, some time after its start. */
export type ForecastInput = {
  readonly context: TurnContext;
  readonly elapsedMs: number;
  /** The phase of a turn whose events cannot be seen. */
  readonly phase?: Phase;
  /** A guess at the time left, made at this very moment. */
  readonly guessMs?: number;
};

type Features = {
  /** The median log seconds left in the person's recent turns that ran this long. The network's outputs add to it. */
  readonly anchor: number;
  readonly values: readonly number[];
};

/**
 * True counts as 1. False and undefined count as 0, so `condition && number` is a feature that applies only sometimes.
 */
type FeatureValue = number | boolean | undefined;

export function computeFeatures(
  moment: ForecastInput,
  statistics: TurnStatistics,
  { words: sharedWords, sources }: Vocabulary,
): Features {
  const { context, elapsedMs } = moment;
  const atMs = context.startedAtMs + elapsedMs;
  const survivors = statistics.survivors(elapsedMs);
  const [lowLog = 0, anchor = 0, highLog = 0] = survivors.logs;
  const usualLog = statistics.mean();
  const turn = context.turn && elapsedMs > 0 ? keepEventsUpTo(context.turn, atMs) : undefined;
  const phase = turn ? listPhaseChanges(turn).at(-1)?.phase : moment.phase;
  const values: FeatureValue[] = [
    // How long the turn has run.
    elapsedMs === 0,
    logSeconds(elapsedMs) / 3,
    elapsedMs > 0 && (logSeconds(elapsedMs) - usualLog) / 2,
    // What became of the person's recent turns that ran as long.
    Math.log(survivors.share) / 2,
    lowLog - anchor + 1.7,
    highLog - anchor - 1.7,
    anchor - 4.7,
    // The person's usual turn length, its recent trend, and a value that falls from 1 towards 0 as their history grows.
    usualLog - 4.3,
    2 * (statistics.mean(1) - usualLog),
    statistics.mean(2) - usualLog,
    20 / (20 + statistics.turns),
    // The agent, and how much slower than usual turns with these settings have been.
    ...sources.map((source) => source === context.source),
    ...settingBuckets(context).map((bucket) => bucket !== undefined && 2 * statistics.settings.mean(bucket, 0, 5)),
    ...describeOpening(context, statistics, sharedWords),
    ...describeChatSoFar(context, usualLog),
    // Whether the running turn's events cannot be seen, and its phase.
    elapsedMs > 0 && !turn,
    ...PHASES.map((one) => one === phase),
    ...describeProgress(turn, context, atMs, statistics),
    ...describePace(turn, elapsedMs),
  ];
  return { anchor, values: values.map((value) => Number(value ?? 0)) };
}

function keepEventsUpTo(turn: Turn, atMs: number): Turn {
  return { ...turn, events: turn.events.filter((event) => event.atMs <= atMs) };
}

/** A count on a log scale. */
function scaleCount(amount: number): number {
  return Math.log1p(amount) / 2;
}

/**
 * Groups of words that each suggest a kind of request. Each group is an input of its own, so the network can combine it
 * with the state of the chat, which it cannot do for a single word.
 */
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

/** The features of what opened the turn: the prompt, the mode, and what history says of the prompt's words. */
function describeOpening(
  context: TurnContext,
  statistics: TurnStatistics,
  sharedWords: ArrayLike<number>,
): FeatureValue[] {
  const { opening, chatSoFar } = context;
  const prompt = opening?.features;
  const lead = prompt?.lead;
  const terms = wordTerms(context);
  const mode = opening?.mode ?? chatSoFar?.mode;
  const effort = opening?.effort ?? chatSoFar?.effort;
  return [
    !opening,
    prompt && Math.log1p(prompt.chars) / 1.5 - 2.8,
    prompt && prompt.chars < 20,
    prompt?.lines && Math.log(prompt.lines) / 2,
    prompt?.asks,
    opening?.kind === "answer",
    opening?.approvesPlan,
    opening?.command,
    opening?.headless,
    mode === "plan",
    mode === "bypassPermissions" || mode === "auto" || mode === "never",
    mode === "default",
    effort === "xhigh" || effort === "max",
    // The effect of the prompt's words on turn length: two features from this person's history, and one from other
    // people's.
    1.5 * statistics.words.predict(terms),
    1.5 * statistics.words.predict(allTerms(context)),
    2 * dot(sharedWords, terms),
    // How long turns took whose prompts began with the same words, and how many of them there were.
    lead !== undefined && 1.5 * statistics.leads.mean(lead, 0, 1),
    lead !== undefined && scaleCount(statistics.leads.weight(lead)),
    ...CUES.map((buckets) => buckets.some((bucket) => prompt?.words?.includes(bucket))),
  ];
}

/** The features of the chat's earlier turns, and of the last one in particular. */
function describeChatSoFar({ chatSoFar, startedAtMs }: TurnContext, usualLog: number): FeatureValue[] {
  const before = chatSoFar ?? NEW_CHAT;
  const { turns, lastReply, lastEndedAtMs } = before;
  return [
    !chatSoFar,
    chatSoFar && turns === 0,
    scaleCount(turns),
    scaleCount(before.calls) / 2,
    turns > 0 && (before.lastLog - usualLog) / 1.5,
    turns > 0 && (before.secondLastLog - usualLog) / 1.5,
    ((before.meanLog - usualLog) * turns) / (turns + 1),
    // How long the person took to prompt again.
    lastEndedAtMs !== null && Math.min(logSeconds(startedAtMs - lastEndedAtMs), 8) / 2 - 2,
    before.lastOutcome === "interrupted",
    before.lastOutcome === "unfinished" || before.lastOutcome === "error",
    lastReply && Math.log1p(lastReply.chars) - 6.3,
    lastReply?.asks,
    scaleCount(before.lastCalls),
    before.lastEdited,
    before.lastCommitted,
    scaleCount(before.todos),
  ];
}

/** Activities that the network does not tell apart share a group. */
const ACTIVITY_GROUPS: readonly (readonly ToolActivity[])[] = [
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

/** The features of what the turn has done by `atMs`. `turn` is undefined at its start, and where it cannot be seen. */
function describeProgress(
  turn: Turn | undefined,
  context: TurnContext,
  atMs: number,
  statistics: TurnStatistics,
): FeatureValue[] {
  const events = turn?.events ?? [];
  const timedCalls = turn ? pairCalls(turn) : [];
  const calls = timedCalls.map(({ call }) => call);
  const openCalls = timedCalls.filter(({ endedAtMs }) => endedAtMs === null).map(({ call }) => call);
  const lastCall = calls.at(-1);
  const lastOpenCall = openCalls.at(-1);
  const lastStep = events.findLast(({ kind }) => kind === "reply" || kind === "call" || kind === "result");
  const logSince = (event: ChatEvent | undefined): number => logSeconds(atMs - (event?.atMs ?? context.startedAtMs));
  const countEvents = (matches: (event: ChatEvent) => unknown): number => events.filter(matches).length;
  const leftAfterCalls = calls.map((call) => statistics.leftAfterCall.mean(callBucket(call)));
  const leftAfterLastFive = leftAfterCalls.slice(-5);
  const todos = calls.reduce(updateOpenTodos, context.chatSoFar?.todos ?? 0);
  const usesTodos = calls.some((call) => call.todos !== undefined || call.todoChange);
  const toolMs = sum(timedCalls.map(({ call, endedAtMs }) => (endedAtMs ?? atMs) - call.atMs));
  const launchedSubagents = countEvents((event) => event.kind === "task-started" && event.task === "subagent");
  return [
    // The calls so far: in all, in the last 30 seconds, and by activity.
    scaleCount(calls.length),
    turn && calls.length === 0,
    scaleCount(calls.filter((call) => call.atMs > atMs - 30_000).length),
    ...ACTIVITY_GROUPS.map((group) => scaleCount(calls.filter(({ activity }) => group.includes(activity)).length)),
    // The latest call and the latest step.
    ...ACTIVITY_GROUPS.map((group) => lastCall && group.includes(lastCall.activity)),
    turn && logSince(lastStep) / 1.5 - 1.3,
    lastCall && logSince(lastCall) / 1.5 - 1.3,
    lastStep?.kind === "reply" && lastStep.more === "thought",
    lastStep?.kind === "reply" && lastStep.more !== "thought",
    lastStep?.kind === "result" && lastStep.failed,
    // The failures, replies and thoughts so far.
    scaleCount(countEvents((event) => event.kind === "result" && event.failed)),
    scaleCount(countEvents((event) => event.kind === "reply" && event.more !== "thought")),
    scaleCount(countEvents((event) => event.kind === "reply" && event.more === "thought")),
    // The calls that have not returned, and how long the last of them is likely to take.
    lastOpenCall !== undefined,
    scaleCount(openCalls.length),
    lastOpenCall && statistics.callLength(callBucket(lastOpenCall)) / 2,
    lastOpenCall && (statistics.callLength(callBucket(lastOpenCall)) - logSince(lastOpenCall)) / 2,
    lastOpenCall?.sleepS && logSeconds(lastOpenCall.atMs + lastOpenCall.sleepS * 1000 - atMs) / 3,
    // How much of a turn was left after calls like the latest ones, in the person's history.
    2 * (leftAfterCalls.at(-1) ?? 0),
    (2 * sum(leftAfterLastFive)) / (leftAfterLastFive.length + 1),
    lastCall && scaleCount(statistics.leftAfterCall.weight(callBucket(lastCall))),
    // The work that is still open: to-do items, subagents, and other background work.
    usesTodos && scaleCount(todos),
    usesTodos && todos === 0,
    scaleCount(Math.max(0, launchedSubagents - countEvents(({ kind }) => kind === "task-ended"))),
    countEvents((event) => event.kind === "task-started" && event.task !== "subagent") > 0,
    // The share of the time that went to tools.
    turn && Math.min(1, toolMs / (atMs - context.startedAtMs)),
  ];
}

/** The features of how fast the model and the tools have been in this turn. */
function describePace(turn: Turn | undefined, elapsedMs: number): FeatureValue[] {
  const pace = measurePace(turn?.startedAtMs ?? 0, turn?.events ?? []);
  const hasReplied = pace.replies > 0;
  return [
    scaleCount(pace.replies),
    hasReplied && logSeconds(pace.modelMs / pace.replies) - 2,
    hasReplied && logSeconds(pace.longestReplyMs) - 2.8,
    hasReplied && logSeconds(pace.lastReplyMs) - 2,
    hasReplied && pace.modelMs / elapsedMs,
    logSeconds(pace.longestCallMs) / 2,
    logSeconds(pace.editMs) / 2,
    scaleCount(pace.retries),
    pace.tokens > 0 && Math.log(pace.tokens) / 1.5 - 4.7,
  ];
}

/** Where a turn's time went, as far as the gaps between its steps show it. */
type Pace = {
  /** How many replies the model gave. Outputs in a row, such as a thought and a call, are one reply. */
  replies: number;
  /** The time of all the replies together. */
  modelMs: number;
  longestReplyMs: number;
  lastReplyMs: number;
  /** The longest wait for a call's result. */
  longestCallMs: number;
  /**
   * The total time between edit calls and their results. An edit is instant, so a long time means a wait for approval.
   */
  editMs: number;
  retries: number;
  tokens: number;
};

function measurePace(startedAtMs: number, events: readonly ChatEvent[]): Pace {
  const pace: Pace = {
    replies: 0,
    modelMs: 0,
    longestReplyMs: 0,
    lastReplyMs: 0,
    longestCallMs: 0,
    editMs: 0,
    retries: 0,
    tokens: 0,
  };
  let previous: ChatEvent | undefined;
  for (const event of events.filter(isStep)) {
    const gapMs = Math.max(0, event.atMs - (previous?.atMs ?? startedAtMs));
    if (isModelOutput(event)) {
      if (!previous || !isModelOutput(previous)) {
        pace.replies++;
        pace.lastReplyMs = 0;
      }
      pace.modelMs += gapMs;
      pace.lastReplyMs += gapMs;
      pace.longestReplyMs = Math.max(pace.longestReplyMs, pace.lastReplyMs);
    } else if (event.kind === "result") {
      pace.longestCallMs = Math.max(pace.longestCallMs, gapMs);
      if (previous?.kind === "call" && previous.activity === "edit") pace.editMs += gapMs;
    }
    if (event.kind === "error" || (event.kind === "note" && event.retryInMs !== undefined)) pace.retries++;
    pace.tokens += event.tokens ?? 0;
    previous = event;
  }
  return pace;
}
