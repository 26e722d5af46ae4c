import { join } from "node:path";
import type { Source } from "../source.js";
import { titleBeside } from "./titles.js";
import { transcript } from "./transcript.js";

export const copilotCli: Source = {
  name: "copilot-cli",
  label: "Copilot CLI",
  places: ({ home, variables }) => [
    {
      path: join(variables.COPILOT_HOME || join(home, ".copilot"), "session-state"),
      keeps: (path) => /(?:[\\/]events|session-state[\\/][^\\/]*)\.jsonl$/.test(path),
    },
  ],
  factsBeside: titleBeside,
  resumeCommand: (chat) => ["copilot", `--resume=${chat}`],
  formats: [transcript],
};
