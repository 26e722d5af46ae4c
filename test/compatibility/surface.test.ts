/** What programs are written against. A name may be added, with `vitest -u`, and a released one is never taken away. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { releasedHistory } from "../../fixtures/released/history.js";
import * as library from "../../src/index.js";
import { claude, machine } from "../support/machine.js";
import { released } from "./released.js";

const JSON_COMMANDS = [
  "import",
  "stats",
  "timeline api-chat",
  "timeline",
  "estimate",
  "calibration",
  "report",
  "stalls",
  "audit logs",
  "watch --once",
  "eta write --state working --phase review --from-history",
  "eta show",
  "doctor",
];

function keysOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, path));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [`${path}.${key}`, ...keysOf(item, `${path}.${key}`)]);
}

async function mcpTools(nem) {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const input = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const { stdout } = await nem.spawn("mcp", { input: input.join("") });
  return JSON.parse(stdout.trim().split("\n").at(-1)).result.tools.flatMap(({ name, inputSchema }) =>
    Object.entries(inputSchema.properties).flatMap(([argument, schema]) =>
      (schema.anyOf ?? [schema]).map(
        ({ type }) => `mcp ${name} ${argument} ${type}${inputSchema.required?.includes(argument) ? "" : "?"}`,
      ),
    ),
  );
}

async function surface() {
  const nem = machine(claude("now", { start: "2026-03-20T11:59:00Z" }).prompt(0).call(1, "Bash"));
  for (const [path, text] of Object.entries(releasedHistory())) nem.write(path, text);
  nem.write("logs/loop.sh", "claude -p go\n");
  const { bin, exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const names = [
    `bin nem ${bin.nem}`,
    ...Object.keys(exports).map((path) => `package ${path}`),
    ...Object.keys(library).map((name) => `library ${name}`),
    ...(await mcpTools(nem)),
  ];
  const commands = [...(await nem.text("--help")).matchAll(/^ +nem (\w+)/gm)].map(([, command]) => command);
  for (const command of [...commands, "eta write", "eta show"]) {
    const help = await nem.text(`${command} --help`);
    const flags = command === "completion" ? [] : help.match(/(?<=^ +(?:-\w, )?)--[a-z-]+/gm);
    names.push(`command ${command}`, ...flags.map((flag) => `command ${command} ${flag}`));
  }
  for (const command of JSON_COMMANDS) names.push(...keysOf(await nem.json(command), `json ${command.split(" ")[0]} `));
  const tables = ["turns", "phases", "chats", "events", "etas"].map((kind) => `export --kind ${kind}`);
  for (const command of [...tables, "calibration --rows -"]) {
    const [header] = (await nem.text(command)).split("\r\n");
    names.push(...header.split(",").map((column, place) => `csv ${command} ${place} ${column}`));
  }
  return [...new Set(names)].sort();
}

test("the public surface holds every released name, and changes only on purpose", async () => {
  const names = await surface();
  await expect(`${names.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
  expect(names).toEqual(expect.arrayContaining(released("surface.txt").trim().split("\n")));
});
