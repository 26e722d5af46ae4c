/**
 * Turns a report's options into a scope: opens the store, imports what is new, and resolves the target and the filters.
 */

import { fileURLToPath } from "node:url";
import { FILTER_NAMES, type FilterName, matchTypedName, TURN_FILTERS } from "../../core/filters.js";
import { UsageError } from "../../platform/errors.js";
import { IN_MEMORY } from "../../store/open.js";
import { EVERY_ROW } from "../../store/queries/selection.js";
import { listTurnValues } from "../../store/queries/work.js";
import { loadConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { importFiles, sync } from "../ingest/import-files.js";
import { ingestSpool } from "../ingest/ingest.js";
import { namedPlace } from "../ingest/places.js";
import type { Store } from "../store.js";
import { openStore } from "../store.js";
import { readRangeOptions } from "./date-range.js";
import type { History } from "./history.js";
import { hideVisitorDetails, loadHistory } from "./history.js";
import type { ScopeValues } from "./options.js";
import { readCountingOptions } from "./options.js";
import type { Filters, Scope } from "./scope.js";
import { findTarget, type ProjectsTarget, readClientOption, readProjectOption, type Target } from "./target.js";

/** In the demo, the current time is this long after the last event, so that "this week" and the board are not empty. */
const DEMO_PAUSE_MS = 20_000;

/** Imports what is new, and gives the history that the options ask for. The caller closes `scope.store`. */
export async function openScope(host: Host, values: ScopeValues): Promise<Scope> {
  const config = loadConfig(host.dataFolder, host.home);
  // Reading the options here only checks them, so that a mistake is reported before a long first import.
  readRangeOptions(values, readCountingOptions(values, config).calendar, host.now());
  const store = await openStore(host, config, values.demo ? { path: IN_MEMORY } : {});
  try {
    if (values.demo)
      await importFiles(store, [namedPlace(fileURLToPath(new URL("../fixtures/demo", host.programUrl)))]);
    else if (values.sync === false) await ingestSpool(store);
    else await sync(store, host);
    return await buildScope(store, host, values);
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Does some work in a scope, and then closes its store. */
export async function withScope<T>(host: Host, values: ScopeValues, work: (scope: Scope) => Promise<T>): Promise<T> {
  const scope = await openScope(host, values);
  try {
    return await work(scope);
  } finally {
    await scope.store.close();
  }
}

/** Builds the scope from an open store, and imports nothing. `loadedHistory` saves loading the history again. */
export async function buildScope(
  store: Store,
  host: Host,
  values: ScopeValues,
  loadedHistory?: History,
): Promise<Scope> {
  const history = loadedHistory ?? (await loadHistory(store));
  const counting = readCountingOptions(values, store.config);
  const isDemo = values.demo === true;
  const nowMs = isDemo ? Math.max(...history.chats.map(({ seen_ms }) => seen_ms ?? 0)) + DEMO_PAUSE_MS : host.now();
  const target = await chooseTarget(store, history, values, host.cwd);
  return {
    store,
    host,
    history: target.is === "projects" ? hideVisitorDetails(history, target.projects) : history,
    target,
    filters: await readFilters(store, values),
    ...counting,
    chosenZone: values.tz,
    range: readRangeOptions(values, counting.calendar, nowMs),
    nowMs,
    isDemo,
  };
}

/** Reads the target, then `--client`, then `--project`. Each one that is given narrows those before it. */
async function chooseTarget({ db }: Store, history: History, values: ScopeValues, cwd: string): Promise<Target> {
  let target = await findTarget(db, history, values.target, cwd);
  if (values.client) target = narrowTarget(target, readClientOption(history, values.client));
  const projects = values.project?.filter(Boolean) ?? [];
  if (projects.length > 0) target = narrowTarget(target, readProjectOption(history, projects, cwd));
  return target;
}

/** Refuses a project outside the wider target. Dropping it would leave hours off an invoice without a word. */
function narrowTarget(wider: Target, narrower: ProjectsTarget): Target {
  if (wider.is === "everything") return narrower;
  if (wider.is !== "projects")
    throw new UsageError("a chat, a commit or a pull request cannot be combined with a client or a project");
  const outside = [...narrower.projects].filter((project) => !wider.projects.has(project));
  if (outside.length > 0)
    throw new UsageError(`${wider.label} does not include ${outside.map(({ name }) => name).join(" or ")}`);
  return wider.label === narrower.label ? narrower : { ...narrower, label: `${wider.label}: ${narrower.label}` };
}

async function readFilters({ db }: Store, typed: ScopeValues): Promise<Filters> {
  const values: Partial<Record<FilterName, string[]>> = {};
  const labels: string[] = [];
  for (const name of FILTER_NAMES) {
    const text = typed[name];
    if (text === undefined) continue;
    const matchesPartOfName = TURN_FILTERS[name].matches === "part";
    values[name] = matchesPartOfName ? matchTypedName(text, await listTurnValues(db, EVERY_ROW, name)) : [text];
    labels.push(matchesPartOfName ? text : `${name} ${text}`);
  }
  return { values, labels };
}
