/** The agent's time by cause: as a chart, as a stacked bar for a table's row, and as a legend. */

import type { JSX } from "preact";
import type { Profile } from "../../../app/reports/profile/profile.js";
import type { CauseSplit } from "../../../core/causes/causes.js";
import { causesChart } from "../../shared/charts/bars.js";
import { causeColour } from "../../shared/colours.js";
import { CAUSE_LABELS, describeCauseCaveats, listCauseShares } from "../../shared/labels/causes.js";
import { Figure, Legend } from "../parts/figure.js";
import { Section } from "../parts/headings.js";

export function CausesSection({
  total,
}: {
  total: CauseSplit & Pick<Profile["total"], "hooks_outside_s">;
}): JSX.Element {
  return (
    <Section title="Where the agent's time went" note={describeCauseCaveats(total)}>
      <Figure chart={causesChart(total)} isHalf />
    </Section>
  );
}

/** A stacked bar of the agent's time by cause. `fullS` is the agent time, in seconds, that fills the whole width. */
export function CauseBar({ split, fullS }: { split: CauseSplit; fullS: number }): JSX.Element {
  const shares = listCauseShares(split);
  const words = shares.map(({ label, time }) => `${label} ${time}`).join(", ");
  return (
    <span
      class="causes"
      role="img"
      aria-label={words || "No agent time"}
      title={words}
      style={{ width: `${(100 * split.agent_s) / (fullS || 1)}%` }}
    >
      {CAUSE_LABELS.map(
        ([key]) =>
          split[key] > 0 && <i key={key} style={{ flexGrow: split[key] * 1000, background: causeColour(key) }} />,
      )}
    </span>
  );
}

/** Names only the causes that took time in one of the splits. */
export function CauseLegend({ of: splits }: { of: readonly CauseSplit[] }): JSX.Element {
  const used = CAUSE_LABELS.filter(([key]) => splits.some((split) => split[key] > 0));
  return <Legend of={used.map(([key, label]) => [label, causeColour(key)])} />;
}
