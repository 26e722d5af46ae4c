import { statSync } from "node:fs";
import { LONGEST_CURRENT_MS } from "../../core/status/status.js";
import type { Hints } from "../../core/time-hints.js";
import type { Environment } from "../../platform/environment.js";
import type { Place } from "../../platform/find-files.js";
import { SOURCES } from "../../sources/index.js";
import { recentFiles, rememberedFolders } from "../../store/files.js";
import type { Db } from "../../store/schema.js";
import type { Store } from "../store.js";
import { ingestSpool } from "./ingest.js";

/** A place, with what was said of the times in its tables. */
export type ImportPlace = Place & { readonly hints?: Hints };

/** In a folder that the user names, every file is judged by its content. */
export function namedPlace(path: string): Place {
  return {
    path,
    keeps: (file) =>
      !/-(?:wal|shm|journal)$|[\\/]\.DS_Store$/.test(file) && !SOURCES.some(({ isSideFile }) => isSideFile?.(file)),
  };
}

/** Every agent's default place, and the folders that the user has imported. */
export async function usualPlaces({ db }: Store, environment: Environment): Promise<ImportPlace[]> {
  return [
    ...SOURCES.flatMap(({ places }) => places(environment)),
    ...(await rememberedFolders(db)).map(({ path, hints }) => ({ ...namedPlace(path), hints })),
  ];
}

/** What to tell someone who has no history: each agent's first place, and the folders that they have imported. */
export async function mainPlaces({ db }: Store, environment: Environment): Promise<string[]> {
  const agents = SOURCES.flatMap(({ places }) => places(environment).slice(0, 1));
  return [...agents, ...(await rememberedFolders(db))].map(({ path }) => path);
}

/** A transcript, and the places beside it where its chat is written too. */
export function placesOf(transcript: string): Place[] {
  if (statSync(transcript, { throwIfNoEntry: false })?.isDirectory()) return [];
  return [namedPlace(transcript), ...SOURCES.flatMap(({ placesBeside }) => placesBeside?.(transcript) ?? [])];
}

/** Takes in the hooks, and gives the files that they and the current chats are writing to, wherever those lie. */
export async function livePlaces(store: Store, nowMs: number): Promise<Place[]> {
  const named = await ingestSpool(store);
  return [...named.flatMap(placesOf), ...(await currentPlaces(store.db, nowMs))];
}

const MOST_CURRENT_CHATS = 30;

export async function currentPlaces(db: Db, nowMs: number): Promise<Place[]> {
  return (await recentFiles(db, nowMs - LONGEST_CURRENT_MS, MOST_CURRENT_CHATS)).map(namedPlace);
}
