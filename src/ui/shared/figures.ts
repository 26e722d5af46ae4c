import { percent } from "../../core/numbers.js";
import type { Calendar } from "../../core/time/calendar.js";
import { formatCall, formatHours, formatTurn, MINUTE_MS } from "../../core/time/durations.js";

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

/** A window spans a factor of ten or more, so a forecast in exact seconds would be false precision. */
export function roughLength(seconds: number): string {
  const stepMs =
    seconds < 10
      ? 1000
      : seconds < 55
        ? 5000
        : seconds < 180
          ? MINUTE_MS / 2
          : seconds < 3600
            ? MINUTE_MS
            : 10 * MINUTE_MS;
  return turnLength((Math.max(1, Math.round((seconds * 1000) / stepMs)) * stepMs) / 1000);
}

export function callLength(seconds: number | null): string {
  return seconds === null ? UNKNOWN : formatCall(seconds * 1000);
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A share that is there at all does not read as 0%. */
export function formatShare(share: number): string {
  return share < 0.005 ? "<1%" : percent(share);
}

export type Tone = "good" | "doubtful" | "bad" | "busy" | "quiet";

/** Some words, and how they are meant. */
export type Toned = { readonly text: string; readonly tone?: Tone };
