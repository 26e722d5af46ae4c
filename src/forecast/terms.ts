import { bucketOf, WORD_BUCKETS } from "../sources/hash.js";
import type { EventOf } from "../timing/events.js";
import type { Subject } from "./episode.js";
import type { Terms } from "./tables.js";

/** "Yes, do that" says nothing by itself, so the shorter a prompt is, the more the reply before it counts. */
const SHORT_PROMPT_CHARS = 60;

/** The words that describe the task: the prompt's, and those that ended the reply before it. */
export function wordTerms({ opening, backdrop }: Subject): Terms {
  const traits = opening?.traits;
  if (!traits) return [];
  const spread = (buckets: readonly number[] = [], weight: number, shift: number): Terms =>
    buckets.map((bucket) => [(bucket + shift) % WORD_BUCKETS, weight / Math.sqrt(buckets.length + 2)]);
  return [
    ...spread(traits.words, 1.5, 0),
    ...spread(traits.lead === undefined ? [] : [traits.lead], 1.7, 1),
    ...spread(backdrop?.lastReply?.words, (1.5 * SHORT_PROMPT_CHARS) / (SHORT_PROMPT_CHARS + traits.chars), 2),
  ];
}

/** The buckets of what stays the same from turn to turn. */
export function settingBuckets({ source, project, opening, backdrop }: Subject): (number | undefined)[] {
  const settings = {
    project,
    source,
    model: backdrop?.model && `${backdrop.model} ${opening?.effort ?? backdrop.effort}`,
    mode: opening?.mode ?? backdrop?.mode,
    opener: opening?.traits && `${opening.kind} ${opening.approvesPlan} ${opening.command} ${backdrop?.turns === 0}`,
  };
  return Object.entries(settings).map(([name, value]) => (value ? bucketOf(`${name} ${value}`) : undefined));
}

/** A shell call is known by its program, and any other by its tool. */
export function callBucket(call: EventOf<"call">): number {
  return call.program ?? bucketOf(call.tool);
}

const CIRCUMSTANCE_WEIGHT = 0.7;

/** The words with their circumstances, so that a word is not blamed for a slow chat, model or kind of prompt. */
export function allTerms(subject: Subject): Terms {
  const { chat, opening, backdrop } = subject;
  const length = (chars: number | undefined): number => Math.round(Math.log1p(chars ?? 0) * 1.5);
  const circumstances = [
    `chat ${chat}`,
    `prompt ${length(opening?.traits?.chars)} ${opening?.traits?.asks}`,
    `reply ${length(backdrop?.lastReply?.chars)} ${backdrop?.lastReply?.asks}`,
  ].map(bucketOf);
  const known = [...circumstances, ...settingBuckets(subject)].filter((bucket) => bucket !== undefined);
  return [...wordTerms(subject), ...known.map((bucket) => [bucket, CIRCUMSTANCE_WEIGHT] as const)];
}
