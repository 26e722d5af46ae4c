/** Reads what the store does not hold, such as a command line: a bounded sample of transcripts, and settings. */

import { groupBy, type NonEmpty } from "../../../core/collections.js";
import { sum } from "../../../core/statistics.js";
import { readMarkedRecords } from "../../../sources/remedies/marked-records.js";
import type { ProjectSettings, Recorded, Remedies } from "../../../sources/remedies/remedies.js";
import { listChatFiles } from "../../../store/queries/advice.js";
import type { Db } from "../../../store/schema.js";
import type { Scope } from "../../scope/scope.js";

/** The most that is read for one piece of advice. */
const SAMPLE = { chats: 30, bytes: 48 * 1024 * 1024 };

/** Groups rows by a key, the group with the most time first. */
export function rankGroups<Row, Key>(
  rows: readonly Row[],
  getKey: (row: Row) => Key,
  getMs: (row: Row) => number,
): [Key, NonEmpty<Row>][] {
  const groups = [...groupBy(rows, getKey)].map((group) => ({ group, totalMs: sum(group[1].map(getMs)) }));
  return groups.sort((a, b) => b.totalMs - a.totalMs).map(({ group }) => group);
}

/** The ids of the chats that have these rows, the chat with the most time first. */
export function rankChats<Row extends { readonly chat: string }>(
  rows: readonly Row[],
  getMs: (row: Row) => number,
): string[] {
  return rankGroups(rows, ({ chat }) => chat, getMs).map(([chat]) => chat);
}

/** What the transcripts of the first of these chats record, by chat. A chat whose files have gone is passed over. */
export async function sampleTranscripts(
  db: Db,
  remedies: Remedies,
  wanted: keyof Recorded,
  chats: readonly string[],
): Promise<Map<string, Recorded>> {
  const filesByChat = groupBy(await listChatFiles(db, chats), ({ chat }) => chat);
  const sample = new Map<string, Recorded>();
  let bytesLeft = SAMPLE.bytes;
  for (const chat of chats) {
    if (sample.size === SAMPLE.chats || bytesLeft <= 0) break;
    const paths = (filesByChat.get(chat) ?? []).map(({ path }) => path);
    // A subagent's file lies below its chat's, and its calls and hooks are not timed.
    const ownPaths = paths.filter((path) => !/[\\/]subagents[\\/]/.test(path));
    const parts: Recorded[] = [];
    for (const path of ownPaths) {
      const read = bytesLeft > 0 ? readMarkedRecords(path, remedies.markers[wanted], bytesLeft) : undefined;
      if (!read) continue;
      bytesLeft -= read.bytes;
      parts.push(remedies.readRecords(read.records));
    }
    if (parts.length === 0) continue;
    sample.set(chat, { calls: parts.flatMap(({ calls }) => calls), hooks: parts.flatMap(({ hooks }) => hooks) });
  }
  return sample;
}

/** An agent's settings for a project. The demo's chats did not run under the user's own, so it is given another home. */
export function readAgentSettings({ host, isDemo }: Scope, remedies: Remedies, folder: string): ProjectSettings {
  return remedies.readSettings(folder, isDemo ? { home: folder, variables: {} } : host);
}
