/**
 * The verdict on an unattended run that ended badly, as facts. A new kind of stall is one more member of
 * `StallEvidence` here, and one more case in `ui/shared/findings/stall-evidence.ts`.
 */

import type { EventOf, Obstacle, TaskType } from "../events.js";

/** Why a run did not finish its work. */
export type StallReason =
  | "killed-background"
  | "killed"
  | "hung"
  | "denied"
  | "limit"
  | "budget"
  | "unanswered"
  | "missed"
  | "failed"
  | "unmet";

/** A cause that is finer than a reason, and has a next step of its own. */
type StallCause = Exclude<Obstacle, StallReason> | "sandbox" | "timeout";

/** How a run looked, where that is all that can be added to its reason. */
export type Symptom = "no-reply" | "died-in-tool" | "failed-as-success";

/**
 * The most specific name for a stall: its cause, or else its symptom, or else its reason. `background-shell` is
 * only a note and not a stall, because a shell that was cut off looks just like a dev server that was meant to be left
 * running.
 */
export type StallKind = StallCause | Symptom | StallReason | "background-shell";

/**
 * `quiet` means that the run may still be going. Such a verdict counts only once nothing has been written for a while.
 */
export type Certainty = "confirmed" | "likely" | "quiet";

export type Verdict = {
  readonly kind: StallKind;
  readonly reason: StallReason;
  readonly certainty: Certainty;
  readonly evidence: StallEvidence;
  /**
   * What shows that the run is over. Stronger evidence, such as the exit that `nem run` saw, may replace this later.
   */
  readonly proof?: ProofOfEnd;
  readonly atMs?: number;
  /** When the usage limit that stopped the run is lifted. */
  readonly resetsAtMs?: number;
  /** The hashed labels of the background tasks that the run lost. */
  readonly lostTaskLabels?: readonly (number | undefined)[];
  readonly killMessage?: KillMessage;
};

/** The line that an agent prints when it stops background work that it will wait for no longer. */
export type KillMessage = EventOf<"kill-message">;

/** What an agent's own error says went wrong. `failed` is any error that nem does not know. */
export type ErrorClass = Obstacle | "limit" | "failed";

/** What `nem run --must` can demand of a run. */
export const REQUIREMENTS = ["commit", "change"] as const;
export type Requirement = (typeof REQUIREMENTS)[number];

/** What was seen of a stall. The UI has one sentence for each member of this union. */
export type StallEvidence =
  | { readonly type: "interrupted" }
  | { readonly type: "error"; readonly error: ErrorClass; readonly isBeforeReply: boolean }
  // The run stops with a step still to take.
  | { readonly type: "prompt-without-reply" }
  | { readonly type: "open-question" }
  | { readonly type: "half-a-reply" }
  | { readonly type: "turn-without-end" }
  | { readonly type: "call-without-result"; readonly tool: string }
  | { readonly type: "result-without-reply"; readonly tool: string }
  // The run was refused something, and gave up. `tools` has one entry for each denied call.
  | { readonly type: "all-calls-denied" }
  | { readonly type: "calls-denied"; readonly tools: readonly string[] }
  | { readonly type: "question-refused" }
  // The run ended in good order, but the model gave no answer.
  | { readonly type: "prompt-rejected" }
  | { readonly type: "success-without-request" }
  | { readonly type: "success-in-mid-work" }
  | { readonly type: "success-after-call"; readonly tool: string }
  | { readonly type: "success-without-answer" }
  // The run did not wait for its background work.
  | { readonly type: "unfinished-tasks"; readonly tasks: readonly TaskCount[] }
  | { readonly type: "kill-message"; readonly message: KillMessage }
  | { readonly type: "subagents-lost-at-resume"; readonly subagents: number }
  // What `nem run` saw from outside.
  | { readonly type: "not-started"; readonly isProgramMissing: boolean }
  | { readonly type: "silence"; readonly afterMs: number }
  | { readonly type: "bad-exit"; readonly end: CommandEnd }
  | { readonly type: "wrapper-killed"; readonly runningCommandPid?: number }
  | { readonly type: "remote-wrapper-silent" }
  | { readonly type: "copied-while-running" }
  | { readonly type: "requirement-unmet"; readonly requirement: Requirement }
  | { readonly type: "requirement-unchecked" }
  | {
      readonly type: "overdue";
      readonly job: string;
      readonly everyMs: number;
      readonly lastStartedAtMs: number;
      readonly hasLastEnded: boolean;
    };

type TaskCount = { readonly type: TaskType; readonly count: number };

/** How a command under `nem run` ended. */
export type CommandEnd =
  | { readonly type: "timeout"; readonly afterMs: number }
  | { readonly type: "signal"; readonly signal: string }
  | { readonly type: "exit-status"; readonly code: number };

export type ProofOfEnd =
  | CommandEnd
  | { readonly type: "process-exited" }
  | { readonly type: "command-ended" }
  | { readonly type: "nothing-written" }
  | { readonly type: "later-prompt" }
  | { readonly type: "tasks-killed"; readonly areSeveral: boolean }
  | { readonly type: "own-kill-message"; readonly message: KillMessage }
  | { readonly type: "kill-message-in-other-log" };

/** The ways in which one agent's headless runs differ from the others'. */
export type RunHabits = {
  /** The agent reports an API error as a success. */
  readonly hidesErrors?: true;
  /** A healthy run may end on the result of this tool, with no reply. */
  readonly finalTool?: string;
  /** A headless process takes one prompt, so an interrupt always ends the process. */
  readonly takesOnePrompt?: true;
};

export function makeVerdict(
  reason: StallReason,
  certainty: Certainty,
  evidence: StallEvidence,
  kind: StallKind = reason,
): Verdict {
  return { kind, reason, certainty, evidence };
}

/** Whether the verdict is only a note, which is shown but does not count as a stall. */
export function isNote({ kind }: Pick<Verdict, "kind">): boolean {
  return kind === "background-shell";
}

/**
 * Whether nem cannot tell how the run went: its record merely stops, with nothing to show that the run did, or git could
 * not check `--must`. Such a run counts as a stall, since it is not known to have finished, but nem must not call it dead.
 */
export function isUnclear({ reason, evidence, proof }: Pick<Verdict, "reason" | "evidence" | "proof">): boolean {
  if (evidence.type === "copied-while-running" || evidence.type === "requirement-unchecked") return true;
  return reason === "killed" && proof?.type === "nothing-written";
}
