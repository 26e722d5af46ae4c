import type { JSX } from "preact";
import type { Measure } from "../../../app/compare/compare.js";
import { count } from "../../../core/format.js";
import { COMPARISON_CAVEAT, MEASURE_LABELS, measureFigure } from "../../words/comparison.js";
import { UNKNOWN } from "../../words/figures.js";
import type { Tone } from "../../words/tone.js";
import { param } from "../address.js";
import { useReport } from "../api.js";
import { Choice } from "../parts/choice.js";
import { Loaded } from "../parts/loaded.js";
import { Section, Words } from "../parts/section.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { WhenNear } from "../parts/when-near.js";

const TONES: Readonly<Record<Measure["verdict"], Tone>> = { slower: "bad", faster: "good", unclear: "quiet" };

export function Sides(): JSX.Element {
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
  const answer = useReport("compare", { by: param("compare") }, "never");
  if (answer.error) return <p class="empty">{answer.error.replace(/ Try another --by.*/, "")}</p>;
  return (
    <Loaded from={answer}>
      {({ a, b, measures, warnings }) => {
        const columns: Column<Measure>[] = [
          { head: "Measure", is: "text", cell: ({ name }) => MEASURE_LABELS[name] },
          { head: `A: ${a.name} (${count(a.turns, "turn")})`, cell: (one) => measureFigure(one.name, one.a) },
          { head: `B: ${b.name} (${count(b.turns, "turn")})`, cell: (one) => measureFigure(one.name, one.b) },
          {
            head: "B/A, 95% interval",
            is: "minor",
            cell: ({ ratio, low, high }) =>
              ratio === null
                ? UNKNOWN
                : `×${ratio.toFixed(2)}${low === null || high === null ? "" : ` (${low.toFixed(2)} to ${high.toFixed(2)})`}`,
          },
          { head: "B is", cell: ({ verdict }) => <Words text={verdict} tone={TONES[verdict]} /> },
        ];
        return (
          <>
            <Table label="Comparison" columns={columns} rows={measures} />
            {warnings.map((warning) => (
              <p key={warning} class="doubtful">
                {warning}
              </p>
            ))}
          </>
        );
      }}
    </Loaded>
  );
}
