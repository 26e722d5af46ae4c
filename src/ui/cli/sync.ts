import { livePlaces } from "../../app/ingest/hook-reports.js";
import { type Imported, type ImportOptions, importPlaces } from "../../app/ingest/import-files.js";
import type { Request } from "../../app/ingest/plan.js";
import { count } from "../../core/format.js";
import { defaultPlaces, namedPlace, type Place } from "../../platform/find-files.js";
import { describeBytes } from "../../platform/limits.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import { refreshDerived } from "../../store/derive.js";
import { rememberedFolders } from "../../store/files.js";
import { openDb, storePath } from "../../store/open.js";
import type { Db } from "../../store/schema.js";
import { bar } from "../render/charts.js";
import { printable } from "../render/text.js";
import type { Context } from "./context.js";

export async function withDb<T>(path: string, work: (db: Db) => Promise<T>): Promise<T> {
  const db = await openDb(path);
  try {
    await refreshDerived(db);
    return await work(db);
  } finally {
    await db.destroy();
  }
}

export function withStore<T>(context: Context, work: (db: Db) => Promise<T>): Promise<T> {
  return withDb(storePath(context.dataFolder), work);
}

/** Every agent's default place, and the folders that the user has imported. */
export async function usualPlaces(db: Db, context: Context): Promise<Place[]> {
  return [
    ...defaultPlaces(context),
    ...(await rememberedFolders(db)).map(({ path, hints }) => ({ ...namedPlace(path), hints })),
  ];
}

/** Where anything new can be. */
export async function allPlaces(db: Db, context: Context): Promise<Place[]> {
  const live = await livePlaces(db, context.dataFolder, context.config(), context.now());
  return [...(await usualPlaces(db, context)), ...live];
}

const MOST_NAMED = 10;
const BAR_WIDTH = 30;
/** Anything less is over before it can be read. */
const PROGRESS_FROM_BYTES = 20 * 2 ** 20;

/** Workers for a large import, and progress on a terminal. */
export function importOptions(context: Context): ImportOptions {
  const showProgress = (doneBytes: number, totalBytes: number): void => {
    if (!process.stderr.isTTY || totalBytes < PROGRESS_FROM_BYTES) return;
    const amounts = `${describeBytes(doneBytes)} of ${describeBytes(totalBytes)}`;
    const line = `Reading transcripts ${bar(doneBytes, totalBytes, BAR_WIDTH).padEnd(BAR_WIDTH)} ${amounts}`;
    process.stderr.write(`\r${doneBytes < totalBytes ? line : ""}\u001b[K`);
  };
  return { config: context.config(), workerUrl: new URL("worker.cjs", context.programUrl), onProgress: showProgress };
}

/** Imports, and names what could not be read. */
export async function sync(db: Db, context: Context, places: readonly Place[], request?: Request): Promise<Imported> {
  const imported = await importPlaces(db, places, { ...importOptions(context), request });
  const warnings = [
    ...imported.problems.map(({ path, problem }) => `${path}: ${problem}`),
    ...imported.unrecognised.map((path) => `${path}: ${UNRECOGNISED}`),
  ];
  for (const [path, lines] of imported.skippedIn) {
    if (!imported.problems.some((told) => told.path === path))
      warnings.push(`${path}: skipped ${count(lines, "bad line")}`);
  }
  for (const warning of warnings.slice(0, MOST_NAMED)) context.warn(`nem: ${printable(warning)}`);
  if (warnings.length > MOST_NAMED)
    context.warn(`nem: and ${warnings.length - MOST_NAMED} more, which \`nem doctor\` lists`);
  return imported;
}

export function whereNemLooked(places: readonly Place[]): string {
  return [
    "No transcripts found. nem looked in:",
    ...new Set(places.map(({ path }) => `  ${printable(path)}`)),
    "",
    "If yours are elsewhere:  nem import FOLDER",
    "To see an example:       nem --demo",
  ].join("\n");
}
