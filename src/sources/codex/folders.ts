/** A turn's context names its folder, but is written after the turn's start, and by old clients after its prompt. */

import type { EventData } from "../../core/events.js";
import type { Reading, Thread } from "../reading/reading.js";

/** Only a rollout's header names a branch. */
export const WITH_HEADERS_BRANCH = { keepsFirstBranch: true } as const;

/** What can stand between a turn's `begin` and its context. */
const PRELUDE: ReadonlySet<EventData["kind"]> = new Set([
  "prompt",
  "wake",
  "goal",
  "continuation",
  "note",
  "spent",
  "usage",
]);

export function changeFolder(cwd: string | undefined, thread: Thread, file: Reading): void {
  if (cwd === undefined || cwd === file.memory.cwd) return;
  file.memory.cwd = cwd;
  const before = thread.events.findLastIndex(({ data }) => !PRELUDE.has(data.kind));
  if (before < 0) file.revisesEarlierPass = true;
  const position = thread.events[before]?.data.kind === "begin" ? before : before + 1;
  thread.enterFolder(cwd, { ...WITH_HEADERS_BRANCH, position });
}
