/** From its start up to, and not with, its end. */
export type TimeRange = { readonly startMs: number; readonly endMs: number };

export const ALL_TIME: TimeRange = { startMs: -Infinity, endMs: Infinity };

export function contains(interval: TimeRange, atMs: number): boolean {
  return atMs >= interval.startMs && atMs < interval.endMs;
}

export function overlap(a: TimeRange, b: TimeRange): TimeRange {
  return { startMs: Math.max(a.startMs, b.startMs), endMs: Math.min(a.endMs, b.endMs) };
}
