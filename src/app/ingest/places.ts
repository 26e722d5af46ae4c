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

/** A place, with what was said of the times in its tables. */
export type ImportPlace = Place & { readonly hints?: TimeHints };

/** In a folder that the user names, every file is judged by its content. */
export function namedPlace(path: string): Place {
  return {
    path,
    keeps: (file) =>
      !/-(?:wal|shm|journal)$|[\\/]\.DS_Store$/.test(file) && !SOURCES.some(({ isSideFile }) => isSideFile?.(file)),
  };
}

/** Every agent's default place, and the folders that the user has imported. */
export async function listUsualPlaces({ db }: Store, environment: Environment): Promise<ImportPlace[]> {
  return [
    ...SOURCES.flatMap(({ places }) => places(environment)),
    ...(await listRememberedFolders(db)).map(({ path, hints }) => ({ ...namedPlace(path), hints })),
  ];
}

/** What to tell someone who has no history: each agent's first place, and the folders that they have imported. */
export async function listMainPlaces({ db }: Store, environment: Environment): Promise<string[]> {
  const agents = SOURCES.flatMap(({ places }) => places(environment).slice(0, 1));
  return [...agents, ...(await listRememberedFolders(db))].map(({ path }) => path);
}

/** A transcript, and the places beside it where its chat is written too. */
export function listTranscriptPlaces(transcript: string): Place[] {
  if (statSync(transcript, { throwIfNoEntry: false })?.isDirectory()) return [];
  return [
    namedPlace(transcript),
    ...SOURCES.flatMap(({ listSidePlaces: placesBeside }) => placesBeside?.(transcript) ?? []),
  ];
}

/** Takes in the hooks, and gives the files that they and the current chats are writing to, wherever those lie. */
export async function collectLivePlaces(store: Store, nowMs: number): Promise<Place[]> {
  const named = await ingestSpool(store);
  return [...named.flatMap(listTranscriptPlaces), ...(await listCurrentPlaces(store.db, nowMs))];
}

const MOST_CURRENT_CHATS = 30;

export async function listCurrentPlaces(db: Db, nowMs: number): Promise<Place[]> {
  return (await listRecentFiles(db, nowMs - LONGEST_CURRENT_MS, MOST_CURRENT_CHATS)).map(namedPlace);
}
