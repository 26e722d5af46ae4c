import type { Phase } from "../../core/phases.js";

export type Question = {
  readonly prompt?: string;
  readonly phase?: Phase;
  readonly elapsedMs?: number;
  readonly unit?: "turn" | "chat";
};
