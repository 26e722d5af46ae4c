import type { JSX } from "preact";
import type { Calibration } from "../../../app/calibration/calibration.js";
import { formatWindow } from "../../../core/format.js";
import { reliabilityChart } from "../../charts/reliability.js";
import { roughly, turnLength } from "../../words/figures.js";
import { SCORE_COLUMNS, SCORE_KEY, verdictSentence } from "../../words/forecasts.js";
import { linkHere, NO_RANGE } from "../address.js";
import { useReport } from "../api.js";
import { Figure } from "../parts/figure.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";

export function ForecastsView(): JSX.Element {
  const next = useReport("estimate", NO_RANGE, "never");
  return (
    <>
      <Loaded from={next}>
        {({ p10_s, p50_s, p90_s, basis }) => (
          <Heading
            title={
              p10_s === null || p50_s === null || p90_s === null
                ? "Your next turn: unknown"
                : `Your next turn: typically ${roughly(p50_s)}, 8 times in 10 within ${formatWindow(p10_s * 1000, p90_s * 1000)}`
            }
            note={`Basis: ${basis}.`}
          />
        )}
      </Loaded>
      {/* The replay is asked for second, so that the forecast need not wait for it. */}
      {(next.data ?? next.error) && <TrackRecord />}
    </>
  );
}

type Named = Calibration["total"] & { readonly key: string; readonly link?: string };

function Scores({ label, rows }: { label: string; rows: readonly Named[] }): JSX.Element {
  const columns: Column<Named>[] = [
    { head: label, is: "main", cell: ({ key, link }) => (link ? <a href={link}>{key}</a> : key) },
    ...SCORE_COLUMNS.map(([head, cell]) => ({ head, cell })),
  ];
  return <Table label={label} columns={columns} rows={rows.filter(({ forecasts }) => forecasts > 0)} first={8} />;
}

function TrackRecord(): JSX.Element {
  return (
    <Loaded
      from={useReport("calibration", {}, "never")}
      waiting="Replaying your history, to see how the forecasts would have fared…"
    >
      {(report) => {
        const { start, mid_turn, by_project, by_elapsed, guesses } = report;
        const etas = report.etas.filter(({ written }) => written > 0);
        if (report.total.forecasts === 0) return <p class="empty">{verdictSentence(report)}</p>;
        const moments = by_elapsed.flatMap((one) =>
          one.key === "0" ? [] : { ...one, key: `after ${turnLength(Number(one.key))}` },
        );
        return (
          <>
            <Section title={verdictSentence(report)} note={SCORE_KEY}>
              <div class="pair">
                <Figure chart={reliabilityChart(report)} />
                <div>
                  <Scores
                    label="Moment"
                    rows={[{ ...start, key: "At the start" }, { ...mid_turn, key: "Mid-turn" }, ...moments]}
                  />
                </div>
              </div>
            </Section>
            <div class="pair">
              {guesses.map(({ model, says_s, takes_s, history, raw, together }) => (
                <Section
                  key={model}
                  title={`${model ?? "Your agent"} says ${roughly(says_s)} when it takes ${roughly(takes_s)}`}
                  note="Skill here is against history alone."
                >
                  <Scores
                    label={`With ${model ?? "its"} guesses`}
                    rows={[
                      { ...history, key: "History alone", skill: null },
                      { ...raw, key: "The raw guess", coverage: null, skill: null },
                      { ...together, key: "Both together" },
                    ]}
                  />
                </Section>
              ))}
              <Section title="By project">
                <Scores
                  label="Project"
                  rows={by_project.map((one) => ({ ...one, link: linkHere({ target: one.key }) }))}
                />
              </Section>
              {etas.length > 0 && (
                <Section title="Written windows">
                  <ul class="rows">
                    {etas.map(({ basis, held, scored, early, late }) => (
                      <li key={basis}>
                        {basis}: {held} of {scored} held, {early} ended earlier and {late} later.
                      </li>
                    ))}
                  </ul>
                </Section>
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
