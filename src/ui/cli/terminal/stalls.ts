import type { Stall, Stalls, WaitCeilingFigures } from "../../../app/runs/stalls.js";
import { count, groupThousands } from "../../../core/numbers.js";
import { formatTurn } from "../../../core/time/durations.js";
import { localTime, turnLength } from "../../shared/figures.js";
import { describeLoss, describeUnchecked, stallName, stallTotals } from "../../shared/labels/runs.js";
import { noteHiddenRows } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderStalls(report: Stalls, view: View): string | false {
  if (view.noHistory && report.coverage.runs + report.stalls.length === 0) return false;
  const { stalls, notes, ceiling } = report;
  const { terminal, limit } = view;
  const advice = new Map(
    stalls.map(({ reason, advice }) => [reason, wrap(`${reason}: ${advice}`, terminal.width, "  ")]),
  );
  const list = (rows: readonly Stall[], noun: string): string =>
    rows
      .slice(0, limit)
      .map((stall) => entry(stall, view))
      .join("\n") + noteHiddenRows(view, rows.length, `earlier ${noun}`);
  return paragraphs(
    paint(terminal, "bold", wrap(`${view.label} · ${stallTotals(report)}`, terminal.width)),
    wrap(describeUnchecked(report.coverage), terminal.width),
    stalls.length > 0 && list(stalls, "stall"),
    stalls.length > 0 && [paint(terminal, "bold", "What to do"), ...advice.values()].join("\n"),
    notes.length > 0 &&
      [
        paint(terminal, "bold", "Notes"),
        remark(terminal, `These look just like a dev server left running, and are no stalls. ${notes[0]?.advice}`),
        list(notes, "note"),
      ].join("\n"),
    ceiling.subagents > 0 && wrap(ceilingSentence(ceiling), terminal.width),
  );
}

function entry(stall: Stall, view: View): string {
  const { terminal, calendar } = view;
  const when = stall.at === null ? "time unknown" : localTime(calendar, stall.at);
  const what = paint(terminal, stall.kind === "background-shell" ? "dim" : "red", stallName(stall));
  const where = [
    stall.name,
    stall.project,
    stall.chat && view.shortId(stall.chat),
    stall.title,
    describeLoss(stall),
    stall.resets_at && `resets ${localTime(calendar, stall.resets_at)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  const details = [where, stall.evidence].map((line) => wrap(line, terminal.width, "  "));
  return [`${when.padEnd(16)}  ${what} (${stall.confidence})`, ...details].join("\n");
}

export function ceilingSentence({
  subagents,
  p50_s,
  p90_s,
  default_ms,
  over_default,
  covering_ms,
}: WaitCeilingFigures): string {
  const spread = subagents >= 10 ? `, and 1 in 10 over ${turnLength(p90_s)}` : "";
  const usual = `Your ${count(subagents, "finished background subagent")} typically took ${turnLength(p50_s)}${spread}.`;
  const limit = `the ${formatTurn(default_ms)} that \`claude -p\` waits by default`;
  if (over_default === 0) return `${usual} None outlasted ${limit}.`;
  const covering = `A ceiling of ${formatTurn(covering_ms ?? 0)} (${covering_ms} ms) would have covered them all.`;
  return `${usual} ${groupThousands(over_default)} outlasted ${limit}. ${covering}`;
}

const MOST_BRIEFLY = 3;

/** A line for each of the latest stalls, under another report. */
export function renderLatestStalls(stalls: readonly Stall[], view: View): string | false {
  const { terminal, calendar } = view;
  const lines = stalls.slice(0, MOST_BRIEFLY).map(({ at, reason, name, project, chat }) => {
    const when = at === null ? "time unknown" : localTime(calendar, at);
    return wrap(
      [when, reason, name, project, chat && view.shortId(chat)].filter(Boolean).join(" · "),
      terminal.width,
      "  ",
    );
  });
  return (
    stalls.length > 0 &&
    [`${paint(terminal, "red", count(stalls.length, "stall"))}: see \`nem stalls\``, ...lines].join("\n")
  );
}
