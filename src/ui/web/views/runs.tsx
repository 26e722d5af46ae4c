import type { JSX } from "preact";
import type { RunFigures } from "../../../app/runs/runs.js";
import { count } from "../../../core/format.js";
import { printable } from "../../../core/printable.js";
import { capitalised, turnLength, UNKNOWN } from "../../words/figures.js";
import { notChecked, runVerdict, stallTotals } from "../../words/runs.js";
import { useReport } from "../api.js";
import { ChatLink, When } from "../parts/chat-link.js";
import { Loaded } from "../parts/loaded.js";
import { Heading, Section, Words } from "../parts/section.js";
import { StallList } from "../parts/stall-list.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";

const MOST_STALLS = 20;

export function RunsView(): JSX.Element {
  const [runs, stalls] = [useReport("runs", {}, "beat"), useReport("stalls", {}, "beat")];
  return (
    <Loaded from={stalls}>
      {(report) => {
        const totals = stallTotals(report);
        return (
          <Heading title={capitalised(totals)} note={notChecked(report.coverage)}>
            {report.stalls.length > 0 && (
              <Section
                title="Runs that ended badly"
                note={report.stalls.length > MOST_STALLS && `The latest ${MOST_STALLS}. A shorter range shows others.`}
              >
                <StallList stalls={report.stalls.slice(0, MOST_STALLS)} />
              </Section>
            )}
            <Loaded from={runs}>
              {({ runs }) =>
                runs.length === 0 ? (
                  <p class="empty">
                    A headless run, such as <code>nem run -- claude -p "…"</code>, will be listed here.
                  </p>
                ) : (
                  <RunTable runs={runs} />
                )
              }
            </Loaded>
          </Heading>
        );
      }}
    </Loaded>
  );
}

function RunTable({ runs }: { runs: readonly RunFigures[] }): JSX.Element {
  const columns: (Column<RunFigures> | false)[] = [
    { head: "Started", is: "text", cell: ({ started_at }) => <When at={started_at} /> },
    { head: "Verdict", is: "text", cell: (run) => <Words {...runVerdict(run)} /> },
    runs.some(({ name }) => name) && { head: "Name", is: "text", cell: ({ name }) => name && printable(name) },
    { head: "Chat", is: "main", cell: (run) => <ChatLink of={run} at={run.started_at} /> },
    { head: "Project", is: "text minor", cell: ({ project }) => printable(project) },
    { head: "Took", cell: ({ duration_s }) => turnLength(duration_s) },
    { head: "Usual", is: "minor", cell: ({ usual_s }) => turnLength(usual_s) },
    runs.some(({ cost_usd }) => cost_usd) && {
      head: "Cost",
      is: "minor",
      cell: ({ cost_usd }) => (cost_usd === null ? UNKNOWN : `$${cost_usd.toFixed(2)}`),
    },
    { head: "Commits", is: "minor", cell: ({ commits }) => commits },
  ];
  return (
    <Section title={count(runs.length, "run")}>
      <Table label="Runs" columns={columns} rows={runs} first={30} />
    </Section>
  );
}
