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

/** The agent's time by cause. It fills its place if it is `fullS` long. */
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

export function CauseLegend({ of }: { of: readonly CauseSplit[] }): JSX.Element {
  return (
    <Legend
      of={CAUSE_LABELS.filter(([key]) => of.some((split) => split[key] > 0)).map(([key, label]) => [
        label,
        causeColour(key),
      ])}
    />
  );
}
