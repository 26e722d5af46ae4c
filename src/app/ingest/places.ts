/** The files and folders in which an import looks. */

import { statSync } from "node:fs";
import { LONGEST_CURRENT_MS } from "../../core/status/status.js";
import type { TimeHints } from "../../core/time/parse-time.js";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/files/find-files.js";
import { SOURCES } from "../../sources/index.js";
import { listRecentFiles, listRememberedFolders } from "../../store/archive/files.js";
import type { Db } from "../../store/schema.js";
import type { Store } from "../store.js";
import { ingestSpool } from "./ingest.js";

/** A place, with the zone and the order of dates that the user gave for its tables. */
export type ImportPlace = Place & { readonly hints?: TimeHints };

/** SQLite's side files, and the Finder's. */
const NEVER_A_TRANSCRIPT = /-(?:wal|shm|journal)$|[\\/]\.DS_Store$/;

/** A quick catch-up looks at the files of at most this many recent chats. */
const MOST_CURRENT_CHATS = 30;

/**
 * Makes a place of a file or folder that is not an agent's default place. Its files are recognised by content alone.
 */
export function namedPlace(path: string): Place {
  return { path, keeps: mayBeTranscript };
}

function mayBeTranscript(file: string): boolean {
  return !NEVER_A_TRANSCRIPT.test(file) && !SOURCES.some(({ isSideFile }) => isSideFile?.(file));
}

/** Every agent's default places, and the folders that the user has imported. */
export async function listUsualPlaces({ db }: Store, environment: Environment): Promise<ImportPlace[]> {
  const agentPlaces = SOURCES.flatMap(({ places }) => places(environment));
  const folders = await listRememberedFolders(db);
  return [...agentPlaces, ...folders.map(({ path, hints }) => ({ ...namedPlace(path), hints }))];
}

/**
 * The paths to show to someone who has no history: each agent's first place, and the folders that they have imported.
 */
export async function listMainPlaces({ db }: Store, environment: Environment): Promise<string[]> {
  const agentPlaces = SOURCES.flatMap(({ places }) => places(environment).slice(0, 1));
  const folders = await listRememberedFolders(db);
  return [...agentPlaces, ...folders].map(({ path }) => path);
}

/** A transcript, and the nearby files and folders that contain more of its chat. Empty if the path is a folder. */
export function listTranscriptPlaces(transcript: string): Place[] {
  if (statSync(transcript, { throwIfNoEntry: false })?.isDirectory()) return [];
  const sidePlaces = SOURCES.flatMap(({ listSidePlaces }) => listSidePlaces?.(transcript) ?? []);
  return [namedPlace(transcript), ...sidePlaces];
}

/**
 * Ingests the spool, and returns the transcripts that its hooks named and those of the current chats, wherever they
 * lie.
 */
export async function collectLivePlaces(store: Store, nowMs: number): Promise<Place[]> {
  const transcripts = await ingestSpool(store);
  return [...transcripts.flatMap(listTranscriptPlaces), ...(await listCurrentPlaces(store.db, nowMs))];
}

/** The files of the chats that are recent enough to be still running. */
export async function listCurrentPlaces(db: Db, nowMs: number): Promise<Place[]> {
  const paths = await listRecentFiles(db, nowMs - LONGEST_CURRENT_MS, MOST_CURRENT_CHATS);
  return paths.map(namedPlace);
}
