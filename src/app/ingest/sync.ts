import { count } from "../../core/format.js";
import type { Place } from "../../platform/find-files.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import { importFiles } from "./import-files.js";
import type { Imported } from "./imported.js";
import { collectLivePlaces, listUsualPlaces } from "./places.js";
import type { ImportRequest } from "./plan.js";

/** Imports from these places or, by default, from wherever anything new can be. The host hears what could not be read. */
export async function sync(
  store: Store,
  host: Host,
  places?: readonly Place[],
  request?: ImportRequest,
): Promise<Imported> {
  const all = places ?? [...(await listUsualPlaces(store, host)), ...(await collectLivePlaces(store, host.now()))];
  const workerUrl = new URL("worker.cjs", host.programUrl);
  const imported = await importFiles(store, all, { request, workerUrl });
  for (const warning of warningsOf(imported)) host.warn(warning);
  return imported;
}

const MOST_NAMED = 10;

function warningsOf({ problems, unrecognised, skippedIn }: Imported): string[] {
  const told = new Set(problems.map(({ path }) => path));
  const warnings = [
    ...problems.map(({ path, problem }) => `${path}: ${problem}`),
    ...unrecognised.map((path) => `${path}: ${UNRECOGNISED}`),
    ...[...skippedIn].flatMap(([path, lines]) =>
      told.has(path) ? [] : `${path}: skipped ${count(lines, "bad line")}`,
    ),
  ];
  const more = warnings.length - MOST_NAMED;
  return more > 0 ? [...warnings.slice(0, MOST_NAMED), `and ${more} more, which \`nem doctor\` lists`] : warnings;
}
