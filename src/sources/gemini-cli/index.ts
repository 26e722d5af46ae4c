import { join } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const geminiCli: Source = {
  name: "gemini-cli",
  label: "Gemini CLI",
  places: ({ home, variables }) => [
    {
      path: join(variables.GEMINI_CLI_HOME || home, ".gemini", "tmp"),
      keeps: (path) => /[\\/]chats[\\/].*\.jsonl?$/.test(path),
    },
  ],
  formats: [transcript],
};
