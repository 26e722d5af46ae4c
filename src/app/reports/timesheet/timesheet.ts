/** `nem timesheet`: the hours that can be billed, as an entry for each day and project, and as unbroken stretches. */

import { groupBy, type NonEmpty } from "../../../core/collections.js";
import { sum } from "../../../core/statistics.js";
import { iso, seconds } from "../../../core/time/json-units.js";
import { LocalStarts } from "../../../core/timesheet/local-starts.js";
import type { Rounding } from "../../../core/timesheet/rounding.js";
import { roundTogether } from "../../../core/timesheet/rounding.js";
import { TIMESHEET_DEFAULTS, TIMESHEET_SETTINGS } from "../../config/timesheet-settings.js";
import { listClientWarnings } from "../../scope/history.js";
import { readDurationOption } from "../../scope/options.js";
import { defineReport } from "../../scope/report.js";
import { type Describer, loadDescriber } from "./descriptions.js";
import type { OwnedTime } from "./owned-time.js";
import { loadOwnedTime } from "./owned-time.js";

const ROW_KINDS = ["project", "client", "branch"] as const;

/** The columns that entries and stretches share. `branch` is null unless the sheet is by branch. */
type RowLabel = {
  readonly date: string;
  readonly client: string | null;
  readonly project: string;
  readonly branch: string | null;
  readonly description: string;
};

export type TimesheetEntry = RowLabel & { readonly duration_s: number; readonly rounded_s: number };

/** An unbroken stretch of time within a day. Stretches are never rounded, and never overlap. */
export type TimesheetStretch = RowLabel & {
  readonly started_at: string;
  readonly ended_at: string;
  /**
   * Set only on a day when the clocks go back: a local start time at which this stretch overlaps no other on the wall
   * clock.
   */
  readonly local_start: string | null;
};

export type Timesheet = {
  readonly by: (typeof ROW_KINDS)[number];
  readonly count: "attended" | "clock";
  readonly idle_s: number;
  readonly round_s: number | null;
  readonly rounding: Rounding;
  /**
   * `unattended_s` is the time that agents worked with no action by the user nearby. `duration_s` and `rounded_s`
   * include that time only with `--count clock`.
   */
  readonly total: { readonly duration_s: number; readonly rounded_s: number; readonly unattended_s: number };
  readonly entries: readonly TimesheetEntry[];
  readonly stretches: readonly TimesheetStretch[];
  /**
   * How many chat titles, commit subjects and branch names were hidden from the sheet because they mention another
   * client or project.
   */
  readonly withheld: number;
};

export const timesheetReport = defineReport({
  name: "timesheet",
  summary: "Hours that can be billed, by day and project",
  options: { by: { choices: ROW_KINDS, describe: "What each row is. By default, a project" }, ...TIMESHEET_SETTINGS },
  async read(scope, values): Promise<Timesheet> {
    const { by = "project" } = values;
    const settings = scope.store.config.timesheet;
    const count = values.count ?? settings.count ?? TIMESHEET_DEFAULTS.count;
    const rounding = values.rounding ?? settings.rounding ?? TIMESHEET_DEFAULTS.rounding;
    const idleMs = readDurationOption("--idle", values.idle ?? settings.idle) ?? TIMESHEET_DEFAULTS.idleMs;
    // A step of 0 turns rounding off.
    const stepMs = readDurationOption("--round", values.round ?? settings.round) || null;

    for (const warning of listClientWarnings(scope.history)) scope.host.warn(warning);
    const { ofTarget: owned, ofAll } = await loadOwnedTime(scope, idleMs);
    const isBilled = ({ isAttended }: { isAttended: boolean }): boolean => count === "clock" || isAttended;
    const counted = owned.filter(isBilled);
    const describer = await loadDescriber(scope, counted);
    const sheet = new Sheet(by === "branch", describer);
    const entries = sheet.entries(counted, (amountsMs) =>
      stepMs ? roundTogether(amountsMs, stepMs, rounding) : amountsMs,
    );
    return {
      by,
      count,
      idle_s: seconds(idleMs),
      round_s: seconds(stepMs),
      rounding,
      total: {
        duration_s: seconds(sumLengthsMs(counted)),
        rounded_s: seconds(sum(entries.map(({ rounded_s }) => rounded_s * 1000))),
        unattended_s: seconds(sumLengthsMs(owned.filter(({ isAttended, isWait }) => !isAttended && !isWait))),
      },
      entries,
      stretches: sheet.stretches(counted, new LocalStarts(ofAll.filter(isBilled), scope.calendar)),
      withheld: describer.withheld.size,
    };
  },
});

function sumLengthsMs(times: readonly OwnedTime[]): number {
  return sum(times.map(({ startMs, endMs }) => endMs - startMs));
}

class Sheet {
  constructor(
    private readonly hasBranches: boolean,
    private readonly describer: Describer,
  ) {}

  /**
   * Makes one entry for each day and project, or for each branch within those. `round` gets all the entries of one day
   * and project together: it rounds their sum and shares that out, so the total is the same with or without
   * `--by branch`.
   */
  entries(times: readonly OwnedTime[], round: (amountsMs: number[]) => number[]): TimesheetEntry[] {
    const entries: TimesheetEntry[] = [];
    for (const projectDay of groupBy(times, ({ date, project }) => `${date} ${project.name}`).values()) {
      const rows = [...groupBy(projectDay, (time) => this.getShownBranch(time)).values()];
      const roundedMs = round(rows.map(sumLengthsMs));
      for (const [index, row] of rows.entries()) {
        entries.push({
          ...this.labelRow(row),
          duration_s: seconds(sumLengthsMs(row)),
          rounded_s: seconds(roundedMs[index] ?? 0),
        });
      }
    }
    const sortKey = ({ date, client, project, branch }: TimesheetEntry): string =>
      [date, client, project, branch].join("\n");
    return entries.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  }

  stretches(times: readonly OwnedTime[], localStarts: LocalStarts): TimesheetStretch[] {
    const stretches: NonEmpty<OwnedTime>[] = [];
    for (const [index, time] of times.entries()) {
      const last = times[index - 1];
      const continuesLast =
        last?.endMs === time.startMs &&
        last.date === time.date &&
        last.project === time.project &&
        this.getShownBranch(last) === this.getShownBranch(time);
      if (continuesLast) stretches.at(-1)?.push(time);
      else stretches.push([time]);
    }
    return stretches.map((pieces) => ({
      ...this.labelRow(pieces),
      started_at: iso(pieces[0].startMs),
      ended_at: iso(pieces[0].startMs + sumLengthsMs(pieces)),
      local_start: localStarts.find(pieces[0].startMs),
    }));
  }

  private getShownBranch(time: OwnedTime): string | null {
    return this.hasBranches ? this.describer.getShownBranch(time) : null;
  }

  private labelRow(times: NonEmpty<OwnedTime>): RowLabel {
    const [first] = times;
    const { client, project } = first;
    return {
      date: first.date,
      client,
      project: project.name,
      branch: this.getShownBranch(first),
      description: this.describer.describe(times),
    };
  }
}
