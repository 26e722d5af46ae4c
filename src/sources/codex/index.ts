import { join } from "node:path";
import { name } from "../../core/fields.js";
import type { Source } from "../source.js";
import { findXcodeHomes } from "../xcode.js";
import { codexHome } from "./home.js";
import { log } from "./log.js";
import { hasAnswers, listOpenChats } from "./open-chats.js";
import { titleBeside } from "./titles.js";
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
