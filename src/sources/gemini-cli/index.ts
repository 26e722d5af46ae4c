import { join } from "node:path";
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
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["gemini", "--resume", chat],
  formats: [transcript],
};
