import { join } from "node:path";
import { findXcodeHomes } from "../editors.js";
import type { Source } from "../source.js";
import { log } from "./log.js";
import { coworkPlaces, coworkTask, isCoworkAudit, isTranscriptPath } from "./places.js";
import { processes } from "./processes.js";
import { transcript } from "./transcript.js";
import { waitCeiling } from "./wait-ceiling.js";

export const claudeCode: Source = {
  name: "claude-code",
  label: "Claude Code",
  gives: ["causes", "interrupts", "questions", "subagents", "permissions", "branch", "title"],
  verified: "run",
  places({ home, variables }) {
    // A comma list is a convention of other readers, which users have in their shell profiles.
    const roots = variables.CLAUDE_CONFIG_DIR?.split(",").map((root) => root.trim()) ?? [];
    const usual = [join(home, ".claude"), join(variables.XDG_CONFIG_HOME || join(home, ".config"), "claude")];
    const homes = new Set([
      ...(roots.some(Boolean) ? roots.filter(Boolean) : usual),
      ...findXcodeHomes({ home, variables }, "ClaudeAgentConfig"),
    ]);
    const own = [...homes].map((root) => ({ path: join(root, "projects"), keeps: isTranscriptPath }));
    return [...own, ...coworkPlaces({ home, variables })];
  },
  isSideFile: (path) => /\.meta\.json$|[\\/]tool-results[\\/][^\\/]*$/.test(path) || isCoworkAudit(path),
  readSideFacts: coworkTask,
  formats: [transcript, log],
  listSidePlaces: (transcript) => [
    { path: transcript.replace(/(?:\.jsonl)?$/, "/subagents"), keeps: (path) => /agent-[^\\/]*\.jsonl$/.test(path) },
  ],
  chatVariable: "CLAUDE_CODE_SESSION_ID",
  processes,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["claude", "--resume", chat],
  runs: { hidesErrors: true, finalTool: "StructuredOutput" },
  waitCeiling,
};
