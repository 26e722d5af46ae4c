const HEIGHTS = "▁▂▃▄▅▆▇█";
const WIDTHS = "▏▎▍▌▋▊▉█";

/** A character for each value. Only zero is a dot, so the least activity still shows. */
export function drawSparkline(values: readonly number[], full: number): string {
  const height = (value: number): string => HEIGHTS.charAt(Math.ceil(Math.min(1, value / full) * HEIGHTS.length) - 1);
  return values.map((value) => (value > 0 ? height(value) : "·")).join("");
}

export function drawBar(value: number, full: number, width: number): string {
  if (!(value > 0)) return "";
  const eighths = Math.max(1, Math.round(Math.min(1, value / full) * width * 8));
  return "█".repeat(Math.floor(eighths / 8)) + WIDTHS.charAt((eighths % 8) - 1);
}

export function largest(values: readonly number[]): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}
