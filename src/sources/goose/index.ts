import { join } from "node:path";
import { xdgDataFolder, preferExisting, listSettingsFolders } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { database } from "./database.js";
import { sessionFile } from "./session-file.js";

export const goose: Source = {
  name: "goose",
  label: "Goose",
  gives: ["subagents", "title"],
  verified: "files",
  places(environment) {
    const root = environment.variables.GOOSE_PATH_ROOT;
    const usual = [xdgDataFolder(environment, "goose"), ...listSettingsFolders(environment, join("Block", "goose", "data"))];
    return (root ? [join(root, "data")] : preferExisting(usual)).map((folder) => ({
      path: join(folder, "sessions"),
      keeps: (path) => /[\\/]sessions\.db$|\.jsonl$/.test(path),
    }));
  },
  formats: [database, sessionFile],
};
