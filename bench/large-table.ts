/**
 * Measures `import`, `timesheet` and `report` on a table of a million rows. Their CPU times are given in yardsticks, so
 * that the budgets hold on a slow machine and on a fast one.
 */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../fixtures/random.js";
import { groupBy } from "../src/core/collections.js";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../src/core/time/durations.js";
import { iso } from "../src/core/time/json-units.js";
import { compare, report } from "./figures.js";
import { type Home, NEM } from "./home.js";

const ROWS = 1_000_000;
const TURNS_PER_CHAT = 125;
const CHATS_PER_DAY = 4;
const PROJECTS = 12;
const FIRST_DAY_MS = Date.UTC(2023, 0, 2);

/** What a repeated `report` took in version 0.2.0, in yardsticks. Measure it again if the table or the yardstick changes. */
const RELEASED_REPORT = 7.5;

export function measureLargeTable(home: Home): void {
  console.log("\nA table of a million rows");
  const table = join(home.path, "table.csv");
  writeFileSync(table, generateTable(ROWS));
  report("import", home.usage(["import", table]).mib, "MiB", 400);

  // The first report also replays the forecasts, and saves them.
  report("first report", home.time([...NEM, "report", "--out", "-"]), "s");
  report("timesheet", home.time([...NEM, "timesheet"]), "s");
  const compareWithYardstick = (limit: number | undefined, command: string, ...flags: string[]): void =>
    compare(
      `${command} ÷ yardstick`,
      limit,
      3,
      () => home.usage([command, ...flags]).cpuS,
      () => measureYardstickCpuS(table),
    );
  compareWithYardstick(RELEASED_REPORT / 2, "report", "--out", "-");
  compareWithYardstick(undefined, "timesheet");
  report("timesheet", home.usage(["timesheet"]).mib, "MiB", 400);
  report("timesheet --json", home.usage(["timesheet", "--json"]).mib, "MiB", 400);
}

/** Prompts and replies of 4,000 chats over nearly three years. A day's chats overlap, and some last past midnight. */
function generateTable(rows: number): string {
  const random = new Random(1);
  const lines = ["chat,role,timestamp,project"];
  for (let chat = 0; chat < rows / 2 / TURNS_PER_CHAT; chat++) {
    const project = `project-${random.below(PROJECTS)}`;
    let atMs = FIRST_DAY_MS + Math.floor(chat / CHATS_PER_DAY) * DAY_MS + (8 + 12 * random.next()) * HOUR_MS;
    for (let turn = 0; turn < TURNS_PER_CHAT; turn++) {
      lines.push(`chat-${chat},user,${iso(atMs)},${project}`);
      atMs += random.around(25 * SECOND_MS, 1);
      lines.push(`chat-${chat},assistant,${iso(atMs)},${project}`);
      atMs += random.around(50 * SECOND_MS, 1);
    }
  }
  return `${lines.join("\n")}\n`;
}

/** Times a fixed job that is like a report's work and runs none of it: parsing, sorting and grouping the table's rows. */
function measureYardstickCpuS(table: string): number {
  const before = process.cpuUsage();
  const rows = readFileSync(table, "utf8")
    .split("\n")
    .slice(1, -1)
    .map((line) => {
      const [chat, role, timestamp = "", project] = line.split(",");
      return { chat, role, atMs: Date.parse(timestamp), project };
    });
  rows.sort((a, b) => a.atMs - b.atMs);
  for (const chatRows of groupBy(rows, ({ chat }) => chat).values()) JSON.parse(JSON.stringify(chatRows));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}
