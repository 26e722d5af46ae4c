import type { EventOf } from "../core/events.js";
import { hashBucket, WORD_BUCKETS } from "../core/hash.js";
import type { TurnContext } from "./past-turn.js";
import type { Terms } from "./tables.js";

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
