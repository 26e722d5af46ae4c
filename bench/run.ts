/**
 * npm run bench -- [FOLDER] [--large] [--live] [--table] [--ccusage PROGRAM] [--release NEM.CJS]
 *
 * Measures nem beside ccusage and bare Node, on a copy of FOLDER's transcripts or on 1.8 GB of made-up ones.
 * --large adds one 600 MB file and a history of 100,000 turns, which needs 25 GB of disk.
 * --table measures only `import`, `timesheet` and `report` on a table of a million rows.
 * --live measures only the hooks and the follower, and --release sets their CPU time against another build's.
 */

import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ClaudeTranscript } from "../fixtures/builders/claude.js";
import { addForecast, computeProgress } from "../src/app/live/chat-status.js";
import { loadForecasterAt } from "../src/app/trained-forecaster.js";
import { loadChat } from "../src/store/archive/load-chats.js";
import { openDb, storePath } from "../src/store/open.js";
import { compare, median, report } from "./figures.js";
import { measureFollower } from "./follower.js";
import { Home, NEM } from "./home.js";
import { measureLargeTable } from "./large-table.js";

const options = {
  large: { type: "boolean" },
  live: { type: "boolean" },
  table: { type: "boolean" },
  ccusage: { type: "string" },
  release: { type: "string" },
} as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [folder] = positionals;

const scratch = mkdtempSync(join(tmpdir(), "nem-bench-"));
try {
  await main();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

async function main(): Promise<void> {
  if (!values.live) measureLargeTable(new Home(join(scratch, "table")));
  if (values.table) return;

  const home = new Home(join(scratch, "usual"));
  if (folder) home.copy(folder);
  else home.generate(10_000);
  await measureFollower(home, values.release && resolve(values.release));
  if (values.live) return;

  const ccusage = [values.ccusage ?? installCcusage(), "daily", "--offline", "--json"];
  const bytes = home.bytesIn(".claude", ".codex");
  console.log(`${(bytes / 1e9).toFixed(1)} GB of transcripts`);
  home.time(ccusage);
  compare(
    "first stats ÷ ccusage",
    1.8,
    5,
    () => timeFromNothing(home, "stats"),
    () => home.time(ccusage),
  );
  compare(
    "first import, with causes and calls ÷ ccusage",
    2.7,
    3,
    () => timeFromNothing(home, "import"),
    () => home.time(ccusage),
  );
  compare(
    "stats ÷ ccusage",
    0.15,
    5,
    () => home.time([...NEM, "stats"]),
    () => home.time(ccusage),
  );
  await measureStore(home, bytes);
  report("replay of all turns", home.time([...NEM, "calibration"]), "s", 15);
  report("idle watch", home.measureIdlePercent(["watch"]), "% of a core", 2);
  if (!values.large) return;

  console.log("\nOne file of 600 MB");
  const single = new Home(join(scratch, "single"));
  single.generateOne(600e6);
  report("peak memory", single.usage(["import"]).mib, "MiB", 300);
  rmSync(single.path, { recursive: true });

  const large = new Home(join(scratch, "large"));
  large.generate(100_000);
  const largeBytes = large.bytesIn(".claude", ".codex");
  console.log(`\n${(largeBytes / 1e9).toFixed(1)} GB of transcripts, 100,000 turns`);
  timeFromNothing(large, "import");
  report("stats", median(Array.from({ length: 5 }, () => large.time([...NEM, "stats"]))), "s", 1);
  await measureStore(large, largeBytes);
}

async function measureStore(home: Home, bytes: number): Promise<void> {
  report("first import", timeFromNothing(home, "import") / (bytes / 1e9), "s/GB");
  home.dropStore();
  report("peak memory", home.usage(["import"]).mib, "MiB", 300);
  report("store ÷ transcripts", (100 * home.bytesIn("nem")) / bytes, "%", 4);

  await measureForecast(home);
}

/** Times one forecast from the store to the window, as the follower makes it. */
async function measureForecast(home: Home): Promise<void> {
  const chat = new ClaudeTranscript("running", { start: Date.now() - 600_000 }).prompt(0);
  for (let call = 0; call < 60; call++) chat.call(1, "Read").result(1);
  home.append(chat);
  home.time([...NEM, "import"]);
  const db = await openDb(storePath(home.dataFolder));
  const timesMs: number[] = [];
  for (let run = 0; run < 21; run++) {
    const startMs = performance.now();
    const nowMs = Date.now();
    const stored = await loadChat(db, chat.id);
    const status =
      stored && (await addForecast(computeProgress(stored, undefined, nowMs), () => loadForecasterAt(db, nowMs)));
    if (!status?.forecast) throw new Error("the running turn got no forecast");
    timesMs.push(performance.now() - startMs);
  }
  await db.destroy();
  report("one forecast", median(timesMs), "ms", 20);
}

function timeFromNothing(home: Home, command: "import" | "stats"): number {
  home.dropStore();
  return home.time([...NEM, command]);
}

function installCcusage(): string {
  const prefix = resolve("node_modules/.cache/ccusage");
  const name = `@ccusage/ccusage-${process.platform}-${process.arch}`;
  const program = join(prefix, "node_modules", name, "bin", "ccusage");
  if (!existsSync(program)) execFileSync("npm", ["install", "--prefix", prefix, "--ignore-scripts", `${name}@20.0.24`]);
  chmodSync(program, 0o755);
  return program;
}
