import { join } from "node:path";
import type { Source } from "../source.js";
import { copilotHome } from "./home.js";
import { titleBeside } from "./titles.js";
import { transcript } from "./transcript.js";

export const copilotCli: Source = {
  name: "copilot-cli",
  label: "Copilot CLI",
  gives: ["causes", "interrupts", "questions", "subagents", "permissions", "branch", "title"],
  verified: "run",
  places: (environment) => [
    {
      path: join(copilotHome(environment), "session-state"),
      keeps: (path) => /(?:[\\/]events|session-state[\\/][^\\/]*)\.jsonl$/.test(path),
    },
  ],
  readSideFacts: titleBeside,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["copilot", `--resume=${chat}`],
  formats: [transcript],
};
