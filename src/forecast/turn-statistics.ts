/** Statistics learned from one person's finished turns, and the hash buckets by which they are indexed. */

import type { EventOf } from "../core/events.js";
import { hashBucket, WORD_BUCKETS } from "../core/hash.js";
import { quantile, sortAscending } from "../core/statistics.js";
import { logSeconds } from "../core/turns/chat-so-far.js";
import { pairCalls } from "../core/turns/turn.js";
import { BucketMeans, Regression, type Terms } from "./learners.js";
import { type PastTurn, pastTurnLengthMs, type TurnContext } from "./past-turn.js";

/** How many of the latest turns have their exact length kept. */
const RECENT_TURNS = 400;
/** The horizons, in turns, of the three moving averages of log duration. */
const HORIZONS = [100, 20, 4];
/** The log seconds of a typical turn and a typical call, which stand in until the person's own are known. */
const USUAL_TURN_LOG = 4.3;
const USUAL_CALL_LOG = 0.7;

/** Running statistics of one person's turns. They take a fixed size, however long the history. */
export class TurnStatistics {
  static readonly SIZE = 1 + HORIZONS.length + RECENT_TURNS + Regression.SIZE + 4 * BucketMeans.SIZE;

  // The next four hold log seconds relative to the person's usual turn, `mean()`.
  /** What each word of a prompt adds to a turn. */
  readonly words: Regression;
  /** A turn's length, by the first words of its prompt. */
  readonly leads: BucketMeans;
  /** A turn's length, by each of `settingBuckets`. */
  readonly settings: BucketMeans;
  /** The time that was left in a turn once a call had returned, by `callBucket`. */
  readonly leftAfterCall: BucketMeans;

  /** The log seconds that a call itself took, by `callBucket`. */
  private readonly callLengths: BucketMeans;
  private readonly turnCount: Float32Array;
  private readonly fadingMeans: Float32Array;
  /** A ring buffer of the latest turns' lengths. */
  private readonly recentMs: Float32Array;
  private sortedRecentMs: Float64Array | undefined;

  constructor(cells: Float32Array) {
    let used = 0;
    const take = (size: number): Float32Array => {
      used += size;
      return cells.subarray(used - size, used);
    };
    this.turnCount = take(1);
    this.fadingMeans = take(HORIZONS.length);
    this.recentMs = take(RECENT_TURNS);
    this.words = new Regression(take(Regression.SIZE));
    this.leads = new BucketMeans(take(BucketMeans.SIZE));
    this.settings = new BucketMeans(take(BucketMeans.SIZE));
    this.leftAfterCall = new BucketMeans(take(BucketMeans.SIZE));
    this.callLengths = new BucketMeans(take(BucketMeans.SIZE));
  }

  get turns(): number {
    return this.turnCount[0] ?? 0;
  }

  /** The mean log seconds of a turn. `horizon` is an index into `HORIZONS`: 0 fades the slowest, and 2 the quickest. */
  mean(horizon = 0): number {
    return USUAL_TURN_LOG + (this.fadingMeans[horizon] ?? 0);
  }

  /** The mean log seconds of the calls in a bucket. */
  callLength(bucket: number): number {
    return this.callLengths.mean(bucket, USUAL_CALL_LOG, 1);
  }

  /** The share of recent turns that ran longer than `elapsedMs`, and the P10, P50 and P90 of their log seconds left. */
  survivors(elapsedMs: number): { share: number; logs: number[] } {
    this.sortedRecentMs ??= sortAscending(this.recentMs.subarray(0, this.turns));
    const sortedMs = this.sortedRecentMs;
    const firstLonger = sortedMs.findIndex((durationMs) => durationMs > elapsedMs);
    const longerMs = sortedMs.subarray(firstLonger < 0 ? sortedMs.length : firstLonger);
    const trust = longerMs.length / (longerMs.length + 5);
    const logs = [0.1, 0.5, 0.9].map((level) => {
      // If few past turns ran this long, the estimate leans on a prior: the turn will run about as long again.
      const priorLog = logSeconds(elapsedMs + 40_000) + 4.5 * (level - 0.6);
      if (longerMs.length === 0) return priorLog;
      return trust * logSeconds(quantile(longerMs, level) - elapsedMs) + (1 - trust) * priorLog;
    });
    return { share: (longerMs.length + 1) / (sortedMs.length + 1), logs };
  }

