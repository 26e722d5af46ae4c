import { styleText } from "node:util";
import { printable } from "../../../core/printable.js";

/** Where text is going. */
export type Terminal = { readonly width: number; readonly colour: boolean };

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export function paint(terminal: Terminal, style: Style, text: string): string {
  return terminal.colour && text !== "" ? styleText(style, text, { validateStream: false }) : text;
}

/** Breaks plain prose at spaces. A word longer than a line, such as a path, stays whole. */
export function wrap(text: string, width: number, indent = ""): string {
  const lines: string[] = [];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines.join("\n");
}

/** A dim remark under a table or a chart. */
export function remark(terminal: Terminal, text: string): string {
  return paint(terminal, "dim", wrap(text, terminal.width));
}

/** Joins the parts of a screen, leaving out those that are absent. */
export function paragraphs(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** A path as people write it, with `~` for their home folder. */
export function shortenHome(path: string, home: string): string {
  return printable(path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);
}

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
