import { MINUTE_MS } from "../../core/format.js";
import type { Conversation } from "../../core/turns.js";

/** How long `claude -p` waits for background work after its last turn. 0 waits for as long as it takes. */
export const CEILING_VARIABLE = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";
export const DEFAULT_CEILING_MS = 10 * MINUTE_MS;

/** From launch to notification, for the background subagents that finished. */
export function subagentLengthsMs({ tasks }: Conversation): number[] {
  return tasks.flatMap(({ type, start, end }) =>
    type === "subagent" && end?.status === "completed" && end.atMs > start.atMs ? end.atMs - start.atMs : [],
  );
}
