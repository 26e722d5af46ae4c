import { printable } from "../../core/printable.js";

export { printable, UNPRINTABLE } from "../../core/printable.js";

/** `printable`, for text that may have several lines. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}
