import { join } from "node:path";
import { preferExisting, windowsLocalFolder } from "../../platform/app-folders.js";
import type { Source } from "../source.js";
import { database } from "./database.js";

export const hermes: Source = {
  name: "hermes",
  label: "Hermes",
  gives: ["causes", "questions", "subagents", "branch", "title"],
  verified: "files",
  places(environment) {
    const { HERMES_HOME } = environment.variables;
    const usual = [join(environment.home, ".hermes"), windowsLocalFolder(environment, "hermes")];
    return (HERMES_HOME ? [HERMES_HOME] : preferExisting(usual)).map((folder) => ({
      path: folder,
      keeps: (path) => /[\\/]state\.db$/.test(path),
      enters: (path) => /^[\\/]profiles(?:[\\/][^\\/]+)?$/.test(path.slice(folder.length)),
    }));
  },
  formats: [database],
};
