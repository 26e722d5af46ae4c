import type { ChatSoFar } from "./chat-so-far.js";

/** What the turns before a cut leave to those after it. See `tail.ts`. */
export type Head = {
  readonly turns: number;
  readonly intervals: number;
  readonly sessions: number;
  readonly guesses: number;
  readonly subagentsMs: readonly number[];
  readonly firstMs: number | null;
  readonly hookedMs: number | null;
  readonly costUsd: number | null;
  /** The last branch that was named in each repository. */
  readonly branches: readonly (readonly [repository: string | null, branch: string])[];
  readonly version: string | null;
  readonly soFar: ChatSoFar;
  /** Nothing that happens from this moment on can change the head. */
  readonly closedAtMs: number;
  /** How many events the tail had at the cut. */
  readonly tailEvents: number;
};
