import type { JSX } from "preact";
import type { PeriodName } from "../../../app/scope/options.js";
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
  const [target, hasDates] = [readParam("target"), Boolean(readParam("since") ?? readParam("until"))];
  const isClient = clients.includes(target ?? "");
  const pick = (
    label: string,
    name: string,
    choices: readonly string[],
    value: string | null = readParam(name) ?? null,
  ): JSX.Element | null =>
    choices.length > (label === "Client" ? 0 : 1) || value ? (
      <Choice
        key={label}
        label={label}
        name={name}
        value={value ?? ""}
        choices={[["", "All"], ...choices.map((one) => [one, one] as const)]}
      />
    ) : null;
  const date = (label: string, name: string): JSX.Element => (
    <span class="field">
      {label}
      <DateInput
        label={label}
        value={readParam(name) ?? ""}
        onPick={(day) => navigate(linkHere({ period: undefined, [name]: day }))}
      />
    </span>
  );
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
          {date("From", "since")}
          {date("To", "until")}
        </>
      )}
      {pick("Project", "target", projects, isClient ? null : (target ?? null))}
      {pick("Client", "target", clients, isClient ? (target ?? null) : null)}
      {pick("Agent", "source", sources)}
      {FILTER_NAMES.map((name) => pick(TURN_FILTERS[name].label, name, filters[name] ?? []))}
      {Object.values(readSharedParams()).some(Boolean) && <a href={linkHere({ ...NO_RANGE, ...NO_FILTERS })}>Clear</a>}
    </search>
  );
}
