import { join } from "node:path";
import type { Source } from "../source.js";
import { olderWire } from "./older-wire.js";
import { stateFacts, wire } from "./wire.js";

export const kimiCode: Source = {
  name: "kimi-code",
  label: "Kimi Code",
  gives: ["causes", "interrupts", "questions", "subagents", "permissions", "title"],
  verified: "run",
  places: ({ home, variables }) =>
    [variables.KIMI_CODE_HOME || join(home, ".kimi-code"), variables.KIMI_SHARE_DIR || join(home, ".kimi")].map(
      (folder) => ({
        path: join(folder, "sessions"),
        // The older Kimi CLI also keeps a subagent's lines in its parent's file.
        keeps: (path) => /(?<![\\/]subagents[\\/][^\\/]+)[\\/]wire\.jsonl$/.test(path),
      }),
    ),
  isSideFile: (path) => /[\\/]session_[^\\/]+[\\/]state\.json$/.test(path),
  readSideFacts: stateFacts,
  formats: [wire, olderWire],
};
