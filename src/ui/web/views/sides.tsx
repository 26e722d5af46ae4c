import type { JSX } from "preact";
import type { Measure } from "../../../app/compare/compare.js";
import { printable } from "../../../core/printable.js";
import { COMPARISON_CAVEAT, MEASURE_COLUMNS, sideSize } from "../../words/comparison.js";
import { readParam } from "../address.js";
import { useReport } from "../api.js";
import { Choice } from "../parts/choice.js";
import { Loaded } from "../parts/loaded.js";
import { Section } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { WhenNear } from "../parts/when-near.js";

const COLUMNS: readonly Column<Measure>[] = [
  MEASURE_COLUMNS.name,
  MEASURE_COLUMNS.a,
  MEASURE_COLUMNS.b,
  { ...MEASURE_COLUMNS.ratio, is: "minor" },
  { ...MEASURE_COLUMNS.interval, is: "minor" },
  MEASURE_COLUMNS.verdict,
];

export function ComparisonSection(): JSX.Element {
  const choice = (
    <Choice
      label="Compare"
      name="compare"
      choices={[
        ["", "Models"],
        ["version", "Versions"],
        ["source", "Agents"],
        ["project", "Projects"],
      ]}
    />
  );
  return (
    <Section title="Is one slower?" note={`The two with the most turns. ${COMPARISON_CAVEAT}`} controls={choice}>
      <WhenNear>
        <Measures />
      </WhenNear>
    </Section>
  );
}

function Measures(): JSX.Element {
  const answer = useReport("compare", { by: readParam("compare") }, "never");
  if (answer.error) return <p class="empty">{answer.error.replace(/ Try another --by.*/, "")}</p>;
  return (
    <Loaded from={answer}>
      {({ a, b, measures, warnings }) => (
        <>
          <p>
            {MEASURE_COLUMNS.a.head}: <b class="verdict">{printable(a.name)}</b>, {sideSize(a)}
          </p>
          <p>
            {MEASURE_COLUMNS.b.head}: <b class="verdict">{printable(b.name)}</b>, {sideSize(b)}
          </p>
          <Table label="Comparison" columns={COLUMNS} rows={measures} />
          {warnings.map((warning) => (
            <p key={warning} class="doubtful">
              {warning}
            </p>
          ))}
        </>
      )}
    </Loaded>
  );
}
