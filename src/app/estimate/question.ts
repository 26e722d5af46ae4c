import type { Phase } from "../../core/phases.js";

export type EstimateQuestion = {
  readonly prompt?: string;
  /** Prompts that are to follow it, one turn after another. */
  readonly queued?: readonly string[];
  readonly phase?: Phase;
  readonly elapsedMs?: number;
  readonly guessMs?: number;
  readonly withinMs?: number;
  readonly unit?: "turn" | "chat" | "pr";
};
