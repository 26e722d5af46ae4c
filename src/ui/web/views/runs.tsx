/** The Runs view: the unattended runs in the range, and the stalls among them. */

import type { JSX } from "preact";
import type { RunFigures } from "../../../app/runs/runs.js";
import { count } from "../../../core/numbers.js";
import { PROJECT_COLUMN, STARTED_COLUMN } from "../../shared/columns.js";
import { capitalise } from "../../shared/formatting.js";
import { describeUnchecked, RUN_COLUMNS, stallTotals } from "../../shared/labels/runs.js";
import { ChatLink, whenColumn } from "../parts/chat-link.js";
import { Heading, Section } from "../parts/headings.js";
import { Loaded } from "../parts/loaded.js";
import { StallList } from "../parts/stall-list.js";
import type { Column } from "../parts/table.js";
import { Table } from "../parts/table.js";
import { useReport } from "../state/reports.js";

const MOST_STALLS = 20;

export function RunsView(): JSX.Element {
  const runs = useReport("runs", {}, "beat");
  const stalls = useReport("stalls", {}, "beat");
  return (
    <Loaded from={stalls}>
      {(report) => {
        const totals = stallTotals(report);
        return (
          <Heading title={capitalise(totals)} note={describeUnchecked(report.coverage)}>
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
  const columns: Column<RunFigures>[] = [
    whenColumn(STARTED_COLUMN),
    RUN_COLUMNS.verdict,
    RUN_COLUMNS.name,
    { head: "Chat", is: "main", cell: (run) => <ChatLink of={run} at={run.started_at} /> },
    { ...PROJECT_COLUMN, is: "minor" },
    RUN_COLUMNS.took,
    { ...RUN_COLUMNS.usual, is: "minor" },
    { ...RUN_COLUMNS.cost, is: "minor" },
    { ...RUN_COLUMNS.commits, is: "minor" },
  ];
  return (
    <Section title={count(runs.length, "run")}>
      <Table label="Runs" columns={columns} rows={runs} first={30} />
    </Section>
  );
}
