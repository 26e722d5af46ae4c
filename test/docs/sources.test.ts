import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SOURCES } from "../../src/sources/index.js";

const PAGE = "docs/sources.md";
const DETAILS = ["causes", "interrupts", "questions", "subagents", "permissions", "branch", "title"];
const VERIFIED = { run: "running it", files: "its files", docs: "its docs alone" };

const agents = SOURCES.filter(({ name }) => name !== "table").toSorted((a, b) => a.name.localeCompare(b.name));
const code = (words) => [...new Set(words)].map((word) => `\`${word}\``).join(", ");
const yes = (isSo) => (isSo ? "yes" : "");

function whereItLooks({ name, label, places }) {
  const asked = [];
  const variables = new Proxy({}, { get: (_, variable) => void asked.push(variable) });
  const paths = places({ home: "/no-home", cwd: "/", variables }).map(({ path }) => path.replace("/no-home", "~"));
  return [code([name]), label, code(paths), code(asked.filter((variable) => !/^XDG_|APPDATA$/.test(variable)))];
}

function whatItGives({ name, gives, setup, runs, verified }) {
  return [code([name]), ...DETAILS.map((one) => yes(gives.includes(one))), yes(setup), yes(runs), VERIFIED[verified]];
}

function tableOf(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |\n`;
  return rows
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width)),
    )
    .map(line)
    .join("");
}

// After a change to a source, `npx vitest run test/docs -u` writes the page's tables anew.
test.runIf(process.platform === "linux")("the manual's tables of sources are what the sources say", async () => {
  const headings = DETAILS.map((one) => one[0].toUpperCase() + one.slice(1));
  const tables = [
    [["`--source`", "Agent", "Place on Linux", "Moved by"], ...agents.map(whereItLooks)],
    [["Source", ...headings, "Hooks", "Stalls", "Verified by"], ...agents.map(whatItGives)],
  ];
  const page = readFileSync(PAGE, "utf8").replace(/^(?:\|.*\n)+/gm, (old) =>
    tables[0] ? tableOf(tables.shift()) : old,
  );
  await expect(page).toMatchFileSnapshot(`../../${PAGE}`);
});
