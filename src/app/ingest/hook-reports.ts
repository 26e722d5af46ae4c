import { statSync } from "node:fs";
import { HOUR_MS } from "../../core/format.js";
import { HOOK_THREAD } from "../../core/threads.js";
import { namedPlace, type Place } from "../../platform/find-files.js";
import type { Report } from "../../sources/claude-code/hooks.js";
import { repositoryOf } from "../../sources/repository.js";
import type { ThreadUpdate } from "../../store/archive.js";
import { recentFiles } from "../../store/files.js";
import { packEvents } from "../../store/packing.js";
import type { Db } from "../../store/schema.js";
import { writing } from "../../store/statements.js";
import type { Store } from "../store.js";
import { admit } from "./ingest.js";
import { spooled } from "./spool.js";

/** Moves what hooks have reported into the store, and returns the transcripts that they named. */
export async function ingestHookReports({ db, dataFolder, config }: Store): Promise<string[]> {
  const { reports, remove } = spooled(dataFolder);
  if (reports.length > 0) await writing(db, () => admit(db, hookThreads(reports), config));
  remove();
  return [...new Set(reports.flatMap(({ transcript }) => transcript ?? []))];
}

export function hookThreads(reports: readonly Report[]): ThreadUpdate[] {
  return [...new Set(reports.map(({ chat }) => chat))].flatMap((id) =>
    threadOf(reports.filter(({ chat }) => chat === id)),
  );
}

function threadOf(reports: readonly Report[]): ThreadUpdate[] {
  return reports.slice(0, 1).map(({ chat, source, cwd }) => ({
    chat,
    name: HOOK_THREAD,
    source,
    project: cwd === undefined ? null : repositoryOf(cwd),
    title: null,
    fork: 0,
    events: packEvents(reports.map(({ signal }) => signal)),
    appended: true,
  }));
}

/** A transcript, and the folder where Claude Code keeps its subagents' files. */
export function placesOf(transcript: string): Place[] {
  if (statSync(transcript, { throwIfNoEntry: false })?.isDirectory()) return [];
  const subagents = {
    path: transcript.replace(/(?:\.jsonl)?$/, "/subagents"),
    keeps: (path: string) => /agent-[^\\/]*\.jsonl$/.test(path),
  };
  return [namedPlace(transcript), subagents];
}

/** The board shows nothing older. */
export const CURRENT_FOR_MS = 12 * HOUR_MS;
const MOST_CURRENT_CHATS = 30;

/** Takes in the hooks, and gives the files that they and the current chats are writing to, wherever those lie. */
export async function livePlaces(store: Store, nowMs: number): Promise<Place[]> {
  const named = await ingestHookReports(store);
  return [...named.flatMap(placesOf), ...(await currentPlaces(store.db, nowMs))];
}

export async function currentPlaces(db: Db, nowMs: number): Promise<Place[]> {
  return (await recentFiles(db, nowMs - CURRENT_FOR_MS, MOST_CURRENT_CHATS)).map(namedPlace);
}
