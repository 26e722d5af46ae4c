/** Codex keeps its threads' names apart from them, in one file. The last line for an id counts. */

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fields, name, parseJson } from "../../core/fields.js";
import { fingerprintFile } from "../../platform/find-files.js";
import type { SideFacts } from "../source.js";

let known: { readonly version: string; readonly titles: ReadonlyMap<unknown, unknown> } | undefined;

export function titleBeside(rollout: string): SideFacts | undefined {
  const [, home, id] =
    /^(.*)[\\/](?:archived_)?sessions[\\/].*rollout-[\dT-]{19}-([\w-]+?)(?:_[^\\/]*)?\.jsonl(?:\.zst)?$/.exec(
      rollout,
    ) ?? [];
  if (home === undefined) return undefined;
  const path = join(home, "session_index.jsonl");
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const version = `${path} ${fingerprintFile(path, stats)}`;
    if (known?.version !== version) {
      const entries = readFileSync(path, "utf8").split("\n").map(parseJson).map(fields);
      known = { version, titles: new Map(entries.map((entry) => [entry.id, entry.thread_name])) };
    }
    return { title: name(known.titles.get(id)) };
  } catch {
    // The times do not depend on it.
    return undefined;
  }
}
