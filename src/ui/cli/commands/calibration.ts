import {
  type Calibration,
  calibrationReport,
  FORECAST_COLUMNS,
  type GuessScore,
  type KeyedScore,
} from "../../../app/forecasts/calibration/calibration.js";
import { percent } from "../../../core/numbers.js";
import { selectColumn } from "../../shared/columns.js";
import { csvChunks } from "../../shared/files/csv.js";
import {
  elapsedScores,
  etaColumns,
  GUESS_SKILL_NOTE,
  guessScores,
  guessSentence,
  overallScores,
  SCORE_KEY,
  scoreColumns,
  verdictSentence,
} from "../../shared/labels/calibration.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { noteHiddenRows, renderTable } from "../terminal/table.js";
import { drawBar, paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(calibrationReport, {
  options: { rows: { describe: "Write every forecast to this CSV file" }, ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem calibration": "Do the 80% windows hold for you?",
    "nem calibration --rows forecasts.csv": "Check them yourself",
  },
  async run(context, args) {
    const [limit, write] = [readLimit(args) ?? 5, await openOutput(context, args.rows)];
    const answer = await calibrationReport.run(context, { ...args, rows: args.rows !== undefined });
    const { rows, ...data } = answer.data;
    if (rows) await write(csvChunks(FORECAST_COLUMNS, rows));
    if (args.rows !== "-") present(context, args, { ...answer, data }, renderCalibration, limit);
  },
});

export function renderCalibration(report: Calibration, view: View): string {
  const { terminal } = view;
  const verdict = paint(terminal, "bold", wrap(verdictSentence(report), terminal.width));
  const etas = report.etas.some(({ written }) => written > 0) && renderTable(terminal, etaColumns(report), report.etas);
  if (report.total.forecasts === 0) return paragraphs(verdict, etas);
  const lines: Line[] = [
    ...scoreLines(overallScores(report)),
    ...scoreLines(elapsedScores(report), INDENT),
    { name: "By source" },
    ...scoreLines(report.by_source, INDENT),
    { name: "By project" },
    ...scoreLines(report.by_project.slice(0, view.limit), INDENT),
  ];
  return paragraphs(
    verdict,
    scoreTable(lines, report, view) + noteHiddenRows(view, report.by_project.length, "more project"),
    reliabilityChart(report, view),
    etas,
    ...report.guesses.slice(0, view.limit).map((guess) => guessTable(guess, report, view)),
    remark(terminal, SCORE_KEY),
  );
}

/** A line with no score is a heading. */
type Line = { readonly name: string; readonly score?: KeyedScore };

const INDENT = "  ";

function scoreLines(scores: readonly KeyedScore[], indent = ""): Line[] {
  return scores.map((score) => ({ name: indent + score.key, score }));
}

function scoreTable(lines: readonly Line[], report: Calibration, { terminal }: View): string {
  const figures = scoreColumns(report).map((column) => selectColumn(column, ({ score }: Line) => score));
  return renderTable<Line>(terminal, [{ head: "", cell: ({ name }) => name, shrinksTo: 14 }, ...figures], lines);
}

function reliabilityChart({ reliability }: Calibration, { terminal }: View): string {
  const width = Math.min(50, terminal.width - 24);
  return renderTable<Calibration["reliability"][number]>(
    terminal,
    [
      { head: "Promised", cell: ({ promised }) => percent(promised), right: true },
      { head: "Came true", cell: ({ actual }) => percent(actual), right: true },
      {
        head: "│ marks the promise",
        cell: ({ promised, actual }) => {
          const [drawn, mark] = [drawBar(actual, 1, width).padEnd(width), Math.round(promised * width)];
          return { text: `${drawn.slice(0, mark)}│${drawn.slice(mark + 1)}`.trimEnd(), style: "cyan" };
        },
      },
    ],
    reliability,
  );
}

function guessTable(guess: GuessScore, report: Calibration, view: View): string {
  const caption = wrap(`${guessSentence(guess)} ${GUESS_SKILL_NOTE}`, view.terminal.width);
  return `${caption}\n${scoreTable(scoreLines(guessScores(guess)), report, view)}`;
}
