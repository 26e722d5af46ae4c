/** A command that takes over a second goes on as a process, and its output comes with the calls that poll it. */

import { contentText, name } from "../../core/fields.js";
import { findCommitsAndPrs, seek, detectGitIntent, stopSeeking } from "../git-output.js";
import type { Rollout } from "./rollout.js";
import type { ToolUse } from "./scripts.js";

export function seekMade(uses: readonly ToolUse[], polled: string | undefined, ref: number, rollout: Rollout): void {
  const { memory } = rollout;
  const sought = uses.flatMap(({ input }) => detectGitIntent(input) ?? name(memory[`committing ${polled}`]) ?? []);
  seek(memory, ref, name(sought.join(" ")));
  if (polled !== undefined) delete memory[`committing ${polled}`];
}

/** `running` has the processes in which the call goes on. */
export function readMade(output: unknown, running: readonly string[], ref: number, rollout: Rollout): void {
  const sought = stopSeeking(rollout.memory, ref);
  if (sought === undefined) return;
  // Old clients and scripts print a command's output inside JSON.
  const printed = contentText(output).replace(/"output": ?"|(?:\\r)?\\n/g, "\n");
  for (const made of findCommitsAndPrs(printed, sought)) rollout.add(made, JSON.stringify(made));
  for (const process of running) rollout.memory[`committing ${process}`] = sought;
}
