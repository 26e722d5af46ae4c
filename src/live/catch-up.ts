import { statSync } from "node:fs";
import type { Config } from "../config.js";
import { admit } from "../import/admit.js";
import { namedPlace, type Place } from "../import/discover.js";
import { repositoryOf } from "../import/repository.js";
import { HOOK_THREAD } from "../sources/source.js";
import { recentFiles } from "../store/files.js";
import { packEvents } from "../store/packing.js";
import type { Db } from "../store/schema.js";
import { writing } from "../store/statements.js";
import type { ThreadUpdate } from "../store/threads.js";
import { HOUR_MS } from "../timing/format.js";
import type { Report } from "./payload.js";
import { drain } from "./spool.js";

/** Moves what hooks have reported into the store, and returns the transcripts that they named. */
async function takeInHooks(db: Db, dataFolder: string, config: Config): Promise<string[]> {
  const transcripts = new Set<string>();
  await drain(dataFolder, async (reports) => {
    const byChat = new Map<string, Report[]>();
    for (const report of reports) {
      byChat.set(report.chat, [...(byChat.get(report.chat) ?? []), report]);
      if (report.transcript) transcripts.add(report.transcript);
    }
    await writing(db, () => admit(db, [...byChat.values()].flatMap(threadOf), config));
  });
  return [...transcripts];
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
export async function livePlaces(db: Db, dataFolder: string, config: Config, nowMs: number): Promise<Place[]> {
  const named = await takeInHooks(db, dataFolder, config);
  const current = await recentFiles(db, nowMs - CURRENT_FOR_MS, MOST_CURRENT_CHATS);
  return [...named.flatMap(placesOf), ...current.map(namedPlace)];
}
