import { join } from "node:path";
import { xdgDataFolder, preferExisting, listSettingsFolders, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { conversations } from "./conversations.js";
import { sessionFacts, transcript } from "./transcript.js";

export const kiroCli: Source = {
  name: "kiro-cli",
  label: "Kiro CLI",
  gives: ["interrupts", "title"],
  verified: "files",
  places: (environment) => [
    {
      path: join(environment.variables.KIRO_HOME || join(environment.home, ".kiro"), "sessions", "cli"),
      keeps: (path) => path.endsWith(".jsonl"),
    },
    ...preferExisting([
      xdgDataFolder(environment, "kiro-cli"),
      windowsLocalFolder(environment, "Kiro-Cli"),
      ...listSettingsFolders(environment, "kiro-cli"),
    ]).map((folder) => ({ path: join(folder, "data.sqlite3"), keeps: () => false })),
  ],
  isSideFile: (path) => /[\\/]sessions[\\/]cli[\\/][^\\/]+\.json$/.test(path),
  readSideFacts: sessionFacts,
  formats: [transcript, conversations],
};
