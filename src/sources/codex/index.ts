import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fields, name, parseJson } from "../../core/fields.js";
import { fingerprintFile } from "../../platform/files/find-files.js";
import { findXcodeHomes } from "../editors.js";
import type { SideFacts, Source } from "../source.js";
import { codexHome } from "./home.js";
import { log } from "./log.js";
import { hasAnswers, listOpenChats } from "./open-chats.js";
import { transcript } from "./transcript.js";

export const codex: Source = {
  name: "codex",
  label: "Codex",
  gives: ["causes", "interrupts", "questions", "subagents", "branch", "title"],
  verified: "run",
  places: (environment) =>
    [...new Set([codexHome(environment), ...findXcodeHomes(environment, "codex")])].flatMap((home) =>
      ["sessions", "archived_sessions"].map((folder) => ({
        path: join(home, folder),
        keeps: (path) => /\.jsonl(?:\.zst)?$/.test(path),
      })),
    ),
  readSideFacts: titleBeside,
  formats: [transcript, log],
  chatVariable: "CODEX_THREAD_ID",
  findCallingChat: (meta) => name(meta.threadId),
  processes: listOpenChats,
  hasAnswers,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["codex", "resume", chat],
  runs: { takesOnePrompt: true, chatInOutput: (line) => /^session id: ([\da-f-]{36})$/.exec(line)?.[1] },
};

/** Codex keeps its threads' names apart from them, in one file. The last line for an id counts. */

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
