import { groupBy, type NonEmpty } from "../../../core/collections.js";
import { sum } from "../../../core/statistics.js";
import { iso, seconds } from "../../../core/time/figures.js";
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

const ROWS = ["project", "client", "branch"] as const;

/** `branch` is null unless the sheet is by branch. */
type Work = {
  readonly date: string;
  readonly client: string | null;
  readonly project: string;
  readonly branch: string | null;
  readonly description: string;
};

export type TimesheetEntry = Work & { readonly duration_s: number; readonly rounded_s: number };

/** Unbroken time within a day. It is never rounded, and overlaps no other. */
export type TimesheetStretch = Work & {
  readonly started_at: string;
  readonly ended_at: string;
  /** Only on a day when the clocks go back: a local start at which it overlaps no other on the clock's face either. */
  readonly local_start: string | null;
};

export type Timesheet = {
  readonly by: (typeof ROWS)[number];
  readonly count: "attended" | "clock";
  readonly idle_s: number;
  readonly round_s: number | null;
  readonly rounding: Rounding;
  /** `unattended_s` is agents' work with no action near it. It is part of the other two only on the clock. */
  readonly total: { readonly duration_s: number; readonly rounded_s: number; readonly unattended_s: number };
  readonly entries: readonly TimesheetEntry[];
  readonly stretches: readonly TimesheetStretch[];
  /** How many titles, subjects and branches were left out, for naming another client or project. */
  readonly withheld: number;
};

export const timesheetReport = defineReport({
  name: "timesheet",
  summary: "Hours that can be billed, by day and project",
  options: { by: { choices: ROWS, describe: "What each row is. By default, a project" }, ...TIMESHEET_SETTINGS },
  async read(scope, values): Promise<Timesheet> {
    const [{ by = "project" }, settings] = [values, scope.store.config.timesheet];
    const count = values.count ?? settings.count ?? TIMESHEET_DEFAULTS.count;
    const rounding = values.rounding ?? settings.rounding ?? TIMESHEET_DEFAULTS.rounding;
    const idleMs = readDurationOption("--idle", values.idle ?? settings.idle) ?? TIMESHEET_DEFAULTS.idleMs;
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
        duration_s: seconds(lengthMs(counted)),
        rounded_s: seconds(sum(entries.map(({ rounded_s }) => rounded_s * 1000))),
        unattended_s: seconds(lengthMs(owned.filter(({ isAttended, isWait }) => !isAttended && !isWait))),
      },
      entries,
      stretches: sheet.stretches(counted, new LocalStarts(ofAll.filter(isBilled), scope.calendar)),
      withheld: describer.withheld.size,
    };
  },
});

function lengthMs(times: readonly OwnedTime[]): number {
  return sum(times.map(({ startMs, endMs }) => endMs - startMs));
}

class Sheet {
  constructor(
    private readonly hasBranches: boolean,
    private readonly describer: Describer,
  ) {}

  /** A day's time on a project is rounded as one, so that the total is the same whatever the rows. */
  entries(times: readonly OwnedTime[], round: (amountsMs: number[]) => number[]): TimesheetEntry[] {
    const entries = [...groupBy(times, ({ date, project }) => `${date} ${project.name}`).values()].flatMap((day) => {
      const rows = [...groupBy(day, (time) => this.branchOf(time)).values()];
      const roundedMs = round(rows.map(lengthMs));
      return rows.map((own, index) => ({
        ...this.workOf(own),
        duration_s: seconds(lengthMs(own)),
        rounded_s: seconds(roundedMs[index] ?? 0),
      }));
    });
    const orderOf = ({ date, client, project, branch }: TimesheetEntry): string =>
      [date, client, project, branch].join("\n");
    return entries.sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1));
  }

  stretches(times: readonly OwnedTime[], localStarts: LocalStarts): TimesheetStretch[] {
    const runs: NonEmpty<OwnedTime>[] = [];
    for (const [index, time] of times.entries()) {
      const last = times[index - 1];
      const goesOn =
        last?.endMs === time.startMs &&
        last.date === time.date &&
        last.project === time.project &&
        this.branchOf(last) === this.branchOf(time);
      if (goesOn) runs.at(-1)?.push(time);
      else runs.push([time]);
    }
    return runs.map((own) => ({
      ...this.workOf(own),
      started_at: iso(own[0].startMs),
      ended_at: iso(own[0].startMs + lengthMs(own)),
      local_start: localStarts.find(own[0].startMs),
    }));
  }

  private branchOf(time: OwnedTime): string | null {
    return this.hasBranches ? this.describer.branchOf(time) : null;
  }

  private workOf(times: NonEmpty<OwnedTime>): Work {
    const [first] = times;
    const { client, project } = first;
    return {
      date: first.date,
      client,
      project: project.name,
      branch: this.branchOf(first),
      description: this.describer.describe(times),
    };
  }
}
