import { readdirSync, readFileSync } from "node:fs";

/** The README, the changelog and each page of the manual. */
export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
].map((path) => ({ path, text: readFileSync(path, "utf8") }));

export const BLOCK = /^ *```.*\n[\s\S]*?^ *```$/gm;
