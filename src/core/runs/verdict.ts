import type { EventOf } from "../events.js";

export type StallReason =
  "killed-background" | "killed" | "hung" | "denied" | "limit" | "budget" | "unanswered" | "missed" | "failed";

/**
 * The first four say how a run looked, and a stall that is none of them has its reason here. A `background-shell` is
 * only a note: it looks just like a dev server that was meant to be left.
 */
export type StallKind =
  "killed-background" | "no-reply" | "died-in-tool" | "failed-as-success" | "background-shell" | StallReason;

/** Why a run is a stall. */
export type Verdict = {
  readonly kind: StallKind;
  readonly reason: StallReason;
  /** `quiet` stands only once nothing more has been written for a while, since the run may still be going. */
  readonly certainty: "confirmed" | "likely" | "quiet";
  /** One sentence. What shows that the run is over comes last, after ", and". */
  readonly evidence: string;
  readonly atMs?: number;
  readonly resetsAtMs?: number;
  /** Of the tasks that it lost. */
  readonly labels?: readonly (number | undefined)[];
  readonly message?: EventOf<"kill-message">;
};

export type RunHabits = {
  /** Its headless runs report an API error as a success. */
  readonly hidesErrors?: true;
  /** A healthy run may end on the result of this tool, with no reply. */
  readonly finalTool?: string;
  /** A headless process takes one prompt, so an interrupt always ends it. */
  readonly takesOnePrompt?: true;
};

/** What a verdict needs to know of the agent. */
export type AgentTraits = { readonly label: string; readonly runs?: RunHabits };

export function makeVerdict(
  reason: StallReason,
  certainty: Verdict["certainty"],
  evidence: string,
  kind: StallKind = reason,
): Verdict {
  return { kind, reason, certainty, evidence };
}

/** The same evidence, with another proof that the run is over. */
export function withProof(evidence: string, proof: string): string {
  return `${evidence.replace(/(?:, and [^,]*)?\.$/, "")}, and ${proof}.`;
}
