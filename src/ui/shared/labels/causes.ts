import { CAUSES, type CauseSplit, LEAST_SAVING } from "../../../core/causes/causes.js";
import { percent } from "../../../core/numbers.js";
import { CAUSE_COLOURS } from "../colours.js";
import { hours } from "../figures.js";

/** The key and the label of each cause that adds up to agent time, in the order in which they are shown. */
export const CAUSE_LABELS = Object.keys(CAUSE_COLOURS).flatMap((shown) =>
  CAUSES.flatMap((cause) =>
    cause.key === shown && !("partOf" in cause) ? [[`${cause.key}_s`, cause.label] as const] : [],
  ),
);

export type CauseShare = {
  readonly key: (typeof CAUSE_LABELS)[number][0];
  readonly label: string;
  readonly time: string;
  readonly share: number;
};

/** The causes that took any time, the largest first. */
export function listCauseShares(split: CauseSplit): CauseShare[] {
  return CAUSE_LABELS.filter(([key]) => split[key] > 0)
    .map(([key, label]) => ({
      key,
      label,
      time: `${key === "approval_s" && split.approval_inferred_s > 0 ? "at least " : ""}${hours(split[key])}`,
      share: split[key] / split.agent_s,
    }))
    .sort((a, b) => b.share - a.share);
}

export const NO_ADVICE = `No advice: nothing that nem saw ${LEAST_SAVING.times} times or more would save both ${hours(LEAST_SAVING.seconds)} and ${percent(LEAST_SAVING.share)} of agent time.`;

export function describeCauseCaveats(total: CauseSplit & { readonly hooks_outside_s: number }): string {
  return [
    total.approval_inferred_s > 0 &&
      "Most transcripts do not mark a wait for approval, so a short one counts as its tool.",
    total.hooks_outside_s >= 1 && `Hooks before and after turns took another ${hours(total.hooks_outside_s)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const AGENT_TIME_NOTE = "Agent time caps each long gap, so it can be less than the time from start to end.";
