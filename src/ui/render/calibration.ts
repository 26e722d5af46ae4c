import {
  type Calibration,
  type EtaScore,
  FEWEST_TO_JUDGE,
  type KeyedScore,
} from "../../app/calibration/calibration.js";
import type { GuessScore } from "../../app/calibration/guess-scores.js";
import { count, grouped, percent } from "../../core/format.js";
import { roughly, turnLength, UNKNOWN } from "../words/figures.js";
import { verdictSentence } from "../words/forecasts.js";
import { bar } from "./charts.js";
import { rest, table } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderCalibration(report: Calibration, view: View): string {
  const { terminal } = view;
  const verdict = paint(terminal, "bold", wrap(verdictSentence(report), terminal.width));
  const etas = report.etas.some(({ written }) => written > 0) && etaTable(report.etas, view);
  if (report.total.forecasts === 0) return paragraphs(verdict, etas);
  const heading = (key: string): Line => ({ key });
  const indented = (scores: readonly KeyedScore[]): Line[] =>
    scores.map((score) => ({ ...score, key: `  ${score.key}` }));
  const elapsed = report.by_elapsed.filter(({ key }) => key !== "0");
  const lines: Line[] = [
    { key: "At the start", ...report.start },
    { key: "Mid-turn", ...report.mid_turn },
    ...indented(elapsed.map((score) => ({ ...score, key: `after ${turnLength(Number(score.key))}` }))),
    heading("By source"),
    ...indented(report.by_source),
    heading("By project"),
    ...indented(report.by_project.slice(0, view.limit)),
  ];
  return paragraphs(
    verdict,
    scoreTable(lines, view) + rest(view, report.by_project.length, "more project"),
    reliabilityChart(report, view),
    etas,
    ...report.guesses.slice(0, view.limit).map((score) => guessTable(score, view)),
    remark(
      terminal,
      "Error: half of the turns were within this factor of the typical time. Skill: how much less the loss is than " +
        "with plain quantiles of your past turns. Each forecast saw only what had happened by its moment.",
    ),
  );
}

type Line = { readonly key: string } & Partial<KeyedScore>;

function scoreTable(lines: readonly Line[], { terminal }: View): string {
  const shown = (value: number | null | undefined, text: (value: number) => string): string =>
    value === undefined ? "" : value === null ? UNKNOWN : text(value);
  return table<Line>(
    terminal,
    [
      { head: "", cell: ({ key }) => key, shrinksTo: 14 },
      { head: "Forecasts", cell: ({ forecasts }) => shown(forecasts, grouped), right: true },
      { head: "Held", cell: ({ coverage }) => shown(coverage, percent), right: true },
      {
        head: "Error",
        cell: ({ error_factor }) => shown(error_factor, (factor) => `×${factor.toFixed(1)}`),
        right: true,
      },
      {
        head: "Skill",
        cell: ({ skill }) => shown(skill, (share) => `${share > 0 ? "+" : ""}${percent(share)}`),
        right: true,
      },
      {
        head: "",
        cell: ({ forecasts = Infinity }) => ({ text: forecasts < FEWEST_TO_JUDGE ? "too few" : "", style: "dim" }),
      },
    ],
    lines,
  );
}

function reliabilityChart({ reliability }: Calibration, { terminal }: View): string {
  const width = Math.min(50, terminal.width - 24);
  return table<Calibration["reliability"][number]>(
    terminal,
    [
      { head: "Promised", cell: ({ promised }) => percent(promised), right: true },
      { head: "Came true", cell: ({ actual }) => percent(actual), right: true },
      {
        head: "│ marks the promise",
        cell: ({ promised, actual }) => {
          const [drawn, mark] = [bar(actual, 1, width).padEnd(width), Math.round(promised * width)];
          return { text: `${drawn.slice(0, mark)}│${drawn.slice(mark + 1)}`.trimEnd(), style: "cyan" };
        },
      },
    ],
    reliability,
  );
}

function etaTable(etas: readonly EtaScore[], { terminal }: View): string {
  const share = (part: number, { scored }: EtaScore): string => (scored > 0 ? percent(part / scored) : UNKNOWN);
  return table<EtaScore>(
    terminal,
    [
      { head: "ETAs", cell: ({ basis }) => basis },
      { head: "Written", cell: ({ written }) => grouped(written), right: true },
      { head: "Scored", cell: ({ scored }) => grouped(scored), right: true },
      { head: "Held", cell: (eta) => share(eta.held, eta), right: true },
      { head: "Needed sooner", cell: (eta) => share(eta.early, eta), right: true },
      { head: "Later", cell: (eta) => share(eta.late, eta), right: true },
      { head: "", cell: ({ scored }) => ({ text: scored < FEWEST_TO_JUDGE ? "too few" : "", style: "dim" }) },
    ],
    etas,
  );
}

function guessTable({ model, guesses, says_s, takes_s, history, raw, together }: GuessScore, view: View): string {
  const says = `${model ?? "Your agent"} says ${roughly(says_s)} when it takes ${roughly(takes_s)}, in ${count(guesses, "guess", "guesses")}.`;
  const lines = [
    { key: "History alone", ...history },
    { key: "The raw guess", ...raw },
    { key: "Both together", ...together },
  ];
  return `${wrap(`${says} Skill here is against history alone.`, view.terminal.width)}\n${scoreTable(lines, view)}`;
}