  learn(pastTurn: PastTurn): void {
    const durationMs = pastTurnLengthMs(pastTurn);
    const usualLog = this.mean();
    const excess = logSeconds(durationMs) - usualLog;
    this.words.learn(allTerms(pastTurn), excess);
    const lead = pastTurn.opening?.features?.lead;
    if (lead !== undefined) this.leads.add(lead, excess);
    for (const bucket of settingBuckets(pastTurn)) {
      if (bucket !== undefined) this.settings.add(bucket, excess);
    }
    this.learnCalls(pastTurn, usualLog);

    for (const [index, horizon] of HORIZONS.entries()) {
      const step = (logSeconds(durationMs) - this.mean(index)) / Math.min(horizon, this.turns + 2);
      this.fadingMeans[index] = (this.fadingMeans[index] ?? 0) + step;
    }
    this.recentMs[this.turns % RECENT_TURNS] = durationMs;
    this.turnCount[0] = this.turns + 1;
    this.sortedRecentMs = undefined;
  }

  private learnCalls({ turn }: PastTurn, usualLog: number): void {
    const leftByBucket = new Map<number, { totalLog: number; calls: number }>();
    for (const { call, endedAtMs } of pairCalls(turn)) {
      if (endedAtMs === null) continue;
      const bucket = callBucket(call);
      this.callLengths.add(bucket, logSeconds(endedAtMs - call.atMs));
      const left = leftByBucket.get(bucket) ?? { totalLog: 0, calls: 0 };
      left.totalLog += logSeconds(turn.endedAtMs - endedAtMs);
      left.calls++;
      leftByBucket.set(bucket, left);
    }
    // Each kind of call counts once in a turn, so that a long turn's hundreds of calls do not outvote other turns.
    for (const [bucket, { totalLog, calls }] of leftByBucket) {
      this.leftAfterCall.add(bucket, totalLog / calls - usualLog);
    }
  }
}

/** The bucket of a call: a shell call's program, or any other call's tool. */
export function callBucket(call: EventOf<"call">): number {
  return call.program ?? hashBucket(call.tool);
}

/** The buckets of what stays the same from turn to turn, in a fixed order. An unknown setting has no bucket. */
export function settingBuckets({ source, project, opening, chatSoFar }: TurnContext): (number | undefined)[] {
  const settings = {
    project,
    source,
    model: chatSoFar?.model && `${chatSoFar.model} ${opening?.effort ?? chatSoFar.effort}`,
    mode: opening?.mode ?? chatSoFar?.mode,
    opener: opening?.features && `${opening.kind} ${opening.approvesPlan} ${opening.command} ${chatSoFar?.turns === 0}`,
  };
  return Object.entries(settings).map(([name, value]) => (value ? hashBucket(`${name} ${value}`) : undefined));
}

/**
 * The shorter a prompt, the more weight the words of the previous reply get, since "Yes, do that" says nothing without
 * that reply. At this length of prompt, they get half of their greatest weight.
 */
const SHORT_PROMPT_CHARS = 60;

/**
 * The terms that describe the task: the prompt's words, its first words as a single term, and the words at the end of
 * the previous reply.
 */
export function wordTerms({ opening, chatSoFar }: TurnContext): Terms {
  const prompt = opening?.features;
  if (!prompt) return [];
  const replyWeight = (1.5 * SHORT_PROMPT_CHARS) / (SHORT_PROMPT_CHARS + prompt.chars);
  return [
    ...toTerms(prompt.words ?? [], 1.5, 0),
    ...toTerms(prompt.lead === undefined ? [] : [prompt.lead], 1.7, 1),
    ...toTerms(chatSoFar?.lastReply?.words ?? [], replyWeight, 2),
  ];
}

/**
 * Spreads a weight over buckets. `shift` moves the buckets, so that a word in a prompt and in a reply are two terms.
 */
function toTerms(buckets: readonly number[], weight: number, shift: number): Terms {
  return buckets.map((bucket) => [(bucket + shift) % WORD_BUCKETS, weight / Math.sqrt(buckets.length + 2)]);
}

const CIRCUMSTANCE_WEIGHT = 0.7;

/**
 * `wordTerms`, plus terms for the chat, the settings and the kind of prompt and reply. With those in the regression, a
 * word is not blamed for a slow chat, model or kind of prompt.
 */
export function allTerms(context: TurnContext): Terms {
  const { chat, opening, chatSoFar } = context;
  const circumstances = [
    `chat ${chat}`,
    `prompt ${classifyLength(opening?.features?.chars)} ${opening?.features?.asks}`,
    `reply ${classifyLength(chatSoFar?.lastReply?.chars)} ${chatSoFar?.lastReply?.asks}`,
  ].map(hashBucket);
  const buckets = [...circumstances, ...settingBuckets(context)].filter((bucket) => bucket !== undefined);
  return [...wordTerms(context), ...buckets.map((bucket) => [bucket, CIRCUMSTANCE_WEIGHT] as const)];
}

/** A coarse class for a text's length. Each class is about twice as long as the one before. */
function classifyLength(chars = 0): number {
  return Math.round(Math.log1p(chars) * 1.5);
}
