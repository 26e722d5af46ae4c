import { join } from "node:path";
import { text } from "../../core/fields.js";
import { GOES_ON, hooksInDialect } from "../hook-payload.js";
import type { Source } from "../source.js";
import { hasBeenStarted } from "./home.js";
import { transcript } from "./transcript.js";

export const geminiCli: Source = {
  name: "gemini-cli",
  label: "Gemini CLI",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "run",
  places({ home, variables }) {
    const root = variables.GEMINI_CLI_HOME || home;
    // Under the sandbox of macOS, it may write only to the second.
    return [root, join(root, ".cache")].map((folder) => ({
      path: join(folder, ".gemini", "tmp"),
      keeps: (path) => /[\\/]chats[\\/].*\.jsonl?$/.test(path),
    }));
  },
  hasBeenStarted,
  // A call's hook runs once the call is allowed.
  hooks: hooksInDialect({
    claims: (payload) =>
      "timestamp" in payload && /[\\/]chats[\\/]session-[^\\/]*$/.test(text(payload.transcript_path)),
    events: { BeforeAgent: "UserPromptSubmit", BeforeTool: GOES_ON, AfterTool: "PostToolUse", AfterAgent: "Stop" },
  }),
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["gemini", "--resume", chat],
  formats: [transcript],
};
