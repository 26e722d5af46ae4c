import type { EventOf } from "../core/events.js";
import { hashBucket, WORD_BUCKETS } from "../core/hash.js";
import { quantile, sortAscending } from "../core/statistics.js";
import { logSeconds } from "../core/turns/chat-so-far.js";
import { pairCalls } from "../core/turns/turn.js";
import { BucketMeans, Regression, type Terms } from "./learners.js";
import { type PastTurn, pastTurnLengthMs, type TurnContext } from "./past-turn.js";

/** How many past durations are kept whole. */
const RECENT_TURNS = 400;
/** Fading means of log duration, over about this many turns each. */
const HORIZONS = [100, 20, 4];
/** Log seconds of a typical turn and tool call, which stand in until the user's own are known. */
const USUAL_TURN_LOG = 4.3;
const USUAL_CALL_LOG = 0.7;

/** What one person's finished turns have taught. It is a fixed size, however long the history. */
export class TurnStatistics {
  static readonly SIZE = 1 + HORIZONS.length + RECENT_TURNS + Regression.SIZE + 4 * BucketMeans.SIZE;

  /** All of these are relative to the slowest fading mean. */
  readonly words: Regression;
  readonly leads: BucketMeans;
  readonly settings: BucketMeans;
  /** After a call, the time that was left in the turn once it returned. */
  readonly leftAfterCall: BucketMeans;
  /** Absolute: how long the call itself took. */
  private readonly callLengths: BucketMeans;

  private readonly counter: Float32Array;
  private readonly means: Float32Array;
  private readonly recent: Float32Array;
  private sorted: Float64Array | undefined;

  constructor(cells: Float32Array) {
    let used = 0;
    const take = (size: number): Float32Array => {
      used += size;
      return cells.subarray(used - size, used);
    };
    this.counter = take(1);
    this.means = take(HORIZONS.length);
    this.recent = take(RECENT_TURNS);
    this.words = new Regression(take(Regression.SIZE));
    this.leads = new BucketMeans(take(BucketMeans.SIZE));
    this.settings = new BucketMeans(take(BucketMeans.SIZE));
    this.leftAfterCall = new BucketMeans(take(BucketMeans.SIZE));
    this.callLengths = new BucketMeans(take(BucketMeans.SIZE));
  }

  get turns(): number {
    return this.counter[0] ?? 0;
  }

  /** Mean log seconds: 0 is the slowest-fading mean, and 2 the quickest. */
  mean(horizon = 0): number {
    return USUAL_TURN_LOG + (this.means[horizon] ?? 0);
  }

  callLength(bucket: number): number {
    return this.callLengths.mean(bucket, USUAL_CALL_LOG, 1);
  }

  /** The share of recent turns that ran this long, and log quantiles of the time that they had left. */
  survivors(elapsedMs: number): { share: number; logs: number[] } {
    this.sorted ??= sortAscending(this.recent.subarray(0, this.turns));
    const first = this.sorted.findIndex((durationMs) => durationMs > elapsedMs);
    const longer = this.sorted.subarray(first < 0 ? this.sorted.length : first);
    // With few left to go by, a turn is expected to run about as long again.
    const trust = longer.length / (longer.length + 5);
    const logs = [0.1, 0.5, 0.9].map((level) => {
      const guess = logSeconds(elapsedMs + 40_000) + 4.5 * (level - 0.6);
      return trust > 0 ? trust * logSeconds(quantile(longer, level) - elapsedMs) + (1 - trust) * guess : guess;
    });
    return { share: (longer.length + 1) / (this.sorted.length + 1), logs };
  }

  learn(pastTurn: PastTurn): void {
    const durationMs = pastTurnLengthMs(pastTurn);
    const usual = this.mean();
    const excess = logSeconds(durationMs) - usual;
    this.words.learn(allTerms(pastTurn), excess);
    const lead = pastTurn.opening?.features?.lead;
    if (lead !== undefined) this.leads.add(lead, excess);
    for (const bucket of settingBuckets(pastTurn)) if (bucket !== undefined) this.settings.add(bucket, excess);

    // One long turn has hundreds of calls, and must not outvote the others: each kind of call counts once in it.
    const leftAfter = new Map<number, { total: number; calls: number }>();
    for (const { call, endedAtMs } of pairCalls(pastTurn.turn)) {
      if (endedAtMs === null) continue;
      const bucket = callBucket(call);
      this.callLengths.add(bucket, logSeconds(endedAtMs - call.atMs));
      const { total = 0, calls = 0 } = leftAfter.get(bucket) ?? {};
      leftAfter.set(bucket, { total: total + logSeconds(pastTurn.turn.endedAtMs - endedAtMs), calls: calls + 1 });
    }
    for (const [bucket, { total, calls }] of leftAfter) this.leftAfterCall.add(bucket, total / calls - usual);

    for (const [index, horizon] of HORIZONS.entries()) {
      const step = (logSeconds(durationMs) - this.mean(index)) / Math.min(horizon, this.turns + 2);
      this.means[index] = (this.means[index] ?? 0) + step;
    }
    this.recent[this.turns % RECENT_TURNS] = durationMs;
    this.counter[0] = this.turns + 1;
    this.sorted = undefined;
  }
}

/** "Yes, do that" says nothing by itself, so the shorter a prompt is, the more the reply before it counts. */
const SHORT_PROMPT_CHARS = 60;

/** The words that describe the task: the prompt's, and those that ended the reply before it. */
export function wordTerms({ opening, chatSoFar }: TurnContext): Terms {
  const features = opening?.features;
  if (!features) return [];
  const spread = (buckets: readonly number[] = [], weight: number, shift: number): Terms =>
    buckets.map((bucket) => [(bucket + shift) % WORD_BUCKETS, weight / Math.sqrt(buckets.length + 2)]);
  return [
    ...spread(features.words, 1.5, 0),
    ...spread(features.lead === undefined ? [] : [features.lead], 1.7, 1),
    ...spread(chatSoFar?.lastReply?.words, (1.5 * SHORT_PROMPT_CHARS) / (SHORT_PROMPT_CHARS + features.chars), 2),
  ];
}

/** The buckets of what stays the same from turn to turn. */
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

/** A shell call is known by its program, and any other by its tool. */
export function callBucket(call: EventOf<"call">): number {
  return call.program ?? hashBucket(call.tool);
}

const CIRCUMSTANCE_WEIGHT = 0.7;

/** The words with their circumstances, so that a word is not blamed for a slow chat, model or kind of prompt. */
export function allTerms(context: TurnContext): Terms {
  const { chat, opening, chatSoFar } = context;
  const length = (chars: number | undefined): number => Math.round(Math.log1p(chars ?? 0) * 1.5);
  const circumstances = [
    `chat ${chat}`,
    `prompt ${length(opening?.features?.chars)} ${opening?.features?.asks}`,
    `reply ${length(chatSoFar?.lastReply?.chars)} ${chatSoFar?.lastReply?.asks}`,
  ].map(hashBucket);
  const known = [...circumstances, ...settingBuckets(context)].filter((bucket) => bucket !== undefined);
  return [...wordTerms(context), ...known.map((bucket) => [bucket, CIRCUMSTANCE_WEIGHT] as const)];
}
