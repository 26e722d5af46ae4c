import { join } from "node:path";
import { dataFolder, present, settingsFolders, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { transcript } from "./transcript.js";

export const amp: Source = {
  name: "amp",
  label: "Amp",
  gives: ["causes", "interrupts", "title"],
  verified: "files",
  places: (environment) =>
    present([
      dataFolder(environment, "amp"),
      windowsLocalFolder(environment, "amp"),
      ...settingsFolders(environment, "amp"),
    ]).map((folder) => ({ path: join(folder, "threads"), keeps: (path) => /[\\/]T-[^\\/]+\.json$/.test(path) })),
  resumeCommand: (chat) => ["amp", "threads", "continue", chat],
  formats: [transcript],
};
