import type { RunFigures, Runs } from "../../app/runs/runs.js";
import { count } from "../../core/format.js";
import { groupBy } from "../../core/group-by.js";
import { localTime, turnLength, UNKNOWN } from "../words/figures.js";
import { notChecked, runVerdict } from "../words/runs.js";
import type { Cell } from "./table.js";
import { rest, table, tonedCell } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderRuns({ runs, coverage }: Runs, view: View): string | false {
  const { terminal, calendar, limit } = view;
  if (runs.length === 0)
    return !view.noHistory && wrap(`${view.label} · no run found. ${notChecked(coverage)}`.trim(), terminal.width);
  const tally = [
    ...groupBy(runs, ({ verdict, checked }) => (verdict === "ok" && !checked ? "not checked" : verdict)),
  ].map(([name, own]) => `${own.length} ${name}`);
  const shown = runs.slice(0, limit);
  const rows = table<RunFigures>(
    terminal,
    [
      { head: "Started", cell: ({ started_at }) => localTime(calendar, started_at, "MM-dd HH:mm") },
      { head: "Name", cell: ({ name }) => name ?? "", shrinksTo: 18 },
      { head: "Project", cell: ({ project }) => project, shrinksTo: 7 },
      {
        head: "Chat",
        cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
        fromWidth: shown.some(({ name }) => name) ? 100 : 0,
      },
      { head: "Verdict", cell: (run) => tonedCell(runVerdict(run)) },
      { head: "Took", cell: tookCell, right: true },
      { head: "Usual", cell: ({ usual_s }) => (usual_s === null ? "" : turnLength(usual_s)), right: true },
      { head: "Cost", cell: ({ cost_usd }) => (cost_usd === null ? "" : `$${cost_usd.toFixed(2)}`), right: true },
      { head: "Commits", cell: ({ commits }) => (commits === null ? "" : String(commits)), right: true },
      { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 10, fromWidth: 110 },
    ],
    shown,
  );
  const hasStalls = runs.some(({ confidence, rerun }) => confidence && !rerun);
  return paragraphs(
    paint(terminal, "bold", wrap(`${view.label} · ${count(runs.length, "run")}: ${tally.join(", ")}`, terminal.width)),
    rows + rest(view, runs.length, "earlier run"),
    remark(
      terminal,
      [
        hasStalls && "`nem stalls` gives the evidence, and what to do.",
        notChecked({ ...coverage, running: 0, unchecked: 0 }),
      ]
        .filter(Boolean)
        .join(" "),
    ),
  );
}

/** A length is marked when it is this many times its usual, or that much less. */
const ODD_FACTOR = 3;

function tookCell({ duration_s, usual_s, verdict }: RunFigures): Cell {
  if (duration_s === null) return UNKNOWN;
  const isOdd =
    usual_s !== null &&
    (duration_s > usual_s * ODD_FACTOR || (verdict !== "running" && duration_s < usual_s / ODD_FACTOR));
  return { text: turnLength(duration_s), style: isOdd ? "yellow" : undefined };
}
