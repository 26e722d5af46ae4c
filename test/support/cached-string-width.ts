/**
 * Stands in for the string-width that yargs uses, and gives that package's own answers. yargs lays out a command's help
 * on every run, and measuring the same lines again took about 8% of the time of each command in these tests.
 */

import { createRequire } from "node:module";

const yargsPath = createRequire(import.meta.url).resolve("yargs");
const { default: measure } = await import(createRequire(yargsPath).resolve("string-width"));

const widths = new Map();

export default function stringWidth(text) {
  if (!widths.has(text)) widths.set(text, measure(text));
  return widths.get(text);
}
