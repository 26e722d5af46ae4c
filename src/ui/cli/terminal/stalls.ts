/** Renders stalls in the terminal: the output of `nem stalls`, and the short list of stalls under other reports. */

import type { Stall, Stalls, WaitCeilingFigures } from "../../../app/runs/stalls.js";
import { count, groupThousands } from "../../../core/numbers.js";
import { formatTurn } from "../../../core/time/durations.js";
import { localTime, turnLength } from "../../shared/formatting.js";
import { describeLoss, describeUnchecked, stallName, stallTotals } from "../../shared/labels/runs.js";
import { noteHiddenRows } from "./table.js";
import { headline, paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderStalls(report: Stalls, view: View): string | false {
  const { stalls, notes, coverage, ceiling } = report;
  if (view.noHistory && coverage.runs === 0 && stalls.length === 0) return false;
  const { terminal } = view;
  return paragraphs(
    headline(terminal, `${view.label} · ${stallTotals(report)}`),
    wrap(describeUnchecked(coverage), terminal.width),
    stalls.length > 0 && renderList(stalls, "earlier stall", view),
    stalls.length > 0 && renderAdvice(stalls, view),
    notes.length > 0 && renderNotes(notes, view),
    ceiling.subagents > 0 && wrap(ceilingSentence(ceiling), terminal.width),
  );
}

/**
 * Prints one piece of advice for each stall reason. If stalls with the same reason have different advice, that of the
 * oldest is shown.
 */
function renderAdvice(stalls: readonly Stall[], { terminal }: View): string {
  const adviceByReason = new Map(stalls.map(({ reason, advice }) => [reason, advice]));
  const lines = [...adviceByReason].map(([reason, advice]) => wrap(`${reason}: ${advice}`, terminal.width, "  "));
  return [paint(terminal, "bold", "What to do"), ...lines].join("\n");
}

function renderNotes(notes: readonly Stall[], view: View): string {
  const { terminal } = view;
  return [
    paint(terminal, "bold", "Notes"),
    remark(terminal, `These look just like a dev server left running, and are no stalls. ${notes[0]?.advice}`),
    renderList(notes, "earlier note", view),
  ].join("\n");
}

/** Lists stalls up to the row limit. `hiddenNoun` is the noun in the last line, as in "… and 3 earlier stalls". */
function renderList(stalls: readonly Stall[], hiddenNoun: string, view: View): string {
  const entries = stalls.slice(0, view.limit).map((stall) => renderEntry(stall, view));
  return entries.join("\n") + noteHiddenRows(view, stalls.length, hiddenNoun);
}

function renderEntry(stall: Stall, view: View): string {
  const { terminal, calendar } = view;
  const name = paint(terminal, stall.kind === "background-shell" ? "dim" : "red", stallName(stall));
  const details = [
    stall.name,
    stall.project,
    stall.chat && view.shortId(stall.chat),
    stall.title,
    describeLoss(stall),
    stall.resets_at && `resets ${localTime(calendar, stall.resets_at)}`,
  ];
  return [
    `${formatTime(stall, view).padEnd(16)}  ${name} (${stall.confidence})`,
    wrap(details.filter(Boolean).join(" · "), terminal.width, "  "),
    wrap(stall.evidence, terminal.width, "  "),
  ].join("\n");
}

function formatTime({ at }: Stall, { calendar }: View): string {
  return at === null ? "time unknown" : localTime(calendar, at);
}

/** The 90th percentile ("1 in 10") is left out with fewer subagents than this, since it would mean nothing. */
const FEWEST_FOR_P90 = 10;

/** Compares the lengths of the user's background subagents with the default wait ceiling. */
export function ceilingSentence(figures: WaitCeilingFigures): string {
  const { subagents, p50_s, p90_s, default_ms, over_default, covering_ms } = figures;
  const spread = subagents >= FEWEST_FOR_P90 ? `, and 1 in 10 over ${turnLength(p90_s)}` : "";
  const usual = `Your ${count(subagents, "finished background subagent")} typically took ${turnLength(p50_s)}${spread}.`;
  const ceiling = `the ${formatTurn(default_ms)} that \`claude -p\` waits by default`;
  if (over_default === 0) return `${usual} None outlasted ${ceiling}.`;
  const covering = `A ceiling of ${formatTurn(covering_ms ?? 0)} (${covering_ms} ms) would have covered them all.`;
  return `${usual} ${groupThousands(over_default)} outlasted ${ceiling}. ${covering}`;
}

const MOST_LATEST_STALLS = 3;

/** Renders a line for each of the latest stalls, for the end of another report. */
export function renderLatestStalls(stalls: readonly Stall[], view: View): string | false {
  if (stalls.length === 0) return false;
  const { terminal } = view;
  const lines = stalls.slice(0, MOST_LATEST_STALLS).map((stall) => {
    const { reason, name, project, chat } = stall;
    const details = [formatTime(stall, view), reason, name, project, chat && view.shortId(chat)];
    return wrap(details.filter(Boolean).join(" · "), terminal.width, "  ");
  });
  return [`${paint(terminal, "red", count(stalls.length, "stall"))}: see \`nem stalls\``, ...lines].join("\n");
}
