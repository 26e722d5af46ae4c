import { join } from "node:path";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const droid: Source = {
  name: "droid",
  label: "Factory Droid",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "run",
  places: ({ home, variables }) => [
    {
      path: join(variables.FACTORY_HOME_OVERRIDE || home, ".factory", "sessions"),
      keeps: (path) => path.endsWith(".jsonl"),
    },
  ],
  isSideFile: (path) => /[\da-f]{12}\.settings\.json$/.test(path),
  resumeCommand: (chat) => ["droid", "--resume", chat],
  formats: [transcript],
};
