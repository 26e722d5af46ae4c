import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { TIMESHEET_SETTINGS } from "../../../app/timesheet/settings.js";
import type { Option } from "../../../app/use-case.js";
import { MINUTE_MS } from "../../../core/format.js";
import type { TimesheetFormatName } from "../../render/timesheet/formats.js";
import type { Params } from "../address.js";
import { readSharedParams, withParams } from "../address.js";
import { Section } from "../parts/section.js";
import type { Fetched } from "../request.js";
import { request } from "../request.js";

const FILES = {
  csv: ["CSV", "csv"],
  markdown: ["Markdown", "md"],
  ics: ["Calendar", "ics"],
  toggl: ["Toggl", "toggl.csv"],
  clockify: ["Clockify", "clockify.csv"],
  harvest: ["Harvest", "harvest.csv"],
  timewarrior: ["Timewarrior", "json"],
} satisfies Record<TimesheetFormatName, [label: string, extension: string]>;

const TRACKER_SETTINGS = [
  "email",
  "date-format",
  "time-format",
  "duration-format",
  "first-name",
  "last-name",
  "task",
] as const;

export function Downloads({ settings, name }: { settings: Params; name: string }): JSX.Element {
  const [result, setResult] = useState<Fetched<Blob>>({});
  const download = async (format: string, extension: string): Promise<void> => {
    const answer = await request(
      withParams("/api/timesheet", {
        ...readSharedParams(),
        ...settings,
        ...Object.fromEntries(TRACKER_SETTINGS.map((one) => [one, localStorage.getItem(one)])),
        format,
      }),
      (response) => response.blob(),
    );
    setResult(answer);
    if (!answer.data) return;
    const href = URL.createObjectURL(answer.data);
    Object.assign(document.createElement("a"), { href, download: `${name}.${extension}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), MINUTE_MS);
  };
  return (
    <Section title="Download" note="For an invoice or a time tracker.">
      <div class="controls">
        {Object.entries(FILES).map(([format, [label = "", extension = ""]]) => (
          <button key={format} type="button" onClick={() => download(format, extension)}>
            {label}
          </button>
        ))}
      </div>
      <details open={Boolean(result.error) || undefined}>
        <summary>Settings for Toggl, Clockify and Harvest</summary>
        {TRACKER_SETTINGS.map((one) => (
          <Setting key={one} name={one} option={TIMESHEET_SETTINGS[one]} />
        ))}
        <p>This browser keeps them. One that is left empty comes from the config.</p>
      </details>
      <p class={result.error ? "bad" : undefined} role="status">
        {result.error ?? result.warnings}
      </p>
    </Section>
  );
}

function Setting({ name, option: { choices, describe } }: { name: string; option: Option }): JSX.Element {
  const kept = localStorage.getItem(name) ?? "";
  const keep = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    localStorage.setItem(name, currentTarget.value);
  return (
    <label for={name} title={describe}>
      {name}
      {choices ? (
        <select id={name} value={kept} onChange={keep}>
          {["", ...choices].map((one) => (
            <option key={one}>{one}</option>
          ))}
        </select>
      ) : (
        <input id={name} value={kept} placeholder={describe} onInput={keep} />
      )}
    </label>
  );
}
