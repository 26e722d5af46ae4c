import type { JSX } from "preact";
import type { ListedTurn } from "../../../app/rows/turns.js";
import { largest } from "../../render/charts.js";
import { AGENT_TIME_NOTE } from "../../words/causes.js";
import { turnLength } from "../../words/figures.js";
import type { Params } from "../address.js";
import { useReport } from "../api.js";
import { CauseBar, CauseLegend } from "./cause-bar.js";
import { ChatLink, When } from "./chat-link.js";
import { Loaded } from "./loaded.js";
import { Section } from "./section.js";
import type { Column } from "./table.js";
import { Table } from "./table.js";

export function LongestTurns({ within }: { within?: Params }): JSX.Element {
  return (
    <Section title="The longest turns" note={AGENT_TIME_NOTE}>
      <Loaded from={useReport("turns", within)}>
        {({ turns }) => {
          const fullS = largest(turns.map(({ causes }) => causes.agent_s));
          const columns: Column<ListedTurn>[] = [
            { head: "Chat", is: "main", cell: (turn) => <ChatLink of={turn} at={turn.started_at} /> },
            { head: "Project", is: "text minor", cell: ({ project }) => project },
            { head: "Started", is: "text minor", cell: ({ started_at }) => <When at={started_at} /> },
            { head: "Start to end", is: "minor", cell: ({ duration_s }) => turnLength(duration_s) },
            { head: "Agent", cell: ({ causes }) => turnLength(causes.agent_s) },
            { head: "Causes", is: "text bar", cell: ({ causes }) => <CauseBar split={causes} fullS={fullS} /> },
          ];
          const rows = turns.toSorted((a, b) => b.causes.agent_s - a.causes.agent_s);
          return turns.length === 0 ? (
            <p class="empty">No turn began in this range.</p>
          ) : (
            <>
              <CauseLegend of={turns.map(({ causes }) => causes)} />
              <Table label="The longest turns" columns={columns} rows={rows} first={6} />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
