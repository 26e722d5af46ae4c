import { join } from "node:path";
import { xdgDataFolder, preferExisting, listSettingsFolders, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const amp: Source = {
  name: "amp",
  label: "Amp",
  gives: ["causes", "interrupts", "title"],
  verified: "files",
  places: (environment) =>
    preferExisting([
      xdgDataFolder(environment, "amp"),
      windowsLocalFolder(environment, "amp"),
      ...listSettingsFolders(environment, "amp"),
    ]).map((folder) => ({ path: join(folder, "threads"), keeps: (path) => /[\\/]T-[^\\/]+\.json$/.test(path) })),
  resumeCommand: (chat) => ["amp", "threads", "continue", chat],
  formats: [transcript],
};
