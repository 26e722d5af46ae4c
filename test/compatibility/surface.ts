/** Lists the names that programs are written against, by asking nem what it offers. */

import { laterHistory } from "../../fixtures/released/0.2/history.js";
import { releasedHistory } from "../../fixtures/released/history.js";
import { claude, machine } from "../support/machine.js";
import { released } from "./released.js";

/** The arguments with which a command's JSON is asked for. A command that is not here is given none. */
const JSON_ARGUMENTS = {
  audit: [["logs"]],
  compare: [
    ["--at", "2026-03-13"],
    ["--by", "model", "--between", "sonnet", "opus"],
  ],
  "eta write": [["--state", "working", "--phase", "review", "--from-history"]],
  profile: [[], ["shop-chat"]],
  sql: [["select 1 as one"]],
  timeline: [[], ["api-chat"]],
  watch: [["--once"]],
};

/** A machine with enough history to fill every report. */
export function surfaceMachine() {
  const nem = machine(claude("now", { start: "2026-03-20T11:59:00Z" }).prompt(0).call(1, "Bash"));
  for (const [path, text] of Object.entries({ ...releasedHistory(), ...laterHistory() })) nem.write(path, text);
  nem.write("logs/loop.sh", "claude -p go\n");
  nem.write(
    "nem/config.json",
    JSON.stringify({ ...JSON.parse(released("0.2/config.json")), clients: { Acme: ["shop"] } }),
  );
  return nem;
}

/** `manifest` is the package's, and `library` is what it exports. */
export async function listSurface(nem, manifest, library) {
  await nem.spawn(["run", "--name", "nightly", "--", "sh", "-c", "exit 3"]);
  await nem.text("import logs");
  const names = [
    `bin nem ${manifest.bin.nem}`,
    ...Object.keys(manifest.exports).map((path) => `package ${path}`),
    ...Object.keys(library).map((name) => `library ${name}`),
    ...(await listMcpArguments(nem)),
    ...(await listCsvColumns(nem)),
    ...(await listViewColumns(nem)),
  ];
  for (const [, command] of (await nem.text("--help")).matchAll(/^ +nem (\w+)/gm))
    names.push(...(await listCommandNames(nem, command)));
  return [...new Set(names)].sort();
}

/** The command's flags, their choices and the keys of its JSON, and those of the commands below it. */
async function listCommandNames(nem, command) {
  const names = [`command ${command}`];
  if (command === "completion") return names;
  const flags = await readFlags(nem, command);
  for (const [flag, choices] of flags)
    names.push(`command ${command} ${flag}`, ...choices.map((choice) => `command ${command} ${flag} ${choice}`));
  if (flags.has("--json")) names.push(...(await listJsonKeys(nem, command, flags)));
  const [, members = ""] = (await nem.text(`${command} --help`)).match(/^Commands:\n(.*?)\n\n/ms) ?? [];
  for (const [, member] of members.matchAll(/^ +nem (\w+ \w+)/gm)) names.push(...(await listCommandNames(nem, member)));
  return names;
}

/** Each flag in the command's help, with its choices. */
async function readFlags(nem, command) {
  const entries = (await nem.text(`${command} --help`)).split(/^ +(?:-\w, )?(?=--[a-z])/m).slice(1);
  return new Map(
    entries.map((entry) => {
      const [, choices = ""] = entry.match(/\[choices:([^\]]*)\]/) ?? [];
      return [entry.match(/^--[a-z-]+/)[0], JSON.parse(`[${choices}]`)];
    }),
  );
}

async function listJsonKeys(nem, command, flags) {
  const groupings = (flags.get("--by") ?? []).map((choice) => ["--by", choice]);
  // A comparison needs two groups, which the history does not have of every kind.
  const argumentLists = [...(JSON_ARGUMENTS[command] ?? [[]]), ...(command === "compare" ? [] : groupings)];
  const words = command.split(" ");
  const keys = [];
  for (const args of argumentLists) keys.push(...listKeys(await nem.json([...words, ...args]), `json ${words[0]} `));
  for (const kind of flags.get("--kind") ?? [])
    keys.push(...listKeys(await nem.json([...words, "--kind", kind]), `json ${command} --kind ${kind} `));
  return keys;
}

function listKeys(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => listKeys(item, path));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [`${path}.${key}`, ...listKeys(item, `${path}.${key}`)]);
}

async function listCsvColumns(nem) {
  const kinds = (await readFlags(nem, "export")).get("--kind");
  const formats = (await readFlags(nem, "timesheet")).get("--format");
  const commands = [
    ...kinds.filter((kind) => kind !== "trace").map((kind) => `export --kind ${kind}`),
    ...formats
      .filter((format) => !["timewarrior", "ics", "markdown"].includes(format))
      .map((format) => `timesheet Acme --format ${format}`),
    "calibration --rows -",
  ];
  const names = [];
  for (const command of commands) {
    const [header] = (await nem.text(command)).split(/\r?\n/);
    names.push(...header.split(",").map((column, place) => `csv ${command} ${place} ${column}`));
  }
  return names;
}

async function listViewColumns(nem) {
  const query = `select views.name as view, columns.name as name
    from sqlite_schema as views, pragma_table_info(views.name) as columns
    where views.type = 'view' and views.name glob 'nem_*'`;
  return (await nem.json(["sql", query])).rows.map(({ view, name }) => `view ${view} ${name}`);
}

async function listMcpArguments(nem) {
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
