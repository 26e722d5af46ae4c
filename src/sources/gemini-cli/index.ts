import { join } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const geminiCli: Source = {
  name: "gemini-cli",
  label: "Gemini CLI",
  places({ home, variables }) {
    const root = variables.GEMINI_CLI_HOME || home;
    // Under the sandbox of macOS, it may write only to the second.
    return [root, join(root, ".cache")].map((folder) => ({
      path: join(folder, ".gemini", "tmp"),
      keeps: (path) => /[\\/]chats[\\/].*\.jsonl?$/.test(path),
    }));
  },
  resumeCommand: (chat) => ["gemini", "--resume", chat],
  formats: [transcript],
};
