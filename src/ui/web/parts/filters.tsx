/** The bar with the date range and the filters, which is shown above every view except a chat's page. */

import type { JSX } from "preact";
import type { PeriodName } from "../../../app/scope/date-range.js";
import { FILTER_NAMES, TURN_FILTERS } from "../../../core/filters.js";
import { linkHere, NO_FILTERS, NO_RANGE, navigate, readParam, readSharedParams } from "../state/address.js";
import { useAbout } from "../state/page.js";
import { Choice, DateInput } from "./controls.js";

const PERIOD_NAMES = {
  today: "Today",
  yesterday: "Yesterday",
  "this-week": "This week",
  "last-week": "Last week",
  "this-month": "This month",
  "last-month": "Last month",
} satisfies Record<PeriodName, string>;

export function Filters({ hasRange }: { hasRange: boolean }): JSX.Element {
  const { projects, clients, sources, filters } = useAbout();
  const target = readParam("target") ?? "";
  const isClient = clients.includes(target);
  const hasDates = Boolean(readParam("since") ?? readParam("until"));
  return (
    <search class="controls filters">
      {hasRange && (
        <>
          <Choice
            label="Range"
            name="period"
            also={NO_RANGE}
            value={hasDates ? "Dates" : undefined}
            choices={[["", "All time"], ...Object.entries(PERIOD_NAMES)]}
          />
          <DateFilter label="From" name="since" />
          <DateFilter label="To" name="until" />
        </>
      )}
      <Filter label="Project" name="target" choices={projects} value={isClient ? "" : target} />
      <Filter label="Client" name="target" choices={clients} value={isClient ? target : ""} fewestChoices={1} />
      <Filter label="Agent" name="source" choices={sources} />
      {FILTER_NAMES.map((name) => (
        <Filter key={name} label={TURN_FILTERS[name].label} name={name} choices={filters[name] ?? []} />
      ))}
      {Object.values(readSharedParams()).some(Boolean) && <a href={linkHere({ ...NO_RANGE, ...NO_FILTERS })}>Clear</a>}
    </search>
  );
}

type FilterProps = {
  readonly label: string;
  readonly name: string;
  readonly choices: readonly string[];
  readonly value?: string;
  /** The filter is hidden if it has fewer choices than this and is not set, since it could not narrow anything. */
  readonly fewestChoices?: number;
};

function Filter({
  label,
  name,
  choices,
  value = readParam(name) ?? "",
  fewestChoices = 2,
}: FilterProps): JSX.Element | null {
  if (choices.length < fewestChoices && !value) return null;
  return (
    <Choice
      label={label}
      name={name}
      value={value}
      choices={[["", "All"], ...choices.map((one) => [one, one] as const)]}
    />
  );
}

function DateFilter({ label, name }: { label: string; name: string }): JSX.Element {
  return (
    <span class="field">
      {label}
      <DateInput
        label={label}
        value={readParam(name) ?? ""}
        onPick={(day) => navigate(linkHere({ period: undefined, [name]: day }))}
      />
    </span>
  );
}
