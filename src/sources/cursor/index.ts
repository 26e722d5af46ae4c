import { join } from "node:path";
import { preferExisting, listSettingsFolders } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { database } from "./database.js";

export const cursor: Source = {
  name: "cursor",
  label: "Cursor",
  gives: ["subagents", "title"],
  verified: "files",
  places: (environment) =>
    preferExisting(listSettingsFolders(environment, "Cursor")).map((folder) => ({
      path: join(folder, "User", "globalStorage"),
      keeps: (path) => /[\\/]state\.vscdb$/.test(path),
      enters: () => false,
    })),
  formats: [database],
};
