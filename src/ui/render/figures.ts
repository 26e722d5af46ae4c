import type { Calendar } from "../../core/calendar.js";
import { count, formatHours, formatTurn } from "../../core/format.js";
import { remark } from "./text.js";
import type { View } from "./view.js";

export const UNKNOWN = "-";

export function hours(seconds: number): string {
  return formatHours(seconds * 1000);
}

export function turnLength(seconds: number | null): string {
  return seconds === null ? UNKNOWN : formatTurn(seconds * 1000);
}

export function localTime(calendar: Calendar, iso: string | null, pattern?: string): string {
  return iso === null ? UNKNOWN : calendar.label(Date.parse(iso), pattern);
}

/** The line under a list that was cut, with its line break. Empty if nothing was. */
export function rest(
  { terminal, limit }: Pick<View, "terminal" | "limit">,
  rows: number,
  noun: string,
  plural?: string,
): string {
  return rows > limit ? `\n${remark(terminal, `… and ${count(rows - limit, noun, plural)}: add --all`)}` : "";
}
