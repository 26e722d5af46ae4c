import { existsSync, statSync } from "node:fs";
import { sep } from "node:path";
import { count } from "../../core/numbers.js";
import { sum } from "../../core/statistics.js";
import { iso } from "../../core/time/figures.js";
import { type FileProblem, findFiles } from "../../platform/files/find-files.js";
import { SOURCES } from "../../sources/index.js";
import type { Source } from "../../sources/source.js";
import { UNTIMED_AGENTS } from "../../sources/untimed.js";
import { listFiles, listRememberedFolders } from "../../store/archive/files.js";
import { checkIntegrity, storePath } from "../../store/open.js";
import { loadChatFacts } from "../../store/queries/chats.js";
import { configPath } from "../config/file.js";
import { sync } from "../ingest/import-files.js";
import { failureLogPath, readLoggedFailures } from "../live/failure-log.js";
import { findFollower } from "../live/follower-process.js";
import { checkNotifying, type NotifyHealth } from "../notify/notify.js";
import type { WaitCeilingFigures } from "../runs/stalls.js";
import { compareWithWaitCeiling } from "../runs/stalls.js";
import { listClientWarnings } from "../scope/history.js";
import { buildScope } from "../scope/open-scope.js";
import { SYNC_OPTION } from "../scope/options.js";
import { buildAnswer } from "../scope/report.js";
import type { Scope } from "../scope/scope.js";
import { listChatIds } from "../scope/scope.js";
import { withStore } from "../store.js";
import { defineUseCase } from "../use-case.js";
import { listOutdatedFiles } from "./setup.js";

export type Doctor = {
  readonly store: { readonly path: string; readonly bytes: number; readonly chats: number };
  readonly config: { readonly path: string; readonly exists: boolean };
  readonly sources: readonly SourceHealth[];
  /** Agents whose files were found, and hold no usable times. */
  readonly uncounted: readonly Uncounted[];
  readonly folders: readonly PlaceHealth[];
  readonly hooks: readonly HookHealth[];
  /** The one that runs in the background, on this machine. */
  readonly follower: { readonly pid: number; readonly since: string } | null;
  /** What the hooks, the status line and the follower have failed at. */
  readonly hook_log: { readonly path: string; readonly lines: readonly string[] };
  readonly notify: NotifyHealth;
  /** Files that were not read, or not read whole. */
  readonly problems: readonly FileProblem[];
  readonly ceiling: WaitCeilingFigures;
  readonly warnings: readonly string[];
};

export type PlaceHealth = { readonly path: string; readonly exists: boolean; readonly files: number };

export type SourceHealth = {
  readonly source: string;
  readonly places: readonly PlaceHealth[];
  readonly files: number;
  readonly chats: number;
  readonly last: string | null;
};

type Uncounted = { readonly agent: string; readonly files: number; readonly why: string };

export type HookHealth = {
  readonly source: string;
  /** The agent has been started on this machine. */
  readonly found: boolean;
  readonly installed: boolean;
  readonly last_fired: string | null;
};

export const doctorReport = defineUseCase({
  name: "doctor",
  summary: "What was found where, and what is wrong",
  options: {
    "test-notify": { flag: true, describe: "Only send a test message to each place that notices go to" },
    ...SYNC_OPTION,
  },
  run: (host, values) =>
    withStore(host, async (store) => {
      // The report lists the problems itself.
      const imported = values.sync === false ? null : await sync(store, { ...host, warn: () => undefined });
      const scope = await buildScope(store, host, {});
      const report = await doctor(scope, imported?.problems ?? []);
      return buildAnswer<Doctor>(scope, { ...report, notify: await checkNotifying(host, store.config, false) });
    }),
});

/** `unreadable` is what the import just before could not open. The store notes nothing of such files. */
async function doctor(
  { store: { db, dataFolder }, history, host: environment }: Scope,
  unreadable: readonly FileProblem[],
): Promise<Omit<Doctor, "notify">> {
  await checkIntegrity(db);
  const { chats } = history;
  const [files, facts] = [await listFiles(db), await loadChatFacts(db, listChatIds(chats))];
  const sources = SOURCES.toSorted((a, b) => a.name.localeCompare(b.name));
  const placeAt = (path: string): PlaceHealth => ({
    path,
    exists: existsSync(path),
    files: files.filter((file) => file.source && `${file.path}${sep}`.startsWith(path + sep)).length,
  });
  const sourceOf = ({ name: source, places, formats }: Source): SourceHealth => {
    const own = chats.filter((chat) => chat.source === source);
    return {
      source,
      places: places(environment).map(({ path }) => placeAt(path)),
      files: files.filter((file) => formats.some(({ name }) => name === file.source)).length,
      chats: own.length,
      last: latest(own.map(({ seen_ms }) => seen_ms)),
    };
  };
  const stored = files.flatMap(({ path, problem, skipped_lines }) => {
    const told = problem ?? (skipped_lines > 0 && `skipped ${count(skipped_lines, "bad line")}`);
    return told && existsSync(path) ? { path, problem: told } : [];
  });
  const [hooks, warnings]: [HookHealth[], string[]] = [[], listClientWarnings(history)];
  for (const { name: source, setup, waitCeiling, hasBeenStarted } of sources) {
    const own = facts.filter((chat) => chat.source === source);
    const exposure = waitCeiling?.warning(
      own.flatMap(({ headless, project }) => (headless ? [project] : [])),
      environment,
    );
    if (exposure) warnings.push(exposure);
    if (!setup) continue;
    const last_fired = latest(own.map(({ hooked_ms }) => hooked_ms));
    const { default: agent } = await setup();
    const health = agent.check(environment, last_fired !== null);
    const found = hasBeenStarted?.(environment) ?? existsSync(agent.home(environment));
    hooks.push({ source, found, installed: health.installed, last_fired });
    warnings.push(...health.warnings);
    const outdated = health.installed ? listOutdatedFiles(environment, agent) : [];
    if (outdated.length > 0)
      warnings.push(`The ${source} set-up is out of date in ${outdated.join(", ")}. Run \`nem setup\` again.`);
  }
  const follower = findFollower(environment);
  const store = storePath(dataFolder);
  const bytes = sum([store, `${store}-wal`].map((path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0));
  return {
    store: { path: store, bytes, chats: chats.length },
    config: { path: configPath(dataFolder), exists: existsSync(configPath(dataFolder)) },
    sources: sources.map(sourceOf),
    uncounted: UNTIMED_AGENTS.flatMap(({ label, why, places }) => {
      const { size } = findFiles(places(environment)).files;
      return size > 0 ? { agent: label, files: size, why } : [];
    }),
    folders: (await listRememberedFolders(db)).map(({ path }) => placeAt(path)),
    hooks,
    follower: follower ? { pid: follower.pid, since: iso(follower.sinceMs) } : null,
    hook_log: { path: failureLogPath(dataFolder), lines: readLoggedFailures(dataFolder) },
    problems: [...new Map([...unreadable, ...stored].map((problem) => [problem.path, problem])).values()],
    ceiling: compareWithWaitCeiling(facts),
    warnings,
  };
}

function latest(timesMs: readonly (number | null)[]): string | null {
  return iso(timesMs.reduce((a: number, b) => Math.max(a, b ?? 0), 0) || null);
}
