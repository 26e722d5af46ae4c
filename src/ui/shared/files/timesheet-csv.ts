/** A timesheet as CSV: nem's own columns, and those that Toggl, Clockify and Harvest import. */

import {
  EMAIL_ADDRESS,
  TIMESHEET_DEFAULTS,
  TIMESHEET_SETTINGS,
  type TimesheetSettings,
} from "../../../app/config/timesheet-settings.js";
import type { Timesheet, TimesheetStretch } from "../../../app/reports/timesheet/timesheet.js";
import type { FlatRow } from "../../../app/scope/report.js";
import type { Option } from "../../../app/use-case.js";
import { Calendar } from "../../../core/time/calendar.js";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/durations.js";
import { iso } from "../../../core/time/json-units.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import { formatClockLength, snapToGrid, toDecimalHours } from "../labels/timesheet.js";

export type CsvTable = { readonly columns: readonly string[]; readonly rows: readonly FlatRow[] };

export function plainTable({ entries }: Timesheet): CsvTable {
  return {
    columns: ["date", "client", "project", "branch", "hours", "exact_hours", "rounded_s", "duration_s", "description"],
    rows: entries.map((entry) => ({
      ...entry,
      hours: toDecimalHours(entry.rounded_s),
      exact_hours: toDecimalHours(entry.duration_s),
    })),
  };
}

export function togglTable({ stretches }: Timesheet, calendar: Calendar, settings: TimesheetSettings): CsvTable {
  const { email } = requireSettings("Toggl", settings, ["email"]);
  return buildCsvTable(
    "Email,Client,Project,Description,Start date,Start time,Duration",
    toLocalRows(stretches, SECOND_MS, calendar).map(({ client, project, description, labelStart, lengthMs }) => [
      email,
      client,
      project,
      description,
      labelStart("yyyy-MM-dd"),
      labelStart("HH:mm:ss"),
      formatClockLength(lengthMs, "hh:mm:ss"),
    ]),
  );
}

export function clockifyStepMs(settings: TimesheetSettings): number {
  return settings["duration-format"] === "hh:mm:ss" ? SECOND_MS : MINUTE_MS;
}

export function clockifyTable({ stretches }: Timesheet, calendar: Calendar, settings: TimesheetSettings): CsvTable {
  const given = requireSettings("Clockify", settings, ["email", "date-format", "time-format", "duration-format"]);
  const durationFormat = given["duration-format"];
  const datePattern = given["date-format"].replace("DD", "dd").replace("YYYY", "yyyy");
  const seconds = durationFormat === "hh:mm:ss" ? ":ss" : "";
  const timePattern = given["time-format"] === "12h" ? `h:mm${seconds} a` : `HH:mm${seconds}`;
  return buildCsvTable(
    "Project,Client,Description,Email,Start Date,Start Time,Duration (h)",
    toLocalRows(stretches, clockifyStepMs(settings), calendar).map(
      ({ client, project, description, labelStart, lengthMs }) => [
        project,
        client,
        description,
        given.email,
        labelStart(datePattern),
        labelStart(timePattern),
        durationFormat === "decimal" ? toDecimalHours(lengthMs / 1000) : formatClockLength(lengthMs, durationFormat),
      ],
    ),
  );
}

export function harvestTable({ entries }: Timesheet, _: Calendar, settings: TimesheetSettings): CsvTable {
  const person = requireSettings("Harvest", settings, ["first-name", "last-name"]);
  const billed = entries.filter(({ rounded_s }) => toDecimalHours(rounded_s) > 0);
  const withoutClient = new Set(billed.filter(({ client }) => client === null).map(({ project }) => project));
  if (withoutClient.size > 0)
    throw new Failure(
      `Harvest needs a client for ${[...withoutClient].join(", ")}. Name one with \`nem config clients.NAME PROJECT…\`, or give a client as the target.`,
    );
  return buildCsvTable(
    "Date,Client,Project,Task,Notes,Hours,First name,Last name",
    billed.map(({ date, client, project, description, rounded_s }) => [
      date,
      client,
      project,
      settings.task ?? TIMESHEET_DEFAULTS.task,
      description,
      toDecimalHours(rounded_s),
      person["first-name"],
      person["last-name"],
    ]),
  );
}

type LocalRow = TimesheetStretch & { readonly lengthMs: number; readonly labelStart: (pattern: string) => string };

/**
 * The calendar for formatting the local times that `moveToClockFace` encodes as UTC. UTC has no daylight saving, so
 * they are printed unchanged.
 */
const CLOCK_FACE = new Calendar("UTC");

/** Turns stretches into a local start and a length, both rounded to `stepMs`. */
function toLocalRows(stretches: readonly TimesheetStretch[], stepMs: number, calendar: Calendar): LocalRow[] {
  return snapToGrid(stretches.map(moveToClockFace), stepMs).map(({ startMs, endMs, ...stretch }) => ({
    ...stretch,
    lengthMs: endMs - startMs,
    labelStart: (pattern) => (stretch.local_start === null ? calendar : CLOCK_FACE).label(startMs, pattern),
  }));
}

/**
 * Moves a stretch to its `local_start`, if it has one, and encodes that local time as if it were UTC. `local_start` is
 * set on a day when the clocks go back: an hour repeats then, so the true local times of stretches could overlap.
 */
function moveToClockFace(stretch: TimesheetStretch): TimesheetStretch {
  const { date, local_start, started_at, ended_at } = stretch;
  if (local_start === null) return stretch;
  if (!local_start.startsWith(date))
    throw new Failure(
      `the clocks went back on ${date}, and its time of over 24 hours does not fit into local times. ` +
        "Use --format csv for that day, and --since or --until for the rest.",
    );
  const startMs = Date.parse(`${local_start}Z`);
  return {
    ...stretch,
    started_at: iso(startMs),
    ended_at: iso(startMs + Date.parse(ended_at) - Date.parse(started_at)),
  };
}

function buildCsvTable(header: string, rows: readonly (readonly FlatRow[string][])[]): CsvTable {
  const columns = header.split(",");
  return {
    columns,
    rows: rows.map((cells) => Object.fromEntries(columns.map((column, at) => [column, cells[at] ?? null]))),
  };
}

type WithSettings<Name extends keyof TimesheetSettings> = { [Own in Name]: NonNullable<TimesheetSettings[Own]> };

/** Checks the settings that a service needs. The error names all the missing ones, so that one retry is enough. */
function requireSettings<Name extends keyof TimesheetSettings>(
  service: string,
  settings: TimesheetSettings,
  names: readonly Name[],
): WithSettings<Name> {
  const missing = names.filter((name) => !settings[name]?.trim());
  const isComplete = (given: TimesheetSettings): given is TimesheetSettings & WithSettings<Name> =>
    names.every((name) => given[name]?.trim());
  if (!isComplete(settings)) {
    const flags = missing.map((name) => {
      const option: Option = TIMESHEET_SETTINGS[name];
      return `--${name}${option.choices ? ` (${option.choices.join(" | ")})` : ""}`;
    });
    const commands = missing.map((name) => `\`nem config ${name.replace("-", "_")} VALUE\``);
    throw new UsageError(
      `${service} needs ${flags.join(", ")}, as in your account there. To set this once: ${commands.join(", ")}.`,
    );
  }
  // Only the form of the address is checked, so a misspelt but well-formed one still passes. A wrong address costs
  // money: Toggl adds a paying user for each address that it does not know.
  if (names.some((name) => name === "email") && !EMAIL_ADDRESS.test(settings.email ?? ""))
    throw new UsageError(`--email (${settings.email}) is not an email address`);
  return settings;
}
