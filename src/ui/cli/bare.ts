import { suggestNextStep } from "../../app/next-step.js";
import { withScope } from "../../app/scope/open-scope.js";
import { buildAnswer } from "../../app/scope/report.js";
import { computeStats } from "../../app/stats/stats.js";
import { renderStats, STATS_ROWS } from "../render/stats.js";
import { paint, wrap } from "../render/text.js";
import type { Action } from "./command.js";
import { present } from "./present.js";

/** `nem` with no command: the figures of `nem stats`, and then what to do next. */
export function showStatsAndNextStep({ demo }: { readonly demo: boolean }): Action {
  return (context) =>
    withScope(context, { demo }, async (scope) => {
      const data = await computeStats(scope, "project");
      present(context, {}, await buildAnswer(scope, data), renderStats, STATS_ROWS);
      if (data.total.chats === 0) return;
      const [{ because, command }, terminal] = [await suggestNextStep(scope, data.total), context.terminal()];
      const typed = paint(terminal, "bold", demo ? `${command} --demo` : command);
      context.print(`\n${wrap(`${because}:`, terminal.width)}\n  ${typed}`);
    });
}
