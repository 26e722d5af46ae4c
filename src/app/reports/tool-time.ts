/**
 * Adds up the time of tools: how long their calls ran, less any known wait for approval. Parallel calls each count in
 * full.
 */

import { iso, seconds } from "../../core/time/json-units.js";
import { loadToolUse, type StepKind, type StepTotals, sumTimedSteps } from "../../store/queries/details.js";
import { deriveDetailsAndSelect, type Scope, toSelection } from "../scope/scope.js";
import { type KeyedFigures, summariseTurnLengths } from "../scope/tally.js";

/** Adds up the timed steps of one kind, such as tools or hooks, by name. The largest total comes first. */
export type SumTimings = (kind: StepKind, options?: { readonly byProject: boolean }) => Promise<StepTotals[]>;

/**
 * Brings the scope's timings up to date, and gives the function that sums them. As in agent time, no step adds more
 * than the work cap.
 */
export async function prepareTimingSums(scope: Scope): Promise<SumTimings> {
  const selection = await deriveDetailsAndSelect(scope);
  return (kind, options) => sumTimedSteps(scope.store.db, selection, { kind, capMs: scope.caps.workCapMs, ...options });
}

/** The rows of `stats --by tool`. In these rows, the figures for turns and messages count the tool's calls instead. */
export async function listToolFigures(scope: Scope): Promise<KeyedFigures[]> {
  const sumTimings = await prepareTimingSums(scope);
  const uses = await loadToolUse(scope.store.db, toSelection(scope));
  return (await sumTimings("tool")).map(({ name, runs, totalMs, lengthsMs }) => {
    const { chats = 0, firstMs = 0, lastMs = 0 } = uses.get(name) ?? {};
    return {
      key: name,
      active_s: seconds(totalMs),
      agent_s: seconds(totalMs),
      human_s: 0,
      clock_s: null,
      wall_s: seconds(lastMs - firstMs),
      sessions: null,
      messages: runs,
      first: iso(firstMs),
      last: iso(lastMs),
      chats,
      turns: runs,
      ...summariseTurnLengths(lengthsMs),
    };
  });
}
