import type { JSX } from "preact";
import type { Profile } from "../../../app/profile/profile.js";
import type { CauseSplit } from "../../../core/causes/causes.js";
import { causesChart } from "../../charts/shares.js";
import { describeCauseCaveats } from "../../words/causes.js";
import { Figure } from "../parts/figure.js";
import { Section } from "../parts/section.js";

export function CausesSection({ total }: { total: CauseSplit & Pick<Profile["total"], "hooks_outside_s"> }): JSX.Element {
  return (
    <Section title="Where the agent's time went" note={describeCauseCaveats(total)}>
      <Figure chart={causesChart(total)} isHalf />
    </Section>
  );
}
