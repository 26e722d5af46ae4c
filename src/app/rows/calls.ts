import { iso, seconds } from "../../core/units.js";
import { knownLengthsMs, occurrencesIn } from "../profile/occurrences.js";
import { defineReport } from "../scope/report.js";
import { chatsIn } from "../scope/scope.js";
import type { ChatLabel } from "./chats.js";
import { chatLabel } from "./chats.js";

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
    const named = (await occurrencesIn(scope, chatsIn(scope)))(kind).filter((one) => one.name === name);
    const calls = named.flatMap((one) =>
      knownLengthsMs([one]).map((ms) => ({ ...chatLabel(one.chat), turn_at: iso(one.atMs), duration_s: seconds(ms) })),
    );
    return { calls: calls.sort((a, b) => b.duration_s - a.duration_s).slice(0, MOST_CALLS) };
  },
});
