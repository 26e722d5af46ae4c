import { iso, seconds } from "../../core/units.js";
import { listTimedSteps } from "../../store/report-queries.js";
import { defineReport } from "../scope/report.js";
import { deriveDetailsAndSelect } from "../scope/scope.js";
import { type ChatLabel, createChatLabeller } from "./chats.js";

/** `turn_at` is the start of its turn. */
export type SlowCall = ChatLabel & { readonly turn_at: string; readonly duration_s: number };

const MOST_CALLS = 50;

export const callsReport = defineReport({
  name: "calls",
  summary: "The slowest runs of one command, tool, hook or subagent",
  options: {
    kind: { required: true, choices: ["command", "tool", "hook", "subagent"], describe: "A list of the profile" },
    name: { required: true, describe: "A row of that list" },
  },
  async read(scope, { kind, name }): Promise<{ readonly calls: readonly SlowCall[] }> {
    const label = createChatLabeller(scope);
    const runs = await listTimedSteps(scope.store.db, await deriveDetailsAndSelect(scope), kind, [name]);
    const calls = runs.flatMap((run) =>
      run.lengthMs === null ? [] : { ...label(run), turn_at: iso(run.turnAtMs), duration_s: seconds(run.lengthMs) },
    );
    return { calls: calls.sort((a, b) => b.duration_s - a.duration_s).slice(0, MOST_CALLS) };
  },
});
