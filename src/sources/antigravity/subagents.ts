/** A subagent has a folder of its own beside its parent's, and only the parent's transcript ties the two. */

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseFields, text } from "../../core/fields.js";
import { readDocumentOrEmpty, listPathsOrEmpty } from "../../platform/side-file.js";

const LAUNCH = "Created the following subagents";
const QUOTED_ID = /": *"([\da-f]{8}(?:-[\da-z]{4}){3}-[\da-z]{12})"/g;

/** The conversations that a step's text says it has started. */
export function listLaunched(type: unknown, content: string): string[] {
  if (type !== "INVOKE_SUBAGENT" && !content.slice(0, 200).includes(LAUNCH)) return [];
  return [...content.matchAll(QUOTED_ID)].flatMap(([, id]) => id ?? []);
}

/** What each transcript has launched, for as long as the file keeps its size. */
const launchedByPath = new Map<string, { readonly bytes: number; readonly ids: readonly string[] }>();

/** Steps are stamped in whole seconds, and a parent may write its last one just before its subagent's first. */
const CLOCK_SLACK_MS = 60_000;

/** The conversation in the folder `brain` that started this one, if any did. */
export function findParent(brain: string, conversation: string, startMs: number): string | undefined {
  const parent = listPathsOrEmpty(brain).find((folder) => {
    if (basename(folder) === conversation) return false;
    const logs = join(folder, ".system_generated", "logs");
    return listPathsOrEmpty(logs).some((path) => launchedSince(path, startMs - CLOCK_SLACK_MS).includes(conversation));
  });
  return parent && basename(parent);
}

function launchedSince(path: string, sinceMs: number): readonly string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || !path.endsWith(".jsonl") || stats.mtimeMs < sinceMs) return [];
  const known = launchedByPath.get(path);
  if (known?.bytes === stats.size) return known.ids;
  const ids = readDocumentOrEmpty(path)
    .split("\n")
    .filter((line) => line.includes("INVOKE_SUBAGENT") || line.includes(LAUNCH))
    .map(parseFields)
    .flatMap(({ type, content }) => listLaunched(type, text(content)));
  launchedByPath.set(path, { bytes: stats.size, ids });
  return ids;
}
