import type { TimesheetStretch, Timesheet } from "../../app/timesheet/timesheet.js";
import { format, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../core/format.js";
import type { TimeRange } from "../../core/time-range.js";

/** Four places keep a column's sum within seconds of the total. */
export function decimalHours(seconds: number): number {
  return Number((seconds / 3600).toFixed(4));
}

export function clockLength(lengthMs: number, style: "h:mm" | "hh:mm:ss" = "h:mm"): string {
  const two = (amount: number): string => String(Math.floor(amount)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(lengthMs / HOUR_MS), two((lengthMs % HOUR_MS) / MINUTE_MS)];
  return style === "h:mm"
    ? `${hours}:${minutes}`
    : `${two(hours)}:${minutes}:${two((lengthMs % MINUTE_MS) / SECOND_MS)}`;
}

/** For a format that knows nothing finer than a step. Both ends move alike, so neighbours still meet and never overlap. */
export function snapToGrid(stretches: readonly TimesheetStretch[], stepMs: number): (TimesheetStretch & TimeRange)[] {
  const snapped = (time: string): number => Math.round(Date.parse(time) / stepMs) * stepMs;
  return stretches
    .map((stretch) => ({ ...stretch, startMs: snapped(stretch.started_at), endMs: snapped(stretch.ended_at) }))
    .filter(({ startMs, endMs }) => endMs > startMs);
}

/** `up to 15m`, `to the nearest 15m`. */
export function describeRounding({ rounding, round_s }: Timesheet): string {
  return `${rounding === "nearest" ? "to the nearest" : `${rounding} to`} ${format((round_s ?? 0) * 1000)}`;
}

/** The total, and then what it leaves out. */
export function totalSentences(sheet: Timesheet): string[] {
  const { duration_s, rounded_s, unattended_s } = sheet.total;
  const length = (seconds: number): string => clockLength(Math.round(seconds / 60) * MINUTE_MS);
  const rounded = sheet.round_s
    ? `, from ${length(duration_s)} with each day's entries rounded ${describeRounding(sheet)}`
    : "";
  const [alone, idle] = [length(unattended_s), format(sheet.idle_s * 1000)];
  const unattended =
    unattended_s === 0
      ? "Agents did no unattended work beside this."
      : sheet.count === "clock"
        ? `Agents worked ${alone} of that unattended.`
        : `Agents worked another ${alone} unattended (idle after ${idle}): --count clock adds it.`;
  return [
    `Total ${length(rounded_s)} (${(rounded_s / 3600).toFixed(2)} h)${rounded}.`,
    unattended,
    "Time away from agents, such as meetings or editing by hand, is not seen.",
  ];
}
